//! Counts what an expansion would make, so that a few files that multiply each other are refused at once.

use std::rc::Rc;

use foldhash::HashMap;
use resobridge_scene::limits::NODES;

use super::expand::source_of;
use super::sources::{Source, Sources};
use crate::assets::{AssetFile, Assets};
use crate::format::{Document, FileKey, Reference, Value};
use crate::limits::{COPIED_FIELDS, EXPANSION, OBJECTS, PREFAB_NESTING};
use crate::project::Problem;

#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    nodes: usize,
    objects: usize,
    steps: usize,
    copied_bytes: usize,
    nesting: usize,
}

impl Sources {
    /// Reads all that `file` instances. Fails if its expansion would be over a limit.
    pub fn find(assets: &mut Assets, file: &AssetFile) -> Result<Self, String> {
        let mut measurer = Measurer { assets, sizes: HashMap::default(), sources: Self::default() };
        measurer.measure(file, 0).map(|size| Self { object_count: size.objects, ..measurer.sources })
    }
}

struct Measurer<'a> {
    assets: &'a mut Assets,
    /// `None` while a file is being measured.
    sizes: HashMap<FileKey, Option<Size>>,
    sources: Sources,
}

impl Measurer<'_> {
    fn open(&mut self, reference: Reference) -> Result<Rc<AssetFile>, Problem> {
        let file = self.assets.file_of(reference);
        self.sources.files.entry(reference).or_insert_with(|| file.as_deref().map(Source::of).map_err(Problem::clone));
        file
    }

    fn measure(&mut self, file: &AssetFile, depth: usize) -> Result<Size, String> {
        Size { nesting: depth, ..Size::default() }.check()?;
        self.sizes.insert(file.key, None);
        let mut size = file.outline.size;
        for instance in file.outline.instances.iter().map(|place| &file.documents[*place]) {
            size.check()?;
            let inner = match source_of(instance).map(|reference| self.open(reference)) {
                Some(Ok(source)) => match self.sizes.get(&source.key) {
                    Some(known) => known.or_else(|| {
                        self.sources.cycles.insert((file.key, instance.id));
                        None
                    }),
                    None => Some(self.measure(&source, depth + 1)?),
                },
                _ => None,
            };
            size.add(inner.unwrap_or(Size { nodes: 1, objects: 2, ..Size::default() }));
        }
        self.sizes.insert(file.key, Some(size));
        size.check().map(|()| size)
    }
}

impl Size {
    /// Counts one of a file's own documents.
    pub fn add_own(&mut self, document: &Document) {
        self.objects += 1;
        if document.stripped {
            return;
        }
        let fields = &document.fields;
        self.nodes += usize::from(matches!(document.class.as_str(), "Transform" | "RectTransform"));
        let changes = fields["m_Modification"].fields().iter().flat_map(|(_, list)| list.items());
        self.steps += changes.clone().count();
        self.copied_bytes += changes.map(|change| bytes(&change["value"])).sum::<usize>();
        self.copied_bytes += match document.class.as_str() {
            "MonoBehaviour" | "LODGroup" => bytes(fields),
            _ => fields.fields().iter().map(|(_, value)| value.text().len() + 8 * value.items().len()).sum(),
        };
    }

    fn add(&mut self, instance: Self) {
        self.nodes += instance.nodes;
        self.objects += instance.objects;
        self.steps += instance.steps + instance.objects;
        self.copied_bytes += instance.copied_bytes;
        self.nesting = self.nesting.max(instance.nesting + 1);
    }

    fn check(&self) -> Result<(), String> {
        let amounts = [
            (PREFAB_NESTING, self.nesting, "the nesting of its prefabs"),
            (NODES, self.nodes, "what its prefabs expand to"),
            (OBJECTS, self.objects, "what its prefabs expand to"),
            (EXPANSION, self.steps, "what its prefabs expand to"),
            (COPIED_FIELDS, self.copied_bytes, "the text and script data of its objects"),
        ];
        let passed = amounts.into_iter().find(|(limit, amount, _)| *amount as u64 > limit.most());
        passed.map_or(Ok(()), |(limit, _, what)| Err(limit.refusal(what)))
    }
}

/// About how much memory a value takes as JSON.
pub(super) fn bytes(value: &Value) -> usize {
    32 + match value {
        Value::Text(text) => text.len(),
        Value::Bytes(bytes) => 2 * bytes.len(),
        Value::List(items) => items.iter().map(bytes).sum(),
        Value::Map(fields) => 640 + fields.iter().map(|(key, value)| 32 + key.len() + bytes(value)).sum::<usize>(),
        Value::Reference(_) => 768,
        Value::Null | Value::Int(_) | Value::Float(_) => 0,
    }
}
