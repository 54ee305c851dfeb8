//! What an expression does to materials: a number that the face moves like a blendshape, and a reaction to it.

use std::sync::Arc;

use glam::{BVec2, Vec2, Vec4, Vec4Swizzles};
use resobridge_scene::animation::{MaterialProperty, Target};
use resobridge_scene::avatar::ShapeWeight;
use resobridge_scene::behaviour::{Change, Condition, Reaction, State, StateRef, Test};
use resobridge_scene::{Color, Material, NodeId};
use serde_json::Value;

use super::super::json::Int;
use super::{Import, list, number, text};

/// VRM 1.0's name for each colour, Unity's, and glTF's.
const COLORS: [[&str; 3]; 6] = [
    ["color", "_Color", "baseColorFactor"],
    ["emissionColor", "_EmissionColor", "emissiveFactor"],
    ["shadeColor", "_ShadeColor", "VRMC_materials_mtoon.shadeColorFactor"],
    ["matcapColor", "_MatcapColor", "VRMC_materials_mtoon.matcapFactor"],
    ["rimColor", "_RimColor", "VRMC_materials_mtoon.parametricRimColorFactor"],
    ["outlineColor", "_OutlineColor", "VRMC_materials_mtoon.outlineColorFactor"],
];

impl Import<'_> {
    /// `None` if the expression changes no material.
    pub(super) fn material_weight(&mut self, expression: &Value, name: &str, label: &str) -> Option<ShapeWeight> {
        let mut changes = Vec::new();
        for kind in ["materialValues", "materialColorBinds", "textureTransformBinds"] {
            for bind in list(&expression[kind]) {
                self.budget.add_name(label).ok()?;
                let Some(material) = self.bound_material(bind) else { continue };
                let found = match kind {
                    "materialValues" => unity_values(&material, bind),
                    "materialColorBinds" => color_value(bind),
                    _ => transform_values(&material, bind),
                };
                let Some(found) = found else {
                    self.leave_out(&format!("a part of {label}"), &format!("nothing in the material matches {bind}"));
                    continue;
                };
                let change =
                    |(property, value)| Change::Value(Target::Material(Arc::clone(&material), property), value);
                changes.extend(found.into_iter().map(change));
            }
        }
        if changes.is_empty() {
            return None;
        }
        let root = &mut self.scene[NodeId::ROOT];
        let place = root.components_of::<State>().count();
        let is_taken = root.components_of::<State>().any(|state| state.name == name);
        let name = if is_taken { format!("{name} {place}") } else { name.to_owned() };
        let state = StateRef::named(NodeId::ROOT, &name);
        root.add(State::number(name, 0.0, 0.0..=1.0));
        root.add(match expression["isBinary"] == true {
            true => Reaction::when(Condition::new(state, Test::AtLeast(0.5)), changes),
            false => Reaction::by(state, changes),
        });
        Some(ShapeWeight::of_state(NodeId::ROOT, place))
    }

    /// `None` also for one that nothing is drawn with.
    fn bound_material(&self, bind: &Value) -> Option<Arc<Material>> {
        let named = || self.document.materials.iter().position(|own| own.get("name") == bind.get("materialName"));
        self.materials.get(Int::of(&bind["material"]).map(|index| index.0).or_else(named)?)?.clone()
    }
}

type Values = Option<Vec<(MaterialProperty, Vec4)>>;

fn numbers(json: &Value, default: Vec4) -> Vec4 {
    Vec4::from_array(std::array::from_fn(|index| number(&json[index]).unwrap_or(default[index])))
}

fn color_value(bind: &Value) -> Values {
    let [.., name] = COLORS.into_iter().find(|[own, ..]| *own == text(&bind["type"]))?;
    Some(vec![(MaterialProperty::Value(name.into()), numbers(&bind["targetValue"], Vec4::W))])
}

fn transform_values(material: &Material, bind: &Value) -> Values {
    let (scale, offset) = (numbers(&bind["scale"], Vec4::ONE).xy(), numbers(&bind["offset"], Vec4::ZERO).xy());
    tiling(material, scale, Vec2::new(offset.x, 1.0 - scale.y - offset.y), BVec2::TRUE)
}

/// VRM 0.x names the properties of the Unity material that it was exported from.
fn unity_values(material: &Material, bind: &Value) -> Values {
    let value = numbers(&bind["targetValue"], Vec4::ZERO);
    let axes = match text(&bind["propertyName"]) {
        "_MainTex_ST" => BVec2::TRUE,
        "_MainTex_ST_S" => BVec2::new(true, false),
        "_MainTex_ST_T" => BVec2::new(false, true),
        name => {
            let [_, unity, gltf] = COLORS.into_iter().find(|[_, own, _]| *own == name)?;
            let name = if material.shader.starts_with("glTF/") { gltf } else { unity };
            // Unity does not decode a colour that its shader marks as HDR.
            let color = if unity == "_EmissionColor" { value } else { Color::Srgb(value).to_linear() };
            return Some(vec![(MaterialProperty::Value(name.into()), color)]);
        }
    };
    tiling(material, value.xy(), value.zw(), axes)
}

/// With the origin at the bottom left. The other maps that lie on the mesh move with the main one.
fn tiling(material: &Material, scale: Vec2, offset: Vec2, axes: BVec2) -> Values {
    let maps = ["_MainTex", "_EmissionMap", "_BumpMap", "baseColorTexture", "emissiveTexture", "normalTexture"];
    let of_map = |name: &str| {
        let rest = material.texture(name)?.transform;
        let values = [
            (MaterialProperty::TextureScale(name.into()), scale, rest.matrix2.diagonal()),
            (MaterialProperty::TextureOffset(name.into()), offset, rest.translation),
        ];
        Some(values.map(|(property, value, rest)| (property, Vec2::select(axes, value, rest).extend(0.0).extend(0.0))))
    };
    Some(maps.into_iter().filter_map(of_map).flatten().collect::<Vec<_>>()).filter(|all| !all.is_empty())
}
