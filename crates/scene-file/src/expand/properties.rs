//! Applies the tables that a `.blend` file has in its custom properties: an object's are an override of its node, and
//! the scene's are the top of a scene file.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use resobridge_importers::ImportOptions;
use resobridge_importers::blender::TableReader;
use resobridge_scene::{Diagnostic, Files, NodeId, Scene};
use resobridge_spelling::behaviour;
use serde_json::Value;

use super::nodes::{FileExpansion, Role};
use super::{Expander, identity};
use crate::error::Result;
use crate::format::{VERSION, property, read_value, v1};
use crate::place::{Place, Text};

resobridge_importers::__inventory::submit! { TableReader(read) }

thread_local! {
    /// The files whose tables are being applied, since a table can name a model.
    static CHAIN: RefCell<Vec<PathBuf>> = const { RefCell::new(Vec::new()) };
}

struct Held<'a> {
    id: NodeId,
    property: &'a Value,
    place: Place,
}

/// A faulty property is reported and left out, and what the world has on its node stays.
fn read(
    mut scene: Scene,
    properties: &[(NodeId, &Value)],
    path: &Path,
    files: &Files,
    options: &ImportOptions,
) -> std::result::Result<Scene, String> {
    let path = identity(path);
    if CHAIN.with_borrow(|chain| chain.contains(&path)) {
        return Err("its custom properties make it contain itself".to_owned());
    }
    let place_of = |id: NodeId| {
        let holder = if id == NodeId::ROOT { "the scene".to_owned() } else { format!("{:?}", scene[id].name) };
        Place::top(&Text::of_property(path.clone(), holder))
    };
    let top = place_of(NodeId::ROOT);
    let mut held: Vec<Held<'_>> =
        properties.iter().map(|&(id, property)| Held { id, property, place: place_of(id) }).collect();
    scene.set_source(&path);
    CHAIN.with_borrow_mut(|chain| chain.push(path.clone()));
    let outcome = loop {
        let message = match apply(scene.clone(), &held, &top, Expander::new(files, options)) {
            Ok(scene) => break Ok(scene),
            Err(error) => error.to_string(),
        };
        let faulty: Vec<_> = held.extract_if(.., |own| message.starts_with(&own.place.to_string())).collect();
        if faulty.is_empty() {
            break Err(message);
        }
        faulty.iter().for_each(|own| scene[own.id].incomplete = true);
        let warning = Diagnostic::warning("property-unreadable", message);
        scene
            .diagnostics
            .push(warning.remedy("it is left out until that is mended, and what the world has of it stays"));
    };
    CHAIN.with_borrow_mut(Vec::pop);
    outcome
}

fn apply(mut scene: Scene, held: &[Held<'_>], top: &Place, mut expander: Expander<'_>) -> Result<Scene> {
    let (mut file, mut nodes) = (toml::Table::new(), Vec::new());
    for own in held {
        match property::table(own.property, &own.place)? {
            table if own.id == NodeId::ROOT => file = table,
            table => nodes.push((own, read_value::<v1::Node>(&table.into(), &own.place)?)),
        }
    }
    if let Some(key) = ["base", "variant", "id", "name"].into_iter().find(|key| file.contains_key(*key)) {
        return Err(top.error(format_args!("`{key}` belongs in a scene file")));
    }
    file.insert("version".to_owned(), VERSION.into());
    let file: v1::File = read_value(&file.into(), top)?;
    let id = scene.id.clone();
    expander.chain.push(top.text.path.clone());
    expander.diagnostics = std::mem::take(&mut scene.diagnostics);
    let mut this = FileExpansion::new(&mut expander, scene, &file, top)?;
    this.wait_with(NodeId::ROOT, behaviour::Tables { state: file.state.clone(), ..Default::default() }, top);
    this.fill(NodeId::ROOT, &file.node, &file.overrides, top)?;
    for (own, table) in &nodes {
        this.apply(own.id, table, &own.place, Role::Override)?;
    }
    this.settle()?;
    this.palette.apply_rules(&mut this.tree);
    let tree = this.tree;
    let mut scene = expander.finish(tree)?.scene;
    scene.id = id;
    Ok(scene)
}
