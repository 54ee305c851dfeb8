use std::f32::consts::TAU;
use std::path::Path;

use resobridge_importers::audio;
use resobridge_scene::{AudioClip, Files};

/// A quarter of a second at 8 kHz, encoded by libsndfile, flac and LAME: 400 Hz on the left, 200 Hz on the right.
fn tone(extension: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test-scenes/audio");
    std::fs::read(folder.join("tone").with_extension(extension)).unwrap()
}

fn with_file<T>(name: &str, bytes: &[u8], check: impl FnOnce(AudioClip) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    check(audio::from_file(&folder.path().join(name), &Files::default()))
}

#[test]
fn every_format_decodes_to_the_tone_without_a_gap() {
    for (extension, tolerance) in [("wav", 1e-4), ("aiff", 1e-4), ("flac", 1e-4), ("ogg", 0.03), ("mp3", 0.03)] {
        let samples = audio::from_bytes("tone", tone(extension).into()).data.load().unwrap();
        assert_eq!((samples.rate(), samples.channels(), samples.values().len()), (8000, 2, 4000), "{extension}");
        let errors = samples.values().as_chunks().0.iter().enumerate().map(|(frame, [left, right])| {
            let turns = frame as f32 / 8000.0 * TAU;
            (left - 0.5 * (400.0 * turns).sin()).abs() + (right - 0.25 * (200.0 * turns).sin()).abs()
        });
        let mean = errors.sum::<f32>() / 2000.0;
        assert!(mean < tolerance, "{extension} is off by {mean}");
    }
}

#[test]
fn the_engine_is_offered_only_complete_and_rightly_named_files() {
    let offered_and_loads =
        |name: &str, bytes: &[u8]| with_file(name, bytes, |c| (c.data.file().is_some(), c.data.load().is_ok()));
    for extension in ["wav", "flac", "ogg"] {
        let (name, bytes) = (format!("a.{}", extension.to_uppercase()), tone(extension));
        assert_eq!(offered_and_loads(&name, &bytes), (true, true), "{name}");
        assert_eq!(offered_and_loads(&name, &bytes[..bytes.len() - 200]), (false, false), "{name}");
        assert_eq!(offered_and_loads(&name, &tone("mp3")), (false, true), "{name}");
    }
    assert_eq!(offered_and_loads("a.mp3", &tone("mp3")), (false, true));
}

#[test]
fn unusable_files_name_the_cause() {
    let mut endless = tone("wav");
    endless[4..8].copy_from_slice(&0x7000_0024_u32.to_le_bytes());
    endless[40..44].copy_from_slice(&0x7000_0000_u32.to_le_bytes());
    let stub = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n";
    for (bytes, cause) in [(&endless[..], "over the limit"), (stub, "Git LFS"), (b"", "empty"), (b"<html>", "not WAV")]
    {
        let error = with_file("a.wav", bytes, |clip| clip.data.load().unwrap_err().to_string());
        assert!(error.contains(cause) && error.ends_with("a.wav"), "{error}");
    }
}

#[test]
fn damaged_files_give_an_error_or_sound_within_range() {
    let mut random = fastrand::Rng::with_seed(5);
    for extension in ["wav", "aiff", "flac", "ogg", "mp3"] {
        for _ in 0..30 {
            let mut bytes = tone(extension);
            (0..3).for_each(|_| bytes[random.usize(..400)] = random.u8(..));
            match audio::from_bytes("tone", bytes.into()).data.load() {
                Ok(samples) => assert!(samples.values().iter().all(|value| value.abs() <= 1.0)),
                Err(error) => assert!(error.to_string().contains("\"tone\""), "{error}"),
            }
        }
    }
}
