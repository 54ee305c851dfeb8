//! A scene file among the test scenes' models, through expansion, conversion, `detach` and `extract`.

#![no_main]

use resobridge_scene::NodeId;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(scene) = resobridge_fuzz::read("input.scene.toml", bytes, None) else { return };
    let Some(first) = scene[NodeId::ROOT].children().first() else { return };
    let (path, node) = (resobridge_fuzz::save("input.scene.toml", bytes), &scene[*first].name);
    resobridge_scene_file::detach(&path, node).ok();
    resobridge_scene_file::extract(&path, node, &path.with_file_name("part.scene.toml")).ok();
});
