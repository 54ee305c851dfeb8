//! Writes a sandbox's world as a binary glTF file, reading its components by the engine's conventions.

mod animation;
mod axes;
mod document;
mod lights;
mod materials;
mod meshes;
mod nodes;
mod textures;

use std::collections::{BTreeSet, HashMap, HashSet};

use resobridge_link::{ColorProfile, ColorX, Value};
use resobridge_sandbox::{ComponentView, MemberView, Target, World};
use resobridge_scene::{Color, Diagnostic};

use self::document::Document;

/// A world as a glTF file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Export {
    /// The contents of the `.glb` file.
    pub glb: Vec<u8>,
    /// What was left out or approximated.
    pub diagnostics: Vec<Diagnostic>,
}

/// The world does not fit the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a .glb file holds at most 4 GiB")]
#[non_exhaustive]
pub struct TooLarge;

impl Export {
    /// Writes what `world` shows: slots, meshes, skins, blendshapes, materials, lights, cameras and clips.
    /// Needs [`Options::keep_assets`](resobridge_sandbox::Options::keep_assets).
    pub fn of(world: &World) -> Result<Self, TooLarge> {
        let mut exporter = Exporter::default();
        exporter.add_nodes(world);
        exporter.add_animations(world);
        exporter.report_unused(world);
        Ok(Self { glb: exporter.document.into_glb().ok_or(TooLarge)?, diagnostics: exporter.diagnostics })
    }
}

/// Its tables go from serial numbers in the world to indices in the file.
#[derive(Default)]
struct Exporter {
    document: Document,
    diagnostics: Vec<Diagnostic>,
    /// For a slot its node, and for a renderer the node that has its mesh.
    nodes: HashMap<usize, usize>,
    meshes: HashMap<meshes::Key, Option<usize>>,
    materials: HashMap<usize, materials::Written>,
    images: HashMap<(String, textures::Role, bool), usize>,
    /// The components that were written or reported.
    used: HashSet<usize>,
}

impl Exporter {
    fn lose(&mut self, component: ComponentView<'_>, message: impl Into<String>) {
        let loss = Diagnostic::warning("export-loss", message).about(component.slot().name());
        if !self.diagnostics.contains(&loss) {
            self.diagnostics.push(loss);
        }
    }

    fn report_unused(&mut self, world: &World) {
        let components = world.root().walk().filter(|slot| !slot.is_marker()).flat_map(|slot| slot.components());
        let unused = components.filter(|component| !self.used.contains(&component.serial()) && !is_asset(*component));
        let types: Vec<_> = unused.map(ComponentView::type_name).collect::<BTreeSet<_>>().into_iter().collect();
        if !types.is_empty() {
            let message = format!("these components are not exported: {}", types.join(", "));
            self.diagnostics.push(Diagnostic::note("export-left-out", message));
        }
    }
}

/// Whether it provides a mesh, texture, material or sound, and so matters only where something uses it.
fn is_asset(component: ComponentView<'_>) -> bool {
    component.member("HighPriorityIntegration").is_some() && !component.is("TextRenderer")
}

/// Members that nobody set read as nothing, since the sandbox does not know most of the engine's defaults.
#[derive(Clone, Copy)]
struct Settings<'w>(ComponentView<'w>);

impl<'w> Settings<'w> {
    fn member(self, name: &str) -> Option<MemberView<'w>> {
        self.0.member(name).filter(|member| member.is_written())
    }

    fn get<T: TryFrom<&'w Value>>(self, name: &str) -> Option<T> {
        self.member(name)?.get()
    }

    fn text(self, name: &str) -> Option<&'w str> {
        self.member(name)?.text()
    }

    fn linear_color(self, name: &str) -> Option<glam::Vec4> {
        let ColorX { r, g, b, a, profile, .. } = self.get(name)?;
        let decode = |part| if profile == ColorProfile::Linear { part } else { Color::linear_from_srgb(part) };
        Some(glam::Vec4::new(decode(r), decode(g), decode(b), a).max(glam::Vec4::ZERO))
    }

    fn component(self, name: &str) -> Option<ComponentView<'w>> {
        self.0.target(name).and_then(Target::component)
    }

    fn list(self, name: &str) -> Vec<MemberView<'w>> {
        self.0.member(name).map(MemberView::elements).unwrap_or_default()
    }
}
