//! Avatars that a script describes.

use std::collections::BTreeMap;

use resobridge_scene::avatar::{Avatar, Expression, HumanBone, ShapeWeight, Viseme};
use resobridge_scene::components::SkinnedMeshRenderer;
use resobridge_schema::nearest;
use serde::Deserialize;

use super::Names;

/// Blendshapes' weights by name.
type Shapes = BTreeMap<String, f32>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AvatarTable {
    bones: BTreeMap<String, String>,
    view_position: Option<[f32; 3]>,
    #[serde(default)]
    visemes: BTreeMap<String, Shapes>,
    #[serde(default)]
    blink: Shapes,
    #[serde(default)]
    expressions: BTreeMap<String, Shapes>,
}

pub fn build(table: AvatarTable, names: &Names<'_>) -> Result<Avatar, String> {
    let bone = |(role, node): (&String, &String)| {
        let unknown = || format!("{role:?} is no bone of a humanoid, such as `hips` or `left_upper_arm`");
        Ok::<_, String>((HumanBone::from_name(role).ok_or_else(unknown)?, names.find(node)?))
    };
    let mut avatar = Avatar::new(table.bones.iter().map(bone).collect::<Result<_, _>>()?);
    avatar.view_position = table.view_position.map(Into::into);
    avatar.blink.both = weights(&table.blink, names)?;
    let sounds = Viseme::ALL.map(|viseme| format!("{viseme:?}").to_lowercase());
    for (sound, shapes) in &table.visemes {
        let index = sounds.iter().position(|own| own.eq_ignore_ascii_case(sound));
        let index = index.ok_or_else(|| format!("{sound:?} is no viseme; they are {}", sounds.join(", ")))?;
        avatar.visemes.insert(Viseme::ALL[index], weights(shapes, names)?);
    }
    for (name, shapes) in &table.expressions {
        avatar.expressions.push(Expression::new(name, weights(shapes, names)?));
    }
    Ok(avatar)
}

/// A name stands for that blendshape of every mesh of the avatar that has it.
fn weights(shapes: &Shapes, names: &Names<'_>) -> Result<Vec<ShapeWeight>, String> {
    let (scene, mut found) = (&names.node.scene, Vec::new());
    let skins = scene
        .subtree(names.node.id)
        .into_iter()
        .filter_map(|id| Some((id, scene[id].component::<SkinnedMeshRenderer>()?)));
    let each = skins.flat_map(|(id, skin)| {
        skin.renderer.mesh.blend_shapes.iter().enumerate().map(move |(index, name)| (id, index, name))
    });
    let all: Vec<_> = each.collect();
    for (wanted, &weight) in shapes {
        let count = found.len();
        found.extend(
            all.iter().filter(|(.., name)| *name == wanted).map(|&(id, index, _)| ShapeWeight::new(id, index, weight)),
        );
        if found.len() == count {
            let hint = nearest(wanted, all.iter().map(|(.., name)| name.as_str()));
            return Err(format!("no mesh of the avatar has a blendshape {wanted:?}{hint}"));
        }
    }
    Ok(found)
}
