//! The Rust programs that an earlier release's manual showed. They register converters, so they get a binary of their own.

/// Its own test runs here.
#[path = "stored/0.1-manual/garden.rs"]
#[expect(dead_code, reason = "its `main` is the command line")]
#[rustfmt::skip]
mod garden;

#[expect(dead_code, reason = "its `main` is the command line")]
mod lamp {
    include!("stored/0.1-manual/lamp.rs");

    #[test]
    fn data_becomes_a_light() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lamp.scene.toml");
        std::fs::write(&path, "version = 1\n[[node]]\nname = 'Desk'\ndata.lamp = { power = 3 }").unwrap();
        let converted = resobridge::testing::convert(resobridge::FileSource::new(path)).unwrap();
        assert_eq!(converted.warnings, []);
        assert_eq!(converted.world.read(|world| world.components("Light")[0].get("Intensity")), Some(3.0_f32));
    }
}

mod typed {
    include!("stored/0.1-manual/typed.rs");

    #[test]
    fn a_component_holds_what_was_set() {
        let binding = resobridge::bindings::Binding::from(renderer(&Handle::new(resobridge::bindings::Key(1).into())));
        assert_eq!(binding.members.iter().map(|(name, _)| name).collect::<Vec<_>>(), ["Mesh", "ShadowCastMode"]);
    }
}

mod by_name {
    include!("stored/0.1-manual/by_name.rs");

    #[test]
    fn members_are_checked() {
        main().unwrap();
    }
}

#[test]
fn a_scene_converts_in_a_test() {
    include!("stored/0.1-manual/testing.rs")
}
