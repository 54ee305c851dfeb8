//! From one file's tables to nodes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use resobridge_scene::grouping::{Prototype, Storage};
use resobridge_scene::{Diagnostic, Node, NodeId, Scene, Version};
use resobridge_spelling::behaviour;

use super::components::put;
use super::copies::below;
use super::materials::Palette;
use super::overrides::Followed;
use super::settle::Unsettled;
use super::{Expander, Mentioned};
use crate::engine::{Tables, Written, WrittenFlux};
use crate::error::Result;
use crate::format::v1;
use crate::origin::{Origin, Tree, note_copies};
use crate::path::Paths;
use crate::place::{Place, Text};

/// What a node table stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Node,
    Override,
    Instance,
}

/// One scene file being expanded.
pub(super) struct FileExpansion<'a, 'b> {
    pub expander: &'a mut Expander<'b>,
    pub tree: Tree,
    /// The file, as its own nodes record it.
    source: Arc<Path>,
    pub palette: Palette,
    pub unsettled: Unsettled<'a>,
    pub followed: Followed,
    ids: BTreeSet<&'a str>,
    /// Whether its nodes get an [`Origin`]. An import needs those only for the marks of this file or an outer one.
    has_origins: bool,
    /// How many instances each prototype has of each name.
    pub namesakes: BTreeMap<(NodeId, String), usize>,
}

impl<'a, 'b> FileExpansion<'a, 'b> {
    pub fn new(expander: &'a mut Expander<'b>, scene: Scene, file: &v1::File, top: &Place) -> Result<Self> {
        let (palette, source) = (Palette::read(expander, file, top)?, top.text.path.as_path().into());
        let (unsettled, followed, ids, namesakes) = Default::default();
        let has_origins = expander.is_for_edits || expander.chain.len() > 1 || has_marks(&file.node, &file.overrides);
        let tree = Tree::new(scene);
        Ok(Self { expander, tree, source, palette, unsettled, followed, ids, has_origins, namesakes })
    }

    pub fn run(
        expander: &'a mut Expander<'b>,
        text: &Arc<Text>,
        file: &'a v1::File,
        variant: Option<&String>,
    ) -> Result<Tree> {
        let top = Place::top(text);
        let mut this = Self::new(expander, Scene::new(""), file, &top)?;
        this.tree[NodeId::ROOT].source = Some(Arc::clone(&this.source));
        this.note_origin(NodeId::ROOT, &top);
        if let Some(base) = &file.base {
            let place = top.key("base");
            let path = this.expander.file_at(&place, base);
            let source = this.expander.source(&path, variant.or(file.variant.as_ref()));
            let source = source.map_err(|error| if error.is_fatal { error } else { place.error(error) })?;
            this.expander.copies.add_source(&source, &place)?;
            this.copy_source(NodeId::ROOT, &source, &top, Some(""));
        }
        let file_name = || text.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        this.tree[NodeId::ROOT].name = file.name.clone().unwrap_or_else(file_name);
        this.tree.id.clone_from(&file.id);
        this.expander.count_sources(&mut below(&top, &file.node, &file.overrides))?;
        if this.expander.chain.len() == 1 {
            this.tree.reserve(this.expander.copies.node_count());
        }
        this.wait_with(NodeId::ROOT, behaviour::Tables { state: file.state.clone(), ..Default::default() }, &top);
        this.fill(NodeId::ROOT, &file.node, &file.overrides, &top)?;
        this.settle()?;
        this.palette.apply_rules(&mut this.tree);
        let has_only_materials = file.base.is_none() && file.node.is_empty() && file.overrides.is_empty();
        if has_only_materials && file.material.len() + file.rule.len() > 0 && this.expander.chain.len() == 1 {
            let root = &mut this.tree[NodeId::ROOT];
            (root.incomplete, root.unreliable) = (true, true);
            let note = Diagnostic::note("no-nodes", "the file has no nodes yet, so any that the world has stay");
            this.expander.diagnostics.push(note);
        }
        Ok(this.tree)
    }

    /// Adds children, then applies overrides. All paths are followed first, so that one's effect misleads no other.
    pub fn fill(
        &mut self,
        id: NodeId,
        children: &'a [v1::Node],
        overrides: &'a IndexMap<String, v1::Node>,
        place: &Place,
    ) -> Result<()> {
        if let Some(table) = overrides.get(".") {
            self.apply(id, table, &place.key("override").key("."), Role::Override)?;
        }
        for (index, child) in children.iter().enumerate() {
            self.add_node(id, child, &place.key("node").index(index))?;
        }
        let targets = self.find_overridden(id, overrides, place);
        for ((path, table), target) in overrides.iter().zip(targets).filter(|((path, _), _)| *path != ".") {
            let place = place.key("override").key(path);
            match target {
                Ok(target) => {
                    self.expander.mention(&place, Mentioned::Overridden(target));
                    self.apply(target, table, &place, Role::Override)?;
                }
                Err(_) if self.tree[id].incomplete => {}
                Err(cause) => self.warn(&place, "override-target-gone", format!("{cause}; the override is skipped")),
            }
        }
        Ok(())
    }

