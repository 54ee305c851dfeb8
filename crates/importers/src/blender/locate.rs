//! Finding Blender.

use std::env;
use std::path::{Path, PathBuf};

const VARIABLE: &str = "RESOBRIDGE_BLENDER";
const STEAM: &str = "Steam/steamapps/common/Blender";
/// Where the program is inside an installation's folder.
const PROGRAM: &str = if cfg!(windows) { "blender.exe" } else { "blender" };
const PROGRAM_IN_BUNDLE: &str = "Contents/MacOS/Blender";

/// The program's absolute path. `chosen` is the program, or the folder or app that holds it.
pub fn blender(chosen: Option<&Path>) -> Result<PathBuf, String> {
    let chosen = chosen.map(PathBuf::from).or_else(|| variable(VARIABLE));
    let path = env::var_os("PATH").unwrap_or_default();
    // A relative entry would run a program that came with a downloaded scene.
    let on_path = || env::split_paths(&path).filter(|folder| folder.is_absolute());
    let found = match chosen {
        // As in a shell, a bare name is never looked for in the current folder.
        Some(chosen) if chosen.file_name() == Some(chosen.as_os_str()) => {
            on_path().find_map(|folder| program_at(&folder.join(&chosen))).ok_or_else(|| {
                format!("there is no {0} on PATH (for one in this folder, write ./{0})", chosen.display())
            })?
        }
        Some(chosen) => program_at(&chosen)
            .ok_or_else(|| format!("there is no Blender at {} (check --blender and {VARIABLE})", chosen.display()))?,
        None => search(on_path(), &usual_places())?,
    };
    std::path::absolute(found).map_err(|error| error.to_string())
}

fn search(on_path: impl Iterator<Item = PathBuf>, places: &[PathBuf]) -> Result<PathBuf, String> {
    let on_path = on_path.map(|folder| folder.join(PROGRAM)).filter(|program| program.is_file());
    let installed = places.iter().flat_map(|place| matching(place)).filter_map(|place| program_at(&place));
    on_path.chain(installed).next().ok_or_else(|| {
        let places: Vec<String> = places.iter().map(|place| place.display().to_string()).collect();
        format!(
            "a .blend file needs Blender, which is not on PATH or at {} (install it, or give its path with --blender)",
            places.join(", ")
        )
    })
}

fn program_at(place: &Path) -> Option<PathBuf> {
    let with_suffix = place.with_added_extension(env::consts::EXE_EXTENSION);
    [place.to_owned(), with_suffix, place.join(PROGRAM), place.join(PROGRAM_IN_BUNDLE)]
        .into_iter()
        .find(|path| path.is_file())
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// A final `*` stands for a version.
fn usual_places() -> Vec<PathBuf> {
    let under = |name: &str, rest: &str| variable(name).map(|folder| folder.join(rest));
    let at = |path: &str| Some(PathBuf::from(path));
    let places = if cfg!(windows) {
        vec![
            under("ProgramFiles", "Blender Foundation/Blender*"),
            under("ProgramFiles(x86)", STEAM),
            under("USERPROFILE", "scoop/apps/blender/current"),
        ]
    } else if cfg!(target_os = "macos") {
        vec![
            at("/Applications/Blender*"),
            under("HOME", "Applications/Blender*"),
            under("HOME", &format!("Library/Application Support/{STEAM}/Blender.app")),
        ]
    } else {
        vec![
            at("/usr/bin/blender"),
            at("/usr/local/bin/blender"),
            at("/snap/bin/blender"),
            at("/opt/blender*"),
            under("HOME", &format!(".local/share/{STEAM}")),
        ]
    };
    places.into_iter().flatten().collect()
}

/// The paths that `place` stands for, the newest version first.
fn matching(place: &Path) -> Vec<PathBuf> {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let pattern = name(place);
    let Some((start, folder)) = pattern.strip_suffix('*').zip(place.parent()) else { return vec![place.to_owned()] };
    let entries = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut found: Vec<PathBuf> = entries.filter(|path| name(path).starts_with(start)).collect();
    found.sort_by_cached_key(|path| {
        let version: Vec<u32> = name(path).split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect();
        std::cmp::Reverse(version)
    });
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn path_comes_first_then_the_newest_version_and_a_failure_names_the_places() {
        let folder = tempfile::tempdir().unwrap();
        let places = [folder.path().join("Blender*")];
        let find = || search([folder.path().join("bin")].into_iter(), &places);
        let message = find().unwrap_err();
        assert!(message.contains("PATH") && message.contains(places[0].to_str().unwrap()), "{message}");
        for name in ["Blender 4.2", "blender-4.10", "bin"] {
            let program = folder.path().join(name).join(PROGRAM);
            std::fs::create_dir(program.parent().unwrap()).unwrap();
            std::fs::write(&program, "").unwrap();
            assert_eq!(find(), Ok(program));
        }
    }
}
