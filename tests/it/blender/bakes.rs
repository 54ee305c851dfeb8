//! What Cycles bakes: materials, the sky and light.

use std::f32::consts::PI;
use std::fs;

use resobridge::glam::{UVec2, Vec2, Vec3};
use resobridge::importers::ImportOptions;
use resobridge::scene::components::{Lightmap, MeshRenderer, Skybox};
use resobridge::scene::{Color, Image, Node, NodeId, Texture};
use serde_json::json;

use super::{Blender, imported, named};
use crate::support::Studio;

/// The image's linear colour at any UV.
fn sampler(image: &Image) -> impl Fn(Vec2) -> Vec3 {
    let values: Vec<f32> = match &image.hdr {
        Some(hdr) => hdr.load().unwrap().into_rgba(),
        None => image
            .data
            .load()
            .unwrap()
            .rgba()
            .iter()
            .map(|byte| Color::linear_from_srgb(f32::from(*byte) / 255.0))
            .collect(),
    };
    let size = image.size;
    assert_eq!(values.len() as u32, 4 * size.element_product());
    move |uv| {
        let at = (Vec2::new(uv.x, 1.0 - uv.y) * size.as_vec2()).as_uvec2().min(size - UVec2::ONE);
        Vec3::from_slice(&values[4 * (at.y * size.x + at.x) as usize..])
    }
}

/// The middle of each of the node's triangles, with the texture's colour there.
fn middles(node: &Node, texture: &Texture) -> Vec<(Vec3, Vec3)> {
    let part = node.component::<MeshRenderer>().unwrap().mesh.data.load().unwrap().parts.remove(0);
    let color_at = sampler(&texture.image);
    let middle = |corners: &[u32]| {
        let position: Vec3 = corners.iter().map(|&own| part.positions[own as usize]).sum();
        let uv: Vec2 = corners.iter().map(|&own| part.uvs[texture.uv_set][own as usize]).sum();
        (position / 3.0, color_at(texture.transform.transform_point2(uv / 3.0)))
    };
    part.indices.chunks(3).map(middle).collect()
}

#[track_caller]
fn assert_colors(middles: &[(Vec3, Vec3)], wanted: impl Fn(Vec3) -> Vec3) {
    assert!(middles.len() >= 2);
    assert!(middles.iter().all(|(at, color)| color.abs_diff_eq(wanted(*at), 0.03)), "{middles:?}");
}

#[test]
#[ignore = "needs Blender"]
fn procedural_nodes_tiles_and_the_sky_are_baked() {
    let studio = Studio::new();
    let (scene, _) = imported(&studio, "shaded", &ImportOptions::default());
    assert_eq!(scene.diagnostics, []);
    let texture =
        |name, slot| named(&scene, name).1.component::<MeshRenderer>().unwrap().materials[0].texture(slot).unwrap();
    let colors = |name| middles(named(&scene, name).1, texture(name, "baseColorTexture"));
    // Generated coordinates go from 0 to 1 along each of Blender's axes.
    assert_colors(&colors("Ramp"), |at| 2.0 * Vec3::new(-at.x, -at.z, at.y) + 0.5);
    assert_colors(&colors("Tiled"), |at| if at.x > 0.0 { Vec3::X } else { Vec3::Z });

    let finish = &texture("Glossy", "metallicRoughnessTexture").image;
    assert_eq!((finish.is_baked, finish.data.load().unwrap().rgba()[1]), (false, 255 - 51));
    assert_eq!(texture("Metal", "metallicRoughnessTexture").image.data.load().unwrap().rgba()[1..3], [51, 255]);

    // The sky's colour is the direction in Blender's axes. A panorama has our +Z in its middle, and +X right of that.
    let sky = scene[NodeId::ROOT].component::<Skybox>().unwrap().material.cubemap("_Tex").unwrap();
    let color_at = sampler(&sky.images()[0]);
    for (uv, wanted) in [([0.25, 0.5], Vec3::X), ([0.0, 0.5], Vec3::Y), ([0.5, 1.0], Vec3::Z), ([0.5, 0.5], Vec3::ZERO)]
    {
        assert!(color_at(uv.into()).abs_diff_eq(wanted, 0.02), "{} at {uv:?}", color_at(uv.into()));
    }
}

