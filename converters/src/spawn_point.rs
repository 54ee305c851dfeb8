//! A spawn point becomes a `CommonSpawnArea`, under the key `spawn`. It competes with the world's own.

use resobridge_bindings::engine::{CirclePointGenerator, CommonSpawnArea};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Rank, register_component_converter};
use resobridge_scene::components::SpawnPoint;

const ANY_NUMBER_OF_USERS: i32 = -1;

struct SpawnPointConverter;

register_component_converter!(SpawnPointConverter, Rank::BuiltIn);

impl ComponentConverter for SpawnPointConverter {
    type Source = SpawnPoint;

    fn name(&self) -> &str {
        "spawn-point"
    }

    fn convert(&self, source: &SpawnPoint, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let circle = context.add("spawn/circle", CirclePointGenerator::new().radius(source.radius).shell(false));
        let area = CommonSpawnArea::new().spawn_point_generator(&circle).orient_user(true);
        // A user who became the slot's child would move with every edit, and hold up an unload.
        context.add("spawn", area.parent_user(false).capacity(ANY_NUMBER_OF_USERS).base_weight(1.0));
        Ok(())
    }
}
