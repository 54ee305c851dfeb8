//! Walking a file's prefab instances.

use foldhash::{HashMap, HashSet};
use resobridge_scene::Diagnostic;
use smol_str::SmolStr;

use super::outline::origin;
use super::overrides::Overrides;
use super::{Expanded, Object, ObjectId, Scope, Sources, Span, placeholder, stock};
use crate::assets::{AssetFile, Assets};
use crate::format::{Document, FileKey, Reference, Target, Value};
use crate::model::Model;
use crate::project::Problem;

/// Fails only past a limit. Whatever cannot be read is reported and left out.
pub(crate) fn expand(assets: &mut Assets, file: &AssetFile) -> Result<Expanded, String> {
    expand_from(&Sources::find(assets, file)?, assets, file)
}

/// As [`expand`], with the file's `sources`.
pub(crate) fn expand_from(sources: &Sources, assets: &mut Assets, file: &AssetFile) -> Result<Expanded, String> {
    /// Room for a prefab to be expanded again behind the others.
    const SPARE_OBJECTS: usize = 4096;
    let mut expander = Expander::new(Expanded::default(), sources, assets);
    expander.out.objects.reserve(sources.object_count + SPARE_OBJECTS);
    expander.add_file(file, None, String::new())?;
    (expander.out.damaged, expander.out.is_cut_short) = (file.is_damaged(), file.is_cut_short);
    Ok(expander.out)
}

/// Adds an instance of `file` below the transform `parent`.
pub(crate) fn add_below(
    out: Expanded,
    parent: ObjectId,
    file: &AssetFile,
    assets: &mut Assets,
) -> Result<Expanded, String> {
    /// No file gives an object this ID.
    const PARENT_ID: i64 = i64::MIN;
    let (sources, path) = (Sources::find(assets, file)?, format!("worn {}", assets.project.stem(file.key)));
    let mut expander = Expander::new(out, &sources, assets);
    let instance = expander.add_source(file, 0, path)?.map_err(|problem| problem.to_string())?;
    expander.out.scopes[instance.scope].ids.insert(PARENT_ID, parent);
    let Expander { mut out, mut overrides, .. } = expander;
    *overrides.field(&mut out.objects[instance.root].fields, "m_Father")? =
        Value::pointer(PARENT_ID, Target::Local(file.key));
    Ok(out)
}

pub(super) struct Expander<'a> {
    assets: &'a mut Assets,
    pub out: Expanded,
    sources: &'a Sources,
    overrides: Overrides,
}

/// An expanded instance.
#[derive(Clone, Copy)]
pub(super) struct Instance {
    scope: usize,
    root: ObjectId,
}

/// The prefab or model that an instance names.
pub(super) fn source_of(instance: &Document) -> Option<Reference> {
    instance.fields["m_SourcePrefab"].or(&instance.fields["m_ParentPrefab"]).reference()
}

impl<'a> Expander<'a> {
    pub fn new(out: Expanded, sources: &'a Sources, assets: &'a mut Assets) -> Self {
        Self { assets, out, sources, overrides: Overrides::new() }
    }

    fn add_scope(&mut self, file: FileKey, parent: Option<usize>, path: String, has_gaps: bool) -> usize {
        self.out.scopes.push(Scope { file, parent, path, ids: HashMap::default(), gone: HashSet::default(), has_gaps });
        self.out.scopes.len() - 1
    }

    fn add_object(&mut self, scope: usize, class: impl Into<SmolStr>, id: i64, fields: Value) -> ObjectId {
        let (class, index) = (class.into(), self.out.objects.len());
        let (removed, incomplete, unreliable) = (false, false, false);
        self.out.objects.push(Object {
            class,
            fields,
            removed,
            incomplete,
            unreliable,
            addition: None,
            id,
            scope,
            root_of: None,
        });
        self.out.scopes[scope].ids.insert(id, index);
        index
    }

