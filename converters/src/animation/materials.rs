//! The fields that a material's tracks change.
//!
//! A rule says how a member follows the source's properties. It only applies where it reproduces what the material
//! converter declared, which rules out whatever was baked into a texture or a mesh.

use std::collections::HashMap;
use std::sync::Arc;

use glam::Vec4;
use resobridge_bindings::engine::{PbsMetallic, XiexeToonMaterial};
use resobridge_bindings::{Binding, EngineType, Handle};
use resobridge_bridge::Context;
use resobridge_material_converters::Look;
use resobridge_scene::animation::MaterialProperty;
use resobridge_scene::{Color, Material, Property};

use super::field::{Field, Formula, Kind, Tracks, VALUE_TOLERANCE};

const EMISSIVE_STRENGTH: &str = "KHR_materials_emissive_strength.emissiveStrength";

type MaterialTracks<'a> = Tracks<'a, MaterialProperty>;

/// A member's name in each family of materials.
type Members = &'static [&'static str];

struct Rule {
    members: Members,
    /// Each with its value at rest.
    inputs: Vec<(MaterialProperty, Vec4)>,
    formula: fn(&[Vec4]) -> Vec4,
}

pub fn fields<'a>(
    materials: &mut [(&Arc<Material>, MaterialTracks<'a>)],
    context: &Context<'_>,
    losses: &mut Vec<String>,
) -> Vec<Field<'a>> {
    let mut fields = Vec::new();
    let mut namesakes: HashMap<String, usize> = HashMap::new();
    for (material, tracks) in materials {
        for declared in context.declared_materials(material) {
            for rule in rules(material, declared.binding()) {
                let properties: Vec<_> = rule.inputs.iter().map(|(property, _)| property.clone()).collect();
                let Some((name, kind, formula)) = apply(rule, declared.binding()) else { continue };
                let Some(inputs) = tracks.take(&properties) else { continue };
                let key = format!("animate {name} of {:?}", material.name);
                let ordinal = namesakes.entry(key.clone()).and_modify(|count| *count += 1).or_default();
                let member = Handle::<()>::new(declared.target()).member_named(name);
                let (owner, key) = (context.node_id(), format!("{key} {ordinal}"));
                fields.push(Field { owner, key, member, kind, tolerance: VALUE_TOLERANCE, inputs, formula });
            }
        }
        losses.extend(tracks.unused().map(|property| match property {
            MaterialProperty::Value(name) => format!("{name} of material {:?}", material.name),
            other => format!("{other:?} of material {:?}", material.name),
        }));
    }
    fields
}

/// The member that the rule is about, if the rule explains its value.
fn apply(rule: Rule, binding: &Binding) -> Option<(&'static str, Kind, Formula)> {
    let (name, (kind, declared)) = rule.members.iter().find_map(|&name| Some((name, Kind::read(binding, name)?)))?;
    let unscaled = move |values: &[Option<Vec4>]| {
        let values: Vec<Vec4> =
            rule.inputs.iter().zip(values).map(|((_, rest), value)| value.unwrap_or(*rest)).collect();
        (rule.formula)(&values)
    };
    let rest = unscaled(&[None; 2]);
    // Transmission lowers a colour's alpha, by a factor that holds throughout.
    let factor = Vec4::ONE.with_w(if rest.w > 0.0 { declared.w / rest.w } else { 1.0 });
    let formula: Formula = Box::new(move |values| unscaled(values) * factor);
    declared.truncate().abs_diff_eq(rest.truncate(), VALUE_TOLERANCE).then_some((name, kind, formula))
}

fn rules(material: &Material, binding: &Binding) -> Vec<Rule> {
    let is_toon = binding.type_name == XiexeToonMaterial::type_name();
    let value = |name: &str, default: Vec4| {
        let rest = match material.properties.get(name) {
            // Unity's toon shaders mark their emission as HDR, which it does not decode.
            Some(Property::Color(Color::Srgb(rgba))) if name == "_EmissionColor" && is_toon => *rgba,
            Some(Property::Color(color)) => color.to_linear(),
            Some(Property::Float(number)) => Vec4::X * *number,
            _ => default,
        };
        (MaterialProperty::Value(name.into()), rest)
    };
    let Look { origins, base_map, emission_map, normal_map, finish_map, .. } = Look::of(material);
    let rule = |members, inputs, formula| Rule { members, inputs, formula };
    let same: fn(&[Vec4]) -> Vec4 = |values| values[0];
    let emission = vec![value(&origins.emission, Vec4::W), value(EMISSIVE_STRENGTH, Vec4::X)];
    let mut rules = vec![
        rule(&["AlbedoColor", "TintColor", "Color"], vec![value(&origins.base_color, Vec4::ONE)], same),
        rule(&["EmissiveColor", "EmissionColor"], emission, |values| (values[0] * values[1].x).with_w(1.0)),
        rule(&["AlphaCutoff", "AlphaClip"], vec![value("alphaCutoff", Vec4::X * 0.5)], same),
        rule(&["NormalScale"], vec![value("normalTexture.scale", Vec4::X)], same),
    ];
    // A map replaces both numbers, and has their factors baked in.
    if finish_map.is_none() {
        let gamma_encoded: fn(&[Vec4]) -> Vec4 = |values| Vec4::X * Color::srgb_from_linear(values[0].x);
        let metallic = if binding.type_name == PbsMetallic::type_name() { gamma_encoded } else { same };
        rules.push(rule(&["Metallic"], vec![value("metallicFactor", Vec4::X)], metallic));
        rules.push(rule(&["Smoothness"], vec![value("roughnessFactor", Vec4::X)], |values| Vec4::X - values[0]));
    }
    let outline = ["_OutlineColor", "VRMC_materials_mtoon.outlineColorFactor"];
    rules.extend(outline.map(|name| rule(&["OutlineColor"], vec![value(name, Vec4::W)], same)));
    // Only the toon material places each of its maps apart.
    let maps: [(&[&str], Members, Members); 3] = [
        (
            &[&origins.base_map],
            &["TextureOffset", "AlbedoOffset", "MainTextureOffset"],
            &["TextureScale", "AlbedoScale", "MainTextureScale"],
        ),
        (&["_EmissionMap", "emissiveTexture"], &["EmissionMapOffset"], &["EmissionMapScale"]),
        (&["_BumpMap", "normalTexture"], &["NormalMapOffset"], &["NormalMapScale"]),
    ];
    for ((names, offsets, scales), map) in maps.into_iter().zip([base_map, emission_map, normal_map]) {
        let Some(transform) = map.map(|texture| texture.transform) else { continue };
        let [offset, scale] =
            [transform.translation, transform.matrix2.diagonal()].map(|own| own.extend(0.0).extend(0.0));
        for &name in names {
            rules.push(rule(offsets, vec![(MaterialProperty::TextureOffset(name.into()), offset)], same));
            rules.push(rule(scales, vec![(MaterialProperty::TextureScale(name.into()), scale)], same));
        }
    }
    rules
}
