//! A floor of 8 x 8 m, whose lightmap in the source is one even colour.

use std::sync::Arc;

use glam::{Affine3A, UVec2, Vec2, Vec3, Vec3Swizzles, Vec4, vec3};
use resobridge_scene::components::{Baking, Beam};
use resobridge_scene::{Asset, ContentId, HdrPixels, Image, Mesh, MeshData, MeshPart, Texture};

use crate::{Baker, Body, Finish, Lamp, Layout, Stage};

fn square(side: f32, height: f32, baked: Option<Vec3>) -> Body {
    let uvs = vec![Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::X];
    let positions = uvs.iter().map(|uv| vec3(uv.x - 0.5, 0.0, uv.y - 0.5) * side).collect();
    let mut part = MeshPart::triangles(positions, vec![0, 1, 2, 0, 2, 3]);
    part.uvs = vec![uvs];
    let image = |light: Vec3| {
        let pixels = move || HdrPixels::new(UVec2::splat(32), light.extend(1.0).to_array().repeat(32 * 32));
        Image::from_hdr("Bake", UVec2::splat(32), Asset::computed(ContentId::of(b"bake"), pixels))
    };
    Body {
        mesh: Arc::new(Mesh::from_data("Square", MeshData::new(vec![part]))),
        stage_from_mesh: Affine3A::from_translation(Vec3::Y * height),
        finishes: vec![Some(Finish::default())],
        is_static: true,
        lightmap: baked.map(|light| Texture::new(Arc::new(image(light)))),
        hidden_by: Vec::new(),
    }
}

/// Straight above the point (2, 0, -2) of the floor, with a roof of 2 x 2 m over the opposite one.
fn stage(baked: Vec3, beam: Beam, baking: Baking) -> Stage {
    let (position, direction, color) = (vec3(2.0, 2.0, -2.0), Vec3::NEG_Y, Vec3::ONE);
    let lamp = Lamp { beam, position, direction, color, range: 10.0, shadow_strength: 1.0, baking, hidden_by: None };
    let mut roof = square(2.0, 1.0, None);
    roof.stage_from_mesh.translation += glam::Vec3A::new(-2.0, 0.0, 2.0);
    Stage { bodies: vec![square(8.0, 0.0, Some(baked)), roof], lamps: vec![lamp], sky: [Vec3::splat(0.2); 2], rays: 16 }
}

fn layout(uv_set: Option<usize>) -> Layout {
    Layout { submeshes: vec![0], uv_set, side: 64 }
}

/// The light at points of the floor, looked up as a renderer would.
fn light(stage: Stage, layout: &Layout) -> impl Fn(f32, f32) -> Vec3 + use<> {
    let part = layout.mesh(&stage.bodies[0].mesh).data.load().unwrap().parts[0].clone();
    let pixels = Baker::new(stage).lightmap(0, layout, "Floor").hdr.unwrap().load().unwrap();
    let corner = |at: Vec2| part.uvs[0][part.positions.iter().position(|own| own.xz() == at).unwrap()];
    let (first, last) = (corner(Vec2::splat(-4.0)), corner(Vec2::splat(4.0)));
    move |x, z| {
        let (uv, size) = (first + (last - first) * (Vec2::new(x, z) / 8.0 + 0.5), pixels.size());
        let place = (uv * size.as_vec2()).as_uvec2();
        Vec4::from(pixels.rgba().as_chunks().0[((size.y - 1 - place.y) * size.x + place.x) as usize]).truncate()
    }
}

#[track_caller]
fn assert_near(actual: Vec3, expected: Vec3) {
    assert!(actual.abs_diff_eq(expected, 0.02), "{actual} is not {expected}");
}

#[test]
fn a_real_time_lamp_is_added_to_the_bake_except_in_shadow() {
    let baked = vec3(0.1, 0.2, 0.3);
    let sunlit = light(stage(baked, Beam::Directional, Baking::None), &layout(Some(0)));
    assert_near(sunlit(2.0, 2.0), baked + 1.0);
    assert_near(sunlit(-2.0, 2.0), baked);
    assert_near(sunlit(-2.0, -2.0), baked + 1.0);
    // Unity's falloff is 1 / (1 + 25 (2 / 10)²) there.
    assert_near(light(stage(baked, Beam::Point, Baking::None), &layout(Some(0)))(2.0, -2.0), baked + 0.5);
}

#[test]
fn a_baked_lamp_does_not_count_twice() {
    assert!(!Baker::new(stage(Vec3::ONE, Beam::Point, Baking::Whole)).lacks_light(0));
    assert!(Baker::new(stage(Vec3::ONE, Beam::Point, Baking::None)).lacks_light(0));
}

#[test]
fn a_mesh_that_is_lit_again_has_the_lamps_shadows_and_the_bakes_mean() {
    let baked = vec3(1.5, 1.3, 1.2);
    let relit = light(stage(baked, Beam::Directional, Baking::Whole), &layout(None));
    let places = || (0..32).map(|step| step as f32 / 4.0 - 3.875);
    assert_near(
        places().flat_map(|x| places().map(move |z| (x, z))).map(|(x, z)| relit(x, z)).sum::<Vec3>() / 1024.0,
        baked,
    );
    assert!((relit(2.0, 2.0) - relit(-2.0, 2.0)).min_element() > 1.0);
}

#[test]
fn a_lightmap_keeps_its_id_until_its_light_can_differ() {
    let id = |change: fn(&mut Stage)| {
        let mut stage = stage(Vec3::ONE, Beam::Point, Baking::Whole);
        change(&mut stage);
        Baker::new(stage).lightmap(0, &layout(None), "Floor").hdr.unwrap().content_id().unwrap()
    };
    let original = id(|_| {});
    assert_eq!(id(|stage| stage.bodies.push(Body { is_static: false, ..square(1.0, 2.0, None) })), original);
    assert_ne!(id(|stage| stage.bodies.push(square(1.0, 2.0, None))), original);
    assert_ne!(id(|stage| stage.lamps[0].position.x += 1.0), original);
}

#[test]
fn no_two_charts_share_a_texel_that_filtering_reads() {
    let mut random = fastrand::Rng::with_seed(14);
    let positions: Vec<Vec3> = (0..300).map(|_| vec3(random.f32(), random.f32(), random.f32())).collect();
    let data = MeshData::new(vec![MeshPart::triangles(positions, (0..300).collect())]);
    let laid = layout(None).apply(&data).unwrap();
    let (part, size) = (&laid.parts[0], laid.size.as_vec2());
    let span = |three: &[u32; 3]| {
        let texels = three.map(|index| part.uvs[0][index as usize] * size);
        [texels[0].min(texels[1]).min(texels[2]) - 0.49, texels[0].max(texels[1]).max(texels[2]) + 0.49]
    };
    let spans: Vec<[Vec2; 2]> = part.indices.as_chunks().0.iter().map(span).collect();
    assert_eq!(spans.len(), 100);
    for (index, [min, max]) in spans.iter().enumerate() {
        assert!(min.min_element() > 0.0 && max.cmplt(size).all());
        assert!(spans[..index].iter().all(|[from, to]| min.cmpgt(*to).any() || from.cmpgt(*max).any()));
    }
}