    fn add_file(&mut self, file: &AssetFile, parent: Option<usize>, path: String) -> Result<usize, String> {
        let scope = self.add_scope(file.key, parent, path, file.is_damaged());
        self.out.scopes[scope].ids.reserve(file.documents.len());
        let (outline, at) = (&file.outline, |place: &usize| &file.documents[*place]);
        for document in outline.own.iter().map(at) {
            self.add_object(scope, document.class.clone(), document.id, document.fields.clone());
        }
        for (alias, id) in file.model.iter().flat_map(|model| &model.aliases) {
            let ids = &mut self.out.scopes[scope].ids;
            if let Some(object) = ids.get(id).copied() {
                ids.entry(*alias).or_insert(object);
            }
        }

        let places = || outline.instances.iter().filter(|place| !outline.copied.contains(&at(place).id));
        let mut instances = HashMap::default();
        for place in places() {
            let ((instance, span), id) = (self.expand_instance(file, scope, *place)?, at(place).id);
            if scope == 0 {
                self.out.instances.insert(id, instance.scope);
                self.out.spans.push(span);
            }
            self.expose(instance, scope, id);
            instances.insert(id, instance);
        }
        for document in outline.stripped.iter().map(at) {
            if let Some((instance, source)) = origin(document)
                && let Some(&instance) = instances.get(&instance)
                && let Some(object) = self.alias(instance, source, document)
            {
                let inner = &self.out.scopes[instance.scope];
                if inner.gone.contains(&source) || !inner.has_gaps && !inner.ids.contains_key(&source) {
                    self.out.scopes[scope].gone.insert(document.id);
                }
                self.out.scopes[scope].ids.insert(document.id, object);
            }
        }
        for document in places().map(at) {
            for (order, added) in document.fields["m_Modification"]["m_AddedGameObjects"].items().iter().enumerate() {
                if let Some(object) = self.find(scope, &added["addedObject"]) {
                    let index = added["insertIndex"].int().and_then(|index| index.try_into().ok());
                    self.out.objects[object].addition = Some((order, index));
                }
            }
        }
        Ok(scope)
    }

    fn find(&self, scope: usize, pointer: &Value) -> Option<ObjectId> {
        self.out.scopes[scope].ids.get(&pointer.reference()?.id).copied()
    }

    /// What a stripped document stands for. Whatever was added to an object that is gone stays with the instance.
    fn alias(&self, instance: Instance, source: i64, stripped: &Document) -> Option<ObjectId> {
        let scope = &self.out.scopes[instance.scope];
        scope.ids.get(&source).copied().or_else(|| match stripped.class.as_str() {
            "Transform" | "RectTransform" => Some(instance.root),
            "GameObject" if scope.has_gaps => self.out.owner(instance.root),
            _ => None,
        })
    }

    /// Adds the objects and scopes of the instance at `place` in `file`. The `outer` scope stays as it is.
    pub fn expand_instance(
        &mut self,
        file: &AssetFile,
        outer: usize,
        place: usize,
    ) -> Result<(Instance, Span), String> {
        let (objects, scopes, findings) = (self.out.objects.len(), self.out.scopes.len(), self.assets.report.count());
        let instance = self.add_instance(file, outer, &file.documents[place])?;
        let span = Span {
            document: place,
            objects: objects..self.out.objects.len(),
            scopes: scopes..self.out.scopes.len(),
            root: instance.root,
            is_quiet: self.assets.report.count() == findings,
        };
        Ok((instance, span))
    }

    fn add_instance(&mut self, file: &AssetFile, outer: usize, document: &Document) -> Result<Instance, String> {
        let changes = &document.fields["m_Modification"];
        let path = match self.out.scopes[outer].path.as_str() {
            "" => document.id.to_string(),
            path => format!("{path}/{}", document.id),
        };
        let source = source_of(document).map(|source| self.assets.file_of(source));
        let source = source.unwrap_or_else(|| Err(self.broken(file, "an instance names no prefab")));
        let expanded = match source {
            Ok(source) if self.sources.cycles.contains(&(file.key, document.id)) => {
                Err(self.broken(&source, "it contains itself"))
            }
            Ok(source) => {
                let added = self.add_source(&source, outer, path.clone())?;
                let is_scripted = source.model.as_ref().is_some_and(|model| model.is_scripted);
                added.inspect(|instance| self.adopt_root_ids(*instance, changes, is_scripted))
            }
            Err(problem) => Err(problem),
        };
        let instance = match &expanded {
            Ok(instance) => *instance,
            Err(_) => self.add_placeholder(outer, path, document),
        };
        let unmatched = self.apply(file.key, instance, changes)?;
        *self.overrides.field(&mut self.out.objects[instance.root].fields, "m_Father")? =
            changes["m_TransformParent"].clone();

        let has_gaps = self.out.scopes[instance.scope].has_gaps;
        if let Some(root) = self.out.owner(instance.root) {
            self.out.objects[root].root_of = Some(instance.scope);
            let name = self.out.objects[root].fields["m_Name"].text();
            if let Some(problem) = expanded.as_ref().err().filter(|_| self.out.objects[root].incomplete) {
                self.assets.report.problem("prefab or model", problem, name);
            }
            for property in unmatched.into_iter().filter(|_| !has_gaps) {
                let message = "overrides of objects that the prefab no longer has are ignored";
                self.assets.report.add(Diagnostic::warning("unity-stale-override", message), name, Some(property));
            }
        }
        Ok(instance)
    }

    /// Takes the overrides' word for the IDs of a root that an unknown importer has numbered.
    fn adopt_root_ids(&mut self, instance: Instance, changes: &Value, is_scripted: bool) {
        if let Some(owner) = self.out.owner(instance.root).filter(|_| is_scripted) {
            let (game_object, transform) = placeholder::root_ids(changes["m_Modifications"].items());
            let ids = &mut self.out.scopes[instance.scope].ids;
            ids.entry(game_object).or_insert(owner);
            ids.entry(transform).or_insert(instance.root);
        }
    }

