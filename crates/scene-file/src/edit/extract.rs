//! Saves a subtree as a scene file of its own.

use std::path::Path;

use resobridge_scene::NodeId;
use toml_edit::Item;

use super::detach::node_tables;
use super::document::{Document, below};
use super::{Changes, check_same, relative};
use crate::error::Error;
use crate::expand::{Mentioned, identity};
use crate::format::VERSION;
use crate::is_scene_file;
use crate::path::Paths;
use crate::place::{Place, Text, Turn};

/// The keys that say where a node is, not what it is. They stay with the instance.
const PLACEMENT: [&str; 11] =
    ["name", "id", "parent", "position", "rotation", "scale", "active", "remove", "storage", "prototype", "instance"];

/// Moves the node at the path `node`, with everything below it, from the scene file `scene` into the new scene file
/// `out`, and leaves an instance of that. The scene stays as it was.
pub fn extract(scene: &Path, node: &str, out: &Path) -> Result<Changes, Error> {
    if !is_scene_file(out) || out.exists() {
        return Err(Error::new(format_args!(
            "name a file that ends in .scene.toml and does not exist yet: {}",
            out.display()
        )));
    }
    let mut changes = Changes::default();
    let before = changes.compose(scene)?;
    let (id, origin) = before.declared(node)?;
    let (table, route, tree) = (&origin.table, &*origin.table.route, &before.tree);
    let out = Text::new(identity(out), format!("version = {VERSION}\n"));
    let (mut document, mut new) = (Document::open(&table.text)?, Document::open(&out)?);
    if origin.copy_of.as_ref().is_some_and(|original| original.source.is_none())
        || document.get(&below(route, &["part"])).is_some()
    {
        return Err(table.error("this node has no content of its own; extract its prototype, or the node above it"));
    }

    let mut moved = Document::open(&table.text)?;
    let is_moved = |place: &Place| !matches!(place.route.get(route.len()), Some(Turn::Key(key)) if PLACEMENT.contains(&key.as_str()));
    for mention in before.mentions_in(&Place::top(&table.text)) {
        if let Mentioned::File(file) = &mention.of {
            moved.rewrite(&mention.place.route, |_| relative(out.folder(), file));
        }
    }
    let mut materials = Vec::new();
    for mention in before.mentions_in(table).filter(|mention| is_moved(&mention.place)) {
        match &mention.of {
            Mentioned::Node(target) if tree.ancestors(*target).any(|above| above == id) => {
                moved.repoint(&mention.place.route, &tree.path_between(id, *target));
            }
            Mentioned::Node(target) => {
                let outside = tree.path_between(NodeId::ROOT, *target);
                return Err(mention
                    .place
                    .error(format_args!("{outside:?} is outside {node:?}, so the new file could not name it")));
            }
            Mentioned::Material(name) => materials.push(name),
            Mentioned::Overridden(_) | Mentioned::File(_) => {}
        }
    }

    let keys: Vec<String> = document.table(route)?.iter().map(|(key, _)| key.to_owned()).collect();
    for key in keys.iter().filter(|key| !PLACEMENT.contains(&key.as_str())) {
        document.take(&below(route, &[key]));
        let Some(item) = moved.take(&below(route, &[key])) else { continue };
        match (key.as_str(), item.as_table_like()) {
            ("source", _) => new.set_item(&[], "base", item)?,
            ("override", Some(overrides)) => new.merge(&below(&[], &["override"]), overrides)?,
            ("node" | "variant", _) => new.set_item(&[], key, item)?,
            _ => new.set_item(&below(&[], &["override", "."]), key, item)?,
        }
    }
    for name in materials {
        if let Some(material) = moved.take(&below(&[], &["material", name])) {
            new.set_item(&below(&[], &["material"]), name, material)?;
        }
    }
    // Below an instance with an ID, the IDs would change, and with them the slots.
    if node_tables(&new, &[]).iter().any(|inner| new.get(&below(inner, &["id"])).is_some_and(Item::is_str)) {
        document.take(&below(route, &["id"]));
    }
    document.set(route, "name", &tree[id].name)?;
    document.set(route, "source", relative(table.text.folder(), &out.path))?;
    document.add_to(&mut changes);
    changes.put(&out.path, None, new.content());
    check_same(&before.scene, &changes.compose(scene)?.scene)?;
    Ok(changes)
}
