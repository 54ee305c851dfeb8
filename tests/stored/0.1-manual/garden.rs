//! The whole command line, able to read `.garden` files too.
//!
//! `cargo run --example garden -- sync examples/garden/beds.garden --sandbox`

use std::path::Path;
use std::sync::Arc;

use resobridge::bindings::ColorX;
use resobridge::bindings::engine::{Slot, Spinner, UnlitMaterial};
use resobridge::glam::{Vec3, vec3};
use resobridge::importers::{ImportFailure, ImportOptions, Importer, register_importer};
use resobridge::scene::components::MeshRenderer;
use resobridge::scene::{
    Asset, AssetError, AssetSource, ContentId, Files, Material, Mesh, MeshData, MeshPart, Node, NodeId, Property,
    Scene, SourceComponent, Submesh,
};
use resobridge::{
    ComponentConverter, Context, ConvertError, MaterialContext, MaterialConverter, MaterialHandle,
    register_component_converter, register_material_converter,
};

fn main() -> std::process::ExitCode {
    resobridge::run()
}

/// A node that turns to follow the sun.
#[derive(Clone, Debug)]
struct Turning {
    degrees_per_second: f32,
}

impl SourceComponent for Turning {
    fn kind(&self) -> &str {
        "Turning"
    }
}

struct TurningConverter;

register_component_converter!(TurningConverter);

impl ComponentConverter for TurningConverter {
    type Source = Turning;

    fn name(&self) -> &str {
        "turning"
    }

    fn convert(&self, source: &Turning, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let rotation = context.slot().member(Slot::ROTATION);
        context.add("spinner", Spinner::new().target(rotation).speed(Vec3::Y * source.degrees_per_second));
        Ok(())
    }
}

struct LeafConverter;

register_material_converter!(LeafConverter);

impl MaterialConverter for LeafConverter {
    fn name(&self) -> &str {
        "leaf"
    }

    fn shaders(&self) -> Vec<&str> {
        vec!["Garden/Leaf"]
    }

    fn convert(&self, material: &Material, context: &mut MaterialContext<'_>) -> Result<MaterialHandle, ConvertError> {
        let green = material.float("green").unwrap_or(1.0);
        context.mesh_recipe().add_back_faces = true;
        Ok(context.add("material", UnlitMaterial::new().tint_color(ColorX::linear(0.0, green, 0.0, 1.0))).upcast())
    }
}

/// One upright triangle.
struct Blade {
    height: f32,
}

impl AssetSource<MeshData> for Blade {
    fn content_id(&self) -> Result<ContentId, AssetError> {
        Ok(ContentId::of(b"garden blade 1").and(&self.height.to_le_bytes()))
    }

    fn load(&self) -> Result<MeshData, AssetError> {
        let corners = vec![vec3(-0.1, 0.0, 0.0), vec3(0.0, self.height, 0.0), vec3(0.1, 0.0, 0.0)];
        Ok(MeshData::new(vec![MeshPart::triangles(corners, vec![0, 1, 2])]))
    }
}

/// Reads lines of a name, x, z and a height.
struct GardenImporter;

register_importer!(GardenImporter);

impl Importer for GardenImporter {
    fn name(&self) -> &str {
        "garden"
    }

    fn extensions(&self) -> &[&str] {
        &["garden"]
    }

    fn import(&self, path: &Path, files: &Files, _: &ImportOptions) -> Result<Scene, ImportFailure> {
        let leaf = Arc::new(Material::new("Leaf", "Garden/Leaf").with("green", Property::Float(0.5)));
        let mut scene = Scene::new("Garden");
        for (index, line) in String::from_utf8_lossy(&files.read(path)?).lines().enumerate() {
            let mut words = line.split_whitespace();
            let Some(name) = words.next() else { continue };
            let numbers: Result<Vec<f32>, _> = words.map(str::parse).collect();
            let Ok(&[x, z, height]) = numbers.as_deref() else {
                return Err(ImportFailure::Broken(format!("line {}: expected a name, x, z and a height", index + 1)));
            };
            let mesh = Mesh::new(name, vec![Submesh::default()], Asset::new(Blade { height }));
            let mut plant = Node::new(name).with(MeshRenderer::new(Arc::new(mesh), vec![Arc::clone(&leaf)]));
            plant.add(Turning { degrees_per_second: 10.0 });
            plant.transform.position = vec3(x, 0.0, z);
            scene.add(NodeId::ROOT, plant);
        }
        Ok(scene)
    }
}

#[test]
fn plants_turn() {
    let converted = resobridge::testing::convert(resobridge::FileSource::new("examples/garden/beds.garden")).unwrap();
    assert_eq!(converted.warnings, []);
    assert_eq!(converted.tree.matches("_speed = (0, 10, 0)").count(), 2, "{}", converted.tree);
}
