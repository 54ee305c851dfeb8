//! What the tables of Unity's bake and of Bakery say.

use glam::{Affine2, Vec2};
use resobridge_scene::components::{Baking, Light, Lightmap};

use crate::writing::{CUBE, RENDERER, document, script, top};
use crate::{Project, assets, node, open, part};

#[test]
fn unitys_table_gives_each_renderer_its_patch_and_each_light_its_baking() {
    let scene = open("Gallery.unity");
    let [floor, ball] = ["Floor", "Ball"].map(|name| part::<Lightmap>(&scene, name));
    let patch = Affine2::from_scale_angle_translation(Vec2::splat(0.5), 0.0, Vec2::new(0.5, 0.0));
    assert_eq!((floor.texture.as_ref().unwrap().transform, floor.has_uvs, ball.has_uvs), (patch, true, false));
    assert!(node(&scene, "Statue").component::<Lightmap>().is_none());
    assert_eq!(["Baked lamp", "Lamp"].map(|name| part::<Light>(&scene, name).baking), [Baking::Whole, Baking::None]);
}

#[test]
fn bakerys_table_is_read_too() {
    let project = Project::new();
    let map = project.asset("Own.hdr", 2_800_000, std::fs::read(assets().join("Gallery/Lightmap-0.hdr")).unwrap(), "");
    let table = format!(
        "maps: [{map}]; bakedRenderers: [{{fileID: 23}}, {{fileID: 33}}]; bakedIDs: ffffffff00000000; \
         bakedScaleOffset: [{{x: 1, y: 1}}, {{x: 0.25, y: 0.5, z: 0.75, w: 0}}]"
    );
    let scene = project.scene(&[
        document(1, "LightmapSettings"),
        top(10, "m_Name: Storage", &[&script("b7fa80e7116296f4eb4f49ec1544ee22", &table)]),
        top(20, "m_Name: Unmapped", &[CUBE, RENDERER]),
        top(30, "m_Name: Mapped", &[CUBE, RENDERER]),
    ]);
    assert!(part::<Lightmap>(&scene, "Unmapped").texture.is_none());
    let transform = part::<Lightmap>(&scene, "Mapped").texture.as_ref().unwrap().transform;
    assert_eq!(transform.transform_point2(Vec2::ONE), Vec2::new(1.0, 0.5));
}