    fn broken(&self, file: &AssetFile, cause: &str) -> Problem {
        self.assets.project.broken(file.key, cause)
    }

    fn add_source(
        &mut self,
        file: &AssetFile,
        outer: usize,
        path: String,
    ) -> Result<Result<Instance, Problem>, String> {
        let first = self.out.objects.len();
        let scope = self.add_file(file, Some(outer), path)?;
        let is_root = |&object: &ObjectId| {
            let found = &self.out.objects[object];
            found.is_transform() && found.fields.get("m_Father") == Some(&Value::Null)
        };
        let root = (first..self.out.objects.len()).find(is_root);
        let Some((root, game_object)) = root.and_then(|root| Some((root, self.out.owner(root)?))) else {
            self.out.objects.truncate(first);
            return Ok(Err(self.broken(file, "it has no root object")));
        };
        self.out.objects[game_object].incomplete |= file.is_damaged();
        self.out.objects[game_object].unreliable |=
            file.is_cut_short || file.model.as_ref().is_some_and(Model::ends_early);
        Ok(Ok(Instance { scope, root }))
    }

    fn add_placeholder(&mut self, outer: usize, path: String, document: &Document) -> Instance {
        let stock = stock::of(document);
        let (game_object, transform) = match &stock {
            Some(stock) => (stock.game_object, stock.transform),
            None => placeholder::root_ids(document.fields["m_Modification"]["m_Modifications"].items()),
        };
        // Its one reference is marked with a file that no project has.
        let own = FileKey(usize::MAX);
        let scope = self.add_scope(own, Some(outer), path, true);
        let owner = ("m_GameObject", Value::pointer(game_object, Target::Local(own)));
        let scale = ("m_LocalScale", Value::from_axes(&[stock.as_ref().map_or(1.0, |stock| stock.scale); 3]));
        let root = self.add_object(scope, "Transform", transform, Value::map([owner.clone(), scale]));
        let fields = Value::map([("m_Name", Value::Text("Missing Prefab".into()))]);
        let game_object = self.add_object(scope, "GameObject", game_object, fields);
        let lacks_parts = stock.as_ref().is_none_or(|stock| !stock.is_whole);
        (self.out.objects[game_object].incomplete, self.out.objects[game_object].unreliable) =
            (lacks_parts, lacks_parts);
        for (class, id, fields) in stock.into_iter().flat_map(|stock| stock.components) {
            self.add_object(scope, class, id, Value::map(fields.into_iter().chain([owner.clone()])));
        }
        Instance { scope, root }
    }

    /// Applies overrides and removals, and returns the properties whose targets do not exist.
    fn apply(&mut self, file: FileKey, instance: Instance, changes: &Value) -> Result<Vec<String>, String> {
        let mut modifications: Vec<&Value> = changes["m_Modifications"].items().iter().collect();
        // An array gets its size before its elements, and so before the arrays inside those.
        modifications.sort_by_cached_key(|modification| {
            let path = modification["propertyPath"].text();
            if path.ends_with(".Array.size") { path.len() } else { usize::MAX }
        });
        let (mut unmatched, count) = (Vec::new(), modifications.len());
        for modification in modifications {
            let property = modification["propertyPath"].text();
            let Some(target) = self.find(instance.scope, &modification["target"]) else {
                unmatched.push(property.into());
                continue;
            };
            if !self.overrides.apply(&mut self.out.objects[target].fields, modification, count)? {
                let message = "overrides with a size or a path that Unity would not write are ignored";
                let file = self.assets.project.label(file);
                self.assets.report.add(
                    Diagnostic::warning("unity-broken-object", message),
                    file,
                    Some(property.into()),
                );
            }
        }
        for removed in changes["m_RemovedComponents"].items().iter().chain(changes["m_RemovedGameObjects"].items()) {
            if let Some(object) = self.find(instance.scope, removed) {
                self.out.objects[object].removed = true;
            }
        }
        Ok(unmatched)
    }

    /// Gives an instance's objects the IDs by which files further out know them.
    fn expose(&mut self, instance: Instance, outer: usize, instance_id: i64) {
        let Ok([inner, outer]) = self.out.scopes.get_disjoint_mut([instance.scope, outer]) else { return };
        outer.has_gaps |= inner.has_gaps;
        outer.ids.insert(instance_id, instance.root);
        if outer.parent.is_some() {
            let mut derived: Vec<(i64, ObjectId)> =
                inner.ids.iter().map(|(id, object)| ((id ^ instance_id) & i64::MAX, *object)).collect();
            derived.sort_unstable();
            for (id, object) in derived {
                outer.ids.entry(id).or_insert(object);
            }
        }
    }
}
