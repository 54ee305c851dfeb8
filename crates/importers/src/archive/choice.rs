//! Which of an archive's files is the model.

use resobridge_scene::Diagnostic;

use crate::ImportFailure::{self, Broken, WrongEntry};

/// A download often has one model in several formats. The earlier bring more of it, or need no other program.
const PREFERENCE: [&str; 9] = ["unitypackage", "vrm", "glb", "gltf", "fbx", "obj", "blend", "ply", "stl"];
/// An archive's archives are unpacked with it, and a scene file belongs in a folder where it can be edited.
const NO_MODELS: [&str; 3] = ["zip", "toml", "scene.toml"];
const PACKAGE: &str = ".unitypackage/";
const LISTED: usize = 200;

pub struct Chosen<'a> {
    pub name: &'a str,
    /// For a Unity package in the archive.
    pub inner_entry: Option<String>,
    pub note: Option<Diagnostic>,
}

fn extension(name: &str) -> String {
    name.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default()
}

/// The model in the best format, if that has only one.
fn best<'a>(models: &[&'a str]) -> Option<&'a str> {
    let rank = |name: &str| PREFERENCE.iter().position(|known| *known == extension(name)).unwrap_or(PREFERENCE.len());
    let first = models.iter().copied().min_by_key(|name| rank(name))?;
    (models.iter().filter(|name| rank(name) == rank(first)).count() == 1).then_some(first)
}

fn list(models: &[&str]) -> String {
    let more = (models.len() > LISTED).then(|| format!("\n  and {} more", models.len() - LISTED));
    models.iter().take(LISTED).map(|name| format!("\n  {name}")).chain(more).collect()
}

/// `wanted` is a model's path or the end of that, in any letter case, with or without its extension.
pub fn choose<'a>(names: &'a [String], wanted: Option<&str>) -> Result<Chosen<'a>, ImportFailure> {
    let readable = crate::importers().into_iter().flat_map(crate::Importer::extensions).map(|own| own.to_lowercase());
    let readable: Vec<String> = readable.filter(|own| !NO_MODELS.contains(&own.as_str())).collect();
    let models: Vec<&str> =
        names.iter().map(String::as_str).filter(|name| readable.contains(&extension(name))).collect();
    if models.is_empty() {
        let kinds = readable.iter().map(|own| format!(".{own}")).collect::<Vec<_>>().join(", ");
        return Err(Broken(format!("the archive holds no model of a kind that can be imported ({kinds})")));
    }
    let wanted = wanted.unwrap_or_default().trim().replace('\\', "/");
    let (outer, mut inner_entry) = match wanted.to_ascii_lowercase().find(PACKAGE).map(|at| at + PACKAGE.len()) {
        Some(end) => (&wanted[..end - 1], Some(wanted[end..].to_owned())),
        None => (wanted.as_str(), None),
    };
    let ending = format!("/{}", outer.to_lowercase());
    let fits = |name: &&str| {
        let path = format!("/{}", name.to_lowercase());
        outer.is_empty()
            || path.ends_with(&ending)
            || path.rsplit_once('.').is_some_and(|(bare, _)| bare.ends_with(&ending))
    };
    let mut fitting: Vec<&str> = models.iter().copied().filter(fits).collect();
    if let Some(whole) = fitting.iter().copied().find(|name| name.eq_ignore_ascii_case(outer)) {
        fitting = vec![whole];
    } else if fitting.is_empty() {
        fitting.extend(best(&models).filter(|name| extension(name) == "unitypackage"));
        inner_entry = Some(wanted.clone());
    }
    let name = best(&fitting).ok_or_else(|| match fitting.as_slice() {
        [] => WrongEntry(format!("--entry matches none of the archive's models:{}\nin", list(&models))),
        several => WrongEntry(format!("choose one of the archive's models with --entry:{}\nin", list(several))),
    })?;
    let note = (fitting.len() > 1).then(|| {
        let others = fitting.iter().filter(|other| **other != name).map(|other| (*other).to_owned());
        let message = format!("of the archive's models, {name} is shown and not");
        Diagnostic::note("model-chosen", message).listing(others).remedy("--entry chooses another")
    });
    Ok(Chosen { name, inner_entry, note })
}
