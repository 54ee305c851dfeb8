//! What a project's settings say about light and collisions. A package has none.

use crate::assets::Assets;
use crate::format::Value;

const GAMMA_COLOR_SPACE: i64 = 0;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct ProjectSettings {
    /// Shaders compute with sRGB numbers.
    pub is_gamma: bool,
    /// Whether doubling a light's intensity doubles its light, if the project says.
    pub has_linear_intensity: Option<bool>,
    pub layer_names: Vec<String>,
    /// For each layer, a bit for each layer that it collides with.
    pub collisions: Vec<u32>,
}

impl ProjectSettings {
    pub fn read(assets: &mut Assets) -> Self {
        let [player, graphics, tags, physics] =
            ["ProjectSettings", "GraphicsSettings", "TagManager", "DynamicsManager"].map(|name| fields(assets, name));
        Self {
            is_gamma: player["m_ActiveColorSpace"].int() == Some(GAMMA_COLOR_SPACE),
            has_linear_intensity: graphics["m_LightsUseLinearIntensity"].int().map(|is_on| is_on != 0),
            layer_names: tags["layers"].items().iter().map(|name| name.text().into()).collect(),
            collisions: physics["m_LayerCollisionMatrix"].ints().into_iter().map(|bits| bits as u32).collect(),
        }
    }
}

fn fields(assets: &mut Assets, name: &str) -> Value {
    let label = format!("ProjectSettings/{name}.asset");
    match assets.project.find_path(&label).map(|file| assets.file(file)) {
        Some(Ok(file)) => file.documents.first().map(|document| document.fields.clone()).unwrap_or_default(),
        Some(Err(problem)) => {
            assets.report.problem("project's settings", &problem, &label);
            Value::Null
        }
        None => Value::Null,
    }
}
