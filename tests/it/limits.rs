//! Input past each stated limit is refused quickly and within a memory cap, naming the file and the limit.

use crate::support::Studio;

#[test]
fn file_size() {
    let studio = Studio::new();
    std::fs::File::create(studio.path("huge.glb")).unwrap().set_len(5 << 30).unwrap();
    let run = studio.run_capped(&["inspect", "huge.glb"]);
    assert!(run.stderr.contains("over the limit of 4 GiB") && run.stderr.contains("huge.glb"), "{}", run.stderr);
}
