//! Paths that lead to another computer or to a device, which a scene may not name.

use std::path::Path;

use super::links::Links;

/// More than any system follows for one path.
const MAX_LINKS: usize = 64;

/// Fails if the absolute `path` leads to a share that none of the `own` folders is on.
pub(super) fn check_local(path: &Path, own: &[&Path], links: &Links) -> Result<(), &'static str> {
    follow(path, own, links, &mut { MAX_LINKS })
}

/// Links are read rather than followed, since merely looking at a share makes Windows log in to it.
fn follow(path: &Path, own: &[&Path], links: &Links, links_left: &mut usize) -> Result<(), &'static str> {
    if share_of(path).is_some_and(|share| own.iter().all(|own| share_of(own).as_ref() != Some(&share))) {
        return Err("a scene may not refer to another computer or a device (copy the file beside the scene)");
    }
    let is_known =
        |place: &Path| own.iter().any(|own| place.as_os_str().len() <= own.as_os_str().len() && own.starts_with(place));
    let unknown: Vec<&Path> = path.ancestors().take_while(|place| !is_known(place)).collect();
    for place in unknown.into_iter().rev() {
        if let Some(target) = links.target(place) {
            *links_left = links_left.checked_sub(1).ok_or("its links go round in a circle")?;
            follow(&place.parent().unwrap_or(place).join(target), own, links, links_left)?;
        }
    }
    Ok(())
}

/// Whether Windows would take this for a path to another computer or to a device.
pub fn is_remote(path: &Path) -> bool {
    share_of(path).is_some()
}

/// The `host/share` or device that a path starts with. It is the same on every system, so that a scene is too.
fn share_of(path: &Path) -> Option<String> {
    if !matches!(path.as_os_str().as_encoded_bytes(), [b'/' | b'\\', b'/' | b'\\' | b'?', ..]) {
        return None;
    }
    let text = path.to_string_lossy().replace('\\', "/").to_lowercase();
    let rest = match text.strip_prefix("//?/").or(text.strip_prefix("/??/")) {
        Some(local) if local.get(1..2) == Some(":") || local.starts_with("volume{") => return None,
        Some(other) => other.strip_prefix("unc/").unwrap_or(&text),
        None => text.strip_prefix("//")?,
    };
    Some(rest.split('/').filter(|part| !part.is_empty()).take(2).collect::<Vec<_>>().join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_share_or_device_is_recognised() {
        let share = |path: &str| share_of(Path::new(path));
        for path in [r"\\nas\art\a.png", "//NAS/Art/a.png", r"/\nas/art", r"\\?\UNC\nas\art\a", r"\??\UNC\nas\art\a"] {
            assert_eq!(share(path).as_deref(), Some("nas/art"), "{path}");
        }
        for path in [r"\\.\pipe\a", r"\\.\COM1", r"\\.\C:\a", r"\\?\GLOBALROOT\Device\Mup\nas\art"] {
            assert!(share(path).is_some_and(|share| share != "nas/art"), "{path}");
        }
        for path in [r"C:\art\a.png", r"\\?\C:\art\a.png", "/art//a.png", "a.png"] {
            assert_eq!(share(path), None, "{path}");
        }
    }
}
