//! Runs the winning material converter, once for each material and kind of surface.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use resobridge_bindings::engine::PbsMetallic;
use resobridge_link::ColorX;
use resobridge_scene::{Diagnostic, Material, NodeId};

use super::builder::{Builder, Owner, scope_of};
use super::{Context, ConvertError, Inputs, MaterialChoice, MaterialHandle, Surface, address};
use crate::PartRecipe;
use crate::snapshot::Index;

/// A converted material, and what it needs of the meshes that it is drawn on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PreparedMaterial {
    /// For a renderer's list of materials.
    pub handle: MaterialHandle,
    /// For [`Context::mesh`].
    pub recipe: PartRecipe,
    /// If it is unlit, and waits for its surface's lightmap.
    pub lightmapped: Option<Lightmapped>,
}

/// How a material is finished under a lightmap.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Lightmapped {
    /// Whether its back faces need the light too.
    pub is_double_sided: bool,
    /// A material that is added on top, with what that needs of the mesh.
    pub glow: Option<(MaterialHandle, PartRecipe)>,
}

impl Lightmapped {
    /// The lightmap is drawn after the material's own queue of 2000, and before the glow's, which is the next.
    pub const QUEUE: i32 = 2100;
}

/// A [`Context`] whose slot is the material's own.
///
/// Declare the material under the key `material`, so that references to it hold when another converter takes over.
pub struct MaterialContext<'a> {
    context: Context<'a>,
    surface: Surface,
    recipe: &'a mut PartRecipe,
    losses: &'a mut Vec<String>,
    lightmapped: &'a mut Option<Lightmapped>,
}

impl MaterialContext<'_> {
    /// What the material is drawn on.
    pub fn surface(&self) -> Surface {
        self.surface
    }

    /// What meshes drawn with this material must have.
    pub fn mesh_recipe(&mut self) -> &mut PartRecipe {
        self.recipe
    }

    /// Has the surface's lightmap multiplied over the material, which must then be unlit and opaque.
    pub fn take_lightmap(&mut self, finish: Lightmapped) {
        *self.lightmapped = self.surface.has_lightmap.then_some(finish);
    }

    /// Reports a feature of the source that is dropped or approximated, such as "sheen is dropped".
    pub fn lose(&mut self, what: impl Into<String>) {
        self.losses.push(what.into());
    }
}

impl<'a> Deref for MaterialContext<'a> {
    type Target = Context<'a>;

    fn deref(&self) -> &Self::Target {
        &self.context
    }
}

impl DerefMut for MaterialContext<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.context
    }
}

/// Also gives the material's slot.
pub(super) fn prepare(
    builder: &mut Builder,
    inputs: Inputs<'_>,
    material: &Arc<Material>,
    surface: Surface,
) -> (PreparedMaterial, Index) {
    let mut known = builder.materials.get(&address(material)).into_iter().flatten();
    if let Some((_, prepared, slot)) = known.find(|(drawn_on, ..)| *drawn_on == surface) {
        return (prepared.clone(), *slot);
    }
    let interrupted = inputs.reads.begin();
    if inputs.registry.has_passing_bid_for(material) {
        inputs.reads.reach_out();
    }
    let bids = inputs.registry.bids_for(material);
    let scope = bids.winner.map_or(0, |converter| scope_of(converter.name()));
    let owner = builder.declare_shared("Material", &material.name, address(material), scope);
    let (mut recipe, mut losses, mut lightmapped) = (PartRecipe::default(), Vec::new(), None);
    let converted = match bids.winner {
        _ if !material.is_available => Err(ConvertError::new("it could not be read")),
        Some(converter) => builder.attempt(scope, |builder| {
            let context = Context { builder, inputs, node: NodeId::ROOT, owner };
            let (recipe, losses, lightmapped) = (&mut recipe, &mut losses, &mut lightmapped);
            converter.convert(material, &mut MaterialContext { context, surface, recipe, losses, lightmapped })
        }),
        None => Err(ConvertError::unsuitable(format!("no converter takes the shader {:?}", material.shader))),
    };
    let mut context = Context { builder, inputs, node: NodeId::ROOT, owner };
    let winner = bids.winner.map(|converter| converter.name().to_owned());
    let prepared = match converted {
        Ok(handle) => {
            winner.iter().for_each(|winner| context.builder.credit(owner.index, winner));
            if let (false, Some(winner)) = (bids.exact, &winner) {
                let message =
                    format!("the shader {:?} is unknown, so its look is a guess by {winner}", material.shader);
                context.report(Diagnostic::warning("material-guessed", message));
            }
            losses.iter().for_each(|loss| context.report(Diagnostic::warning("material-loss", loss)));
            PreparedMaterial { handle, recipe, lightmapped }
        }
        Err(error) => {
            losses = vec![format!("everything: {error}")];
            if material.is_available {
                report_failure(&mut context, winner.as_deref(), &error);
            }
            placeholder(&mut context, owner)
        }
    };
    super::merge_block::declare(builder, owner);
    let (name, shader) = (material.name.clone(), material.shader.clone());
    let choice = MaterialChoice { name, shader, converter: winner, exact: bids.exact, scores: bids.scores, losses };
    builder.material_choices.push(choice);
    builder.kept_alive.push(Arc::clone(material) as _);
    builder.materials.entry(address(material)).or_default().push((surface, prepared.clone(), owner.index));
    inputs.reads.end(interrupted, owner.index, inputs.selection, &mut builder.footprints);
    (prepared, owner.index)
}

fn report_failure(context: &mut Context<'_>, winner: Option<&str>, error: &ConvertError) {
    let message = winner.map_or_else(|| error.to_string(), |winner| format!("{winner} failed: {error}"));
    let remedy = "its last good version stays, or else a plain material stands in";
    context.report(Diagnostic::new(error.severity(), "material-failed", message).remedy(remedy));
}

fn placeholder(context: &mut Context<'_>, owner: Owner) -> PreparedMaterial {
    context.builder.snapshot.placeholders.push(owner.index);
    // Each of its renderers has a mesh to keep as it is.
    context.inputs.reads.reach_out();
    let grey = PbsMetallic::new().albedo_color(ColorX::linear(0.5, 0.5, 0.5, 1.0)).metallic(0.0).smoothness(0.0);
    PreparedMaterial {
        handle: context.add("material", grey).upcast(),
        recipe: PartRecipe::default(),
        lightmapped: None,
    }
}
