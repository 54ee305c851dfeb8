//! A built-in converter is a way to read a [`Look`], which is then declared.

use resobridge_bridge::{ConvertError, MaterialContext, MaterialConverter, MaterialHandle};
use resobridge_scene::Material;

use crate::common_names::CommonNames;
use crate::look::Look;

/// Reads one family of shaders. It bids as a [`MaterialConverter`] does.
pub trait Reading: Sync {
    /// The converter's name, which worlds remember.
    fn name(&self) -> &str;

    fn shaders(&self) -> Vec<&str> {
        Vec::new()
    }

    fn knows(&self, material: &Material) -> bool {
        self.shaders().contains(&material.shader.as_str())
    }

    fn score(&self, _material: &Material) -> Option<f32> {
        None
    }

    /// Whether `read` goes by glTF's core names, and so has seen a user's changes already.
    fn reads_gltf_names(&self, _material: &Material) -> bool {
        false
    }

    fn read(&self, material: &Material, losses: &mut Losses) -> Look;

    /// Runs before the converter declares anything, to refuse the material or to say something about it.
    fn check(&self, _material: &Material, _context: &mut MaterialContext<'_>) -> Result<(), ConvertError> {
        Ok(())
    }
}

/// What a reading drops or approximates.
#[derive(Default)]
pub struct Losses(Vec<String>);

impl Losses {
    pub fn lose(&mut self, what: impl Into<String>) {
        self.0.push(what.into());
    }
}

pub struct BuiltIn(pub &'static dyn Reading);

inventory::collect!(BuiltIn);

/// Makes a [`Reading`] a converter, and known to [`Look::of`].
macro_rules! register_reading {
    ($reading:expr) => {
        inventory::submit! { $crate::reading::BuiltIn(&$reading) }
        resobridge_bridge::register_material_converter!(
            $crate::reading::BuiltIn(&$reading),
            resobridge_bridge::Rank::BuiltIn
        );
    };
}
pub(crate) use register_reading;

impl BuiltIn {
    /// The one that wins `material` when no user's converter bids.
    pub fn winner(material: &Material) -> Self {
        let mut all: Vec<_> = inventory::iter::<Self>().map(|built_in| built_in.0).collect();
        all.sort_by_key(|reading| reading.name());
        let exact = all.iter().copied().find(|reading| reading.knows(material));
        let best = || {
            let scored = all.iter().filter_map(|reading| Some((*reading, reading.score(material)?)));
            scored.min_by(|(_, first), (_, second)| second.total_cmp(first)).map(|(reading, _)| reading)
        };
        Self(exact.or_else(best).unwrap_or(&CommonNames))
    }

    pub fn look(&self, material: &Material) -> Look {
        let mut losses = Losses::default();
        let mut look = Look { name: material.name.clone(), ..self.0.read(material, &mut losses) };
        look.losses = losses.0;
        if !self.0.reads_gltf_names(material) {
            look.follow_changes(material);
        }
        look
    }
}

impl MaterialConverter for BuiltIn {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn shaders(&self) -> Vec<&str> {
        self.0.shaders()
    }

    fn knows(&self, material: &Material) -> bool {
        self.0.knows(material)
    }

    fn score(&self, material: &Material) -> Option<f32> {
        self.0.score(material)
    }

    fn convert(&self, material: &Material, context: &mut MaterialContext<'_>) -> Result<MaterialHandle, ConvertError> {
        self.0.check(material, context)?;
        Ok(self.look(material).declare(context))
    }
}
