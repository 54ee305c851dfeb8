//! A world that is set up in Blender: the custom property `resobridge`, and collision names.

use serde_json::json;

use super::Blender;
use crate::support::Studio;

#[test]
#[ignore = "needs Blender"]
fn properties_and_names_give_behaviour_and_colliders_and_a_faulty_one_costs_only_itself() {
    let studio = Studio::new();
    let mut blender = Blender::start(&studio);
    blender.run(json!(["furnished"]));
    blender.run(json!(["save_as", "made.blend"]));
    let report = studio.sync("made.blend", &["--json", "--as", "world"]).json();
    let warnings = report["diagnostics"].as_array().unwrap().iter().filter(|own| own["severity"] != "note");
    let messages: Vec<&str> = warnings.map(|own| own["message"].as_str().unwrap()).collect();
    assert_eq!(messages.len(), 2, "{messages:?}");
    assert!(messages.iter().any(|own| own.contains("\"Typo\"") && own.contains("grabbable")), "{messages:?}");
    assert!(messages.iter().any(|own| own.contains("contain itself")), "{messages:?}");
    studio.world.read(|world| {
        let has = |name: &str, kind: &str| {
            world.find(&format!("made.blend/{name}")).unwrap().walk().any(|slot| slot.component(kind).is_some())
        };
        let names = ["Floor", "Curtain", "Stairs", "Stairs-colonly.001", "Wall-col", "Rock", "UCX_Rock_01"];
        assert_eq!(names.map(|name| has(name, "MeshCollider")), [true, false, false, true, true, false, false]);
        assert_eq!(names.map(|name| has(name, "MeshRenderer")), [true, true, true, false, true, true, false]);
        assert!(has("UCX_Rock_01", "ConvexHullCollider") && has("Mains", "AvatarAnchor"));
    });
    let visitor = studio.world.join();
    let is_lit = || {
        visitor.sees(|world| {
            world
                .root()
                .walk()
                .find(|slot| slot.name() == "Hall/Lamp")
                .unwrap()
                .member("isActive")
                .unwrap()
                .get::<bool>()
                .unwrap()
        })
    };
    assert!(is_lit());
    visitor.click("made.blend/Switch").unwrap();
    assert!(!is_lit());
}