    fn add_node(&mut self, parent: NodeId, table: &'a v1::Node, place: &Place) -> Result<()> {
        let id = self.tree.add(parent, Node::new(""));
        self.note_origin(id, place);
        self.tree[id].source = Some(Arc::clone(&self.source));
        let source = table.source.as_ref().map(|source| self.expander.file_at(&place.key("source"), source));
        let name = match (&table.name, &source) {
            (Some(name), _) => name.clone(),
            (None, Some(source)) => name_after(source),
            (None, None) => return Err(place.error("a node needs a `name` or a `source`")),
        };
        if let Some(source) = &source {
            match self.expander.source(source, table.variant.as_ref()) {
                Ok(source) => self.instantiate(id, &source, table, place)?,
                Err(error) if error.is_fatal => return Err(error),
                Err(error) => self.mark_unreadable(id, &place.key("source"), error),
            }
        } else if let Some((key, _)) =
            [("part", &table.part), ("variant", &table.variant)].iter().find(|k| k.1.is_some())
        {
            return Err(place.key(key).error(format_args!("`{key}` needs a `source`")));
        }
        self.tree[id].name = name;
        self.apply(id, table, place, Role::Node)
    }

    fn note_origin(&mut self, id: NodeId, table: &Place) {
        if self.has_origins {
            self.tree[id].add(Origin::of_table(table));
        }
    }

    /// Makes `onto` the instance that `table` asks for: a copy of `top` in `source`, or else in this tree. Returns the
    /// copies.
    ///
    /// `scope` keeps their stable IDs apart from those of other copies. Without one they have none, since an ID built on
    /// the instance's name would not survive a rename.
    pub fn copy_for_table(
        &mut self,
        onto: NodeId,
        (source, top): (Option<&Arc<Tree>>, NodeId),
        table: &Place,
        scope: Option<&str>,
    ) -> BTreeMap<NodeId, NodeId> {
        let copies = self.tree.copy_onto(onto, source.map(Arc::as_ref), top, scope);
        if self.has_origins {
            note_copies(&mut self.tree, &copies, (source, top), table);
        }
        copies
    }

    /// Makes the new node `onto` a copy of a whole source. In a watch it shares its nodes with the last reading's copy, if
    /// that had the same IDs.
    fn copy_source(&mut self, onto: NodeId, source: &Arc<Tree>, table: &Place, scope: Option<&str>) {
        let copy = |this: &mut Self| drop(this.copy_for_table(onto, (Some(source), NodeId::ROOT), table, scope));
        if self.has_origins {
            return copy(self);
        }
        let (first, files, mut is_made) = (self.tree.node_count(), self.expander.files, false);
        let settings = (Version::of(source), onto, self.tree[onto].parent(), scope.map(str::to_owned));
        let copied = files.cached(format!("copy at {first}"), settings, |_| {
            copy(self);
            is_made = true;
            self.tree.copied(onto, first).map(Arc::new)
        });
        match copied {
            _ if is_made => {}
            Some(copied) => self.tree.copy_again(onto, &copied),
            None => copy(self),
        }
    }

    fn instantiate(&mut self, id: NodeId, source: &Arc<Tree>, table: &v1::Node, place: &Place) -> Result<()> {
        let Some(path) = &table.part else {
            self.copy_source(id, source, place, table.id.as_deref());
            return Ok(());
        };
        if table.source.as_ref().is_some_and(|source| crate::is_scene_file(source.as_ref())) {
            return Err(place.key("part").error("`part` takes a node of a model, not of a scene file"));
        }
        match source.find(NodeId::ROOT, path) {
            Ok(part) => {
                self.tree[id].components.extend(source[part].components.iter().cloned());
                self.tree[id].source.clone_from(&source[part].source);
                (self.tree[id].incomplete, self.tree[id].unreliable) =
                    (source[part].incomplete, source[part].unreliable);
                self.unsettled.add_part(id, source, part, place);
            }
            Err(cause) => self.mark_unreadable(id, &place.key("part"), cause),
        }
        Ok(())
    }

