use resobridge::bindings::Handle;
use resobridge::bindings::engine::{MeshRenderer, ShadowCastMode, StaticMesh};

fn renderer(mesh: &Handle<StaticMesh>) -> MeshRenderer {
    MeshRenderer::new().mesh(mesh).shadow_cast_mode(ShadowCastMode::On)
}