#[test]
#[ignore = "needs Blender"]
fn baked_light_has_its_lamps_strength_and_shadows_on_the_side_that_is_seen() {
    let (studio, mut options) = (Studio::new(), ImportOptions::default());
    options.bake_light = true;
    let (scene, _) = imported(&studio, "sunlit", &options);
    let floor = named(&scene, "Floor").1;
    let light = middles(floor, floor.component::<Lightmap>().unwrap().texture.as_ref().unwrap());
    assert_colors(&light, |at| Vec3::splat(f32::from(at.x > 0.0)));
    assert!(named(&scene, "Roof").1.component::<Lightmap>().is_none(), "what can be carried off is lit in real time");

    let (scene, _) = imported(&studio, "indoors", &options);
    let room = named(&scene, "Room").1;
    let light = middles(room, room.component::<Lightmap>().unwrap().texture.as_ref().unwrap());
    assert_colors(&light, |at| Vec3::splat(10.0 / (4.0 * PI * PI) / at.length().powi(3)));
}

#[test]
#[ignore = "needs Blender"]
fn a_bake_is_made_again_only_when_what_it_shows_changes() {
    let studio = Studio::new();
    let mut blender = Blender::start(&studio);
    blender.run(json!(["sunlit"]));
    blender.run(json!(["add_plain_node", "Floor"]));
    blender.run(json!(["save_as", "made.blend"]));
    studio.sync("made.blend", &["--bake-light", "--strict"]);
    let renderers = studio.world.read(|world| {
        world
            .find("made.blend/Floor")
            .unwrap()
            .components()
            .iter()
            .filter(|own| own.type_name().ends_with("MeshRenderer"))
            .count()
    });
    assert_eq!(renderers, 2);
    let imports: Vec<String> = studio.take_writes().0.into_iter().filter(|write| write.starts_with("Import")).collect();
    assert_eq!(imports.iter().filter(|own| own.contains("texture")).count(), 2, "{imports:?}");

    // The world remembers the option, and a move changes the light but not the material.
    blender.run(json!(["move", "Floor", [0, 0, 1]]));
    blender.run(json!(["save"]));
    studio.sync("made.blend", &[]);
    assert_eq!(studio.take_writes().0.iter().filter(|write| write.starts_with("Import")).count(), 1);

    // Another world gets what the cache has.
    let kept: Vec<_> =
        walkdir::WalkDir::new(studio.path("home")).into_iter().flatten().map(|entry| entry.into_path()).collect();
    let material = kept.iter().find(|path| fs::read(path).is_ok_and(|bytes| bytes.starts_with(b"\x89PNG"))).unwrap();
    image::RgbImage::from_pixel(4, 4, image::Rgb([0, 255, 0]))
        .save_with_format(material, image::ImageFormat::Png)
        .unwrap();
    studio.run(&["unload", "made.blend"]).ok();
    studio.sync("made.blend", &[]);
    super::assert_wood(&studio, [0.0, 1.0, 0.0, 1.0]);
}

#[test]
#[ignore = "needs Blender"]
fn noise_from_modifiers_is_no_edit() {
    let studio = Studio::new();
    let mut blender = Blender::start(&studio);
    blender.run(json!(["bevelled"]));
    blender.run(json!(["save_as", "made.blend"]));
    studio.sync("made.blend", &["--strict"]);
    studio.take_writes();
    studio.sync("made.blend", &[]);
    assert_eq!(studio.take_writes().0, [""; 0]);

    blender.run(json!(["shift_one_uv", "Head"]));
    blender.run(json!(["save"]));
    studio.sync("made.blend", &["--strict"]);
    assert!(studio.take_writes().0.iter().any(|write| write.starts_with("Import mesh")));
}
