//! Materials across instances and sources.

use super::*;
use crate::support::{Model, png};

/// The path of the slot whose driver animates the colour of this slot's material.
fn animator(studio: &Studio, path: &str) -> Option<String> {
    studio.world.read(|world| Some(material(world, path).member("AlbedoColor").unwrap().driver()?.slot().name().into()))
}

fn beacons() -> Studio {
    let studio = Studio::new();
    copy_in(&studio, "animation", &["beacon.gltf"]);
    studio
}

#[test]
fn each_instance_plays_its_own_material_animation() {
    let studio = beacons();
    let two = "[[node]]\nname = 'A'\nsource = 'beacon.gltf'\n[[node]]\nname = 'B'\nsource = 'beacon.gltf'\n";
    sync(&studio, two, &["--strict"]);
    assert_eq!(["A/Sail", "B/Sail"].map(|path| animator(&studio, path).unwrap()), ["A", "B"]);
    assert_settled(&studio);
    // The other clip leaves the material alone.
    sync(&studio, two, &["--strict", "--clip", "Hop"]);
    studio.world.read(|world| assert_eq!(material(world, "A/Sail").id(), material(world, "B/Sail").id()));
}

#[test]
fn so_does_each_instance_of_a_prototype() {
    let studio = beacons();
    let prototype = "[[node]]\nsource = 'beacon.gltf'\nprototype = true\n";
    sync(&studio, &format!("{prototype}instance = [{{ name = 'A' }}, {{ name = 'B' }}]"), &["--strict"]);
    sync(&studio, &format!("{prototype}instance = [{{ name = 'B' }}]"), &["--strict"]);
    assert_eq!(animator(&studio, "B/Sail").unwrap(), "B");
}

#[test]
fn a_changed_material_keeps_its_animation_and_another_one_has_none() {
    let studio = beacons();
    let nodes = "[material.Rough]\ndoubleSided = true\n[material.Stone]\nshader = 'glTF/pbrMetallicRoughness'\n\
                 [[node]]\nname = 'A'\nsource = 'beacon.gltf'\nmaterial = 'Rough'\n\
                 [[node]]\nname = 'B'\nsource = 'beacon.gltf'\noverride.Sail.material = ['Rough']\n\
                 [[node]]\nname = 'C'\nsource = 'beacon.gltf'\nmaterial = { Cloth = 'Stone' }\n";
    sync(&studio, nodes, &["--strict"]);
    assert_eq!(
        ["A/Sail", "B/Sail", "C/Sail"].map(|path| animator(&studio, path)),
        [Some("A".into()), Some("B".into()), None]
    );
    studio.world.read(|world| assert_eq!(material(world, "A/Sail").type_name(), "PBS_DualSidedMetallic"));
}

#[test]
fn a_rule_reaches_particles_and_keeps_animation() {
    let studio = beacons();
    let nodes = "[material.Spark]\nshader = 'Mine/Ember'\n[[rule]]\nshader = 'Mine/*'\nuse = 'glTF/unlit'\n\
                 [[rule]]\nshader = 'glTF/pbr*'\nuse = 'glTF/pbrMetallicRoughness'\nset.doubleSided = true\n\
                 [[node]]\nname = 'Fire'\nparticles.material = 'Spark'\n[[node]]\nname = 'A'\nsource = 'beacon.gltf'";
    sync(&studio, nodes, &["--strict"]);
    assert_eq!((count(&studio, "UnlitMaterial"), animator(&studio, "A/Sail").unwrap().as_str()), (1, "A"));
}

const KIT: &str = "[[node]]\nname = 'A'\nsource = 'a/part.gltf'\n[[node]]\nname = 'B'\nsource = 'b/part.gltf'\n";

/// Two models, each with its own copy of one texture.
fn kit() -> Studio {
    let studio = Studio::new();
    for (folder, height) in [("a", 1.0), ("b", 3.0)] {
        studio.save(&format!("{folder}/part.gltf"), Model { heights: vec![height; 2], ..Model::new() }.text());
        studio.save(&format!("{folder}/rug.png"), png(2));
    }
    studio
}

#[test]
fn equal_textures_and_materials_of_different_sources_are_one() {
    let studio = kit();
    sync(&studio, KIT, &["--strict"]);
    assert_eq!((count(&studio, "StaticTexture2D"), count(&studio, "PBS_Metallic")), (1, 3));
    assert_settled(&studio);
}

#[test]
fn a_files_edit_of_one_models_material_does_not_show_on_anothers() {
    let studio = kit();
    let edit = "override.Rug.edit = [{ type = 'PBS_Metallic', at = 'MeshRenderer.Materials[0]->', Smoothness = 0.75 }]";
    sync(&studio, &format!("{KIT}{edit}"), &["--strict"]);
    let values =
        studio.world.read(|world| ["A/Rug", "B/Rug"].map(|path| material(world, path).get::<f32>("Smoothness")));
    assert_eq!((values, count(&studio, "StaticTexture2D")), ([Some(0.0), Some(0.75)], 1));
}

fn rugs(studio: &Studio) -> [String; 2] {
    studio.world.read(|world| ["A/Rug", "B/Rug"].map(|path| material(world, path).id()))
}

#[test]
fn an_edit_in_the_world_stays_on_both_when_they_part() {
    let studio = kit();
    sync(&studio, KIT, &[]);
    set_member(&studio, &rugs(&studio)[0], "OffsetFactor", "float", json!(7));
    studio.save("a/rug.png", png(4));
    studio.sync(SCENE, &["--strict"]);
    let [a, b] = rugs(&studio);
    assert_ne!(a, b);
    let edits =
        studio.world.read(|world| ["A/Rug", "B/Rug"].map(|path| material(world, path).get::<f32>("OffsetFactor")));
    assert_eq!(edits, [Some(7.0); 2]);
}

#[test]
fn an_edit_in_the_world_outlasts_a_time_of_being_equal() {
    let studio = kit();
    studio.save("b/rug.png", png(4));
    sync(&studio, KIT, &[]);
    set_member(&studio, &rugs(&studio)[1], "OffsetFactor", "float", json!(7));
    for side in [2, 4] {
        studio.save("b/rug.png", png(side));
        studio.sync(SCENE, &[]);
    }
    let edits =
        studio.world.read(|world| ["A/Rug", "B/Rug"].map(|path| material(world, path).get::<f32>("OffsetFactor")));
    assert_eq!(edits, [Some(0.0), Some(7.0)]);
}

#[test]
fn a_shared_texture_keeps_its_picture_while_one_copy_is_missing() {
    for folder in ["a", "b"] {
        let studio = kit();
        let urls = || {
            let url = |world: &World, path| {
                material(world, path).target("AlbedoTexture").unwrap().component().unwrap().url().map(str::to_owned)
            };
            studio.world.read(|world| ["A/Rug", "B/Rug"].map(|path| url(world, path)))
        };
        sync(&studio, KIT, &[]);
        let before = urls();
        std::fs::remove_file(studio.path(&format!("{folder}/rug.png"))).unwrap();
        studio.run(&["sync", SCENE]);
        assert_eq!(urls(), before, "without {folder}/rug.png");
    }
}
