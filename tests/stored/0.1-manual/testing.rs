{
use resobridge::{FileSource, testing};

let converted = testing::convert(FileSource::new("test-scenes/scene-lobby/lobby.scene.toml")).unwrap();
assert_eq!(converted.warnings, []);
assert!(converted.tree.contains("LookAt"));
}