    pub fn mark_unreadable(&mut self, id: NodeId, place: &Place, cause: impl std::fmt::Display) {
        self.tree[id].incomplete = true;
        let warning = place.warning("instance-unreadable", cause).remedy("what the world has of it stays");
        self.expander.diagnostics.push(warning);
    }

    pub fn apply(&mut self, id: NodeId, table: &'a v1::Node, place: &Place, role: Role) -> Result<()> {
        check_keys(table, place, role, id == NodeId::ROOT)?;
        if let Some(own_id) = &table.id {
            if !self.ids.insert(own_id) {
                return Err(place.key("id").error(format_args!("another node has the id {own_id:?}")));
            }
            self.tree[id].stable_id = Some(format!("id:{own_id}"));
        }
        let node = &mut self.tree[id];
        let pose = &mut node.transform;
        pose.position = table.position.map_or(pose.position, |position| position.0.into());
        pose.rotation = table.rotation.map_or(pose.rotation, |rotation| rotation.0);
        pose.scale = table.scale.map_or(pose.scale, Into::into);
        node.name = table.name.clone().unwrap_or_else(|| std::mem::take(&mut node.name));
        node.active = table.active.unwrap_or(node.active);
        if let Some(storage) = &table.storage {
            node.take::<Storage>();
            node.add(Storage::new(storage));
        }
        if table.prototype && node.component::<Prototype>().is_none() {
            node.add(Prototype::default());
        }
        if node.component::<Prototype>().is_some() {
            node.active = false;
        } else if !table.instance.is_empty() && !node.incomplete {
            return Err(place.key("instance").error("only a node with `prototype = true` has instances"));
        }
        self.add_content(id, table, place)?;
        self.add_components(id, table, place)?;
        self.set_collider(id, table, place)?;
        self.add_engine_components(id, table, place)?;
        self.add_behaviour(id, table, place);
        if table.remove {
            self.tree.remove(id);
        }
        self.unsettled.add(id, table, place);
        if let Some(choice) = &table.material {
            for name in choice.names() {
                self.expander.mention(&place.key("material"), Mentioned::Material(name.clone()));
            }
            let warnings = self.palette.assign(&mut self.tree, id, choice, &place.key("material"))?;
            self.expander.diagnostics.extend(warnings);
        }
        self.fill(id, &table.node, &table.overrides, place)?;
        table.clip.iter().for_each(|names| self.choose_clips(id, names, &place.key("clip")));
        Ok(())
    }

    fn add_engine_components(&mut self, id: NodeId, table: &v1::Node, place: &Place) -> Result<()> {
        let mut written = Vec::new();
        for (index, component) in table.component.iter().enumerate() {
            written.push(Written::component(component, place.key("component").index(index))?);
        }
        for (index, edit) in table.edit.iter().enumerate() {
            written.push(Written::edit(edit, place.key("edit").index(index))?);
        }
        if !written.is_empty() {
            self.tree[id].add(Tables(written));
        }
        if let Some(nodes) = &table.flux {
            put(&mut self.tree[id], WrittenFlux::read(nodes, &place.key("flux"))?);
        }
        Ok(())
    }

    pub fn warn(&mut self, place: &Place, code: &'static str, message: String) {
        self.expander.diagnostics.push(place.warning(code, message));
    }
}

/// Whether any of these tables, or of those inside them, has `follows`.
fn has_marks(children: &[v1::Node], overrides: &IndexMap<String, v1::Node>) -> bool {
    children.iter().chain(overrides.values()).any(|table| {
        table.follows.is_some()
            || has_marks(&table.node, &table.overrides)
            || has_marks(&table.instance, &IndexMap::new())
    })
}

fn check_keys(table: &v1::Node, place: &Place, role: Role, is_root: bool) -> Result<()> {
    let is_posed = table.position.is_some() || table.rotation.is_some() || table.scale.is_some();
    let is_placed = table.parent.is_some() || table.storage.is_some() || table.remove || table.prototype;
    let has_source = table.source.is_some() || table.part.is_some() || table.variant.is_some();
    let faults = [
        (role != Role::Node && has_source, "source", "`source`, `part` and `variant` belong in a `node` table"),
        (role == Role::Instance && table.prototype, "prototype", "an instance cannot be a prototype itself"),
        (table.prototype && table.active == Some(true), "active", "a prototype is always inactive"),
        (is_root && (is_posed || is_placed), "", "a file's root is placed by its instance, or by --at and --scale"),
    ];
    faults.iter().find(|(is_fault, ..)| *is_fault).map_or(Ok(()), |(_, key, cause)| Err(place.key(key).error(cause)))
}

/// `chair` for `models/chair.glb` and for `chair.scene.toml`.
fn name_after(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    stem.strip_suffix(".scene").unwrap_or(&stem).to_owned()
}
