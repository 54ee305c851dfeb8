//! Binary serialized files. Each carries a tree of field names and types for every class in it.

use smol_str::SmolStr;

use super::{Document, FileKey, Guid, Serialized, Target, Value};
use crate::limits::{FIELD_NESTING, VALUES};

/// From Unity 5.5 to Unity 6.
const VERSIONS: std::ops::RangeInclusive<u32> = 17..=22;
const MONO_BEHAVIOUR: i64 = 114;
const ALIGNED: u32 = 0x4000;
const REMEDY: &str = "in Unity, set Project Settings > Editor > Asset Serialization to Force Text";

/// The names that Unity leaves out of files. A type tree gives an offset into this text.
const COMMON_NAMES: &str = "AABB\0AnimationClip\0AnimationCurve\0AnimationState\0Array\0Base\0BitField\0bitset\0bool\0\
char\0ColorRGBA\0Component\0data\0deque\0double\0dynamic_array\0FastPropertyName\0first\0float\0Font\0GameObject\0\
Generic Mono\0GradientNEW\0GUID\0GUIStyle\0int\0list\0long long\0map\0Matrix4x4f\0MdFour\0MonoBehaviour\0MonoScript\0\
m_ByteSize\0m_Curve\0m_EditorClassIdentifier\0m_EditorHideFlags\0m_Enabled\0m_ExtensionPtr\0m_GameObject\0m_Index\0\
m_IsArray\0m_IsStatic\0m_MetaFlag\0m_Name\0m_ObjectHideFlags\0m_PrefabInternal\0m_PrefabParentObject\0m_Script\0\
m_StaticEditorFlags\0m_Type\0m_Version\0Object\0pair\0PPtr<Component>\0PPtr<GameObject>\0PPtr<Material>\0\
PPtr<MonoBehaviour>\0PPtr<MonoScript>\0PPtr<Object>\0PPtr<Prefab>\0PPtr<Sprite>\0PPtr<TextAsset>\0PPtr<Texture>\0\
PPtr<Texture2D>\0PPtr<Transform>\0Prefab\0Quaternionf\0Rectf\0RectInt\0RectOffset\0second\0set\0short\0size\0SInt16\0\
SInt32\0SInt64\0SInt8\0staticvector\0string\0TextAsset\0TextMesh\0Texture\0Texture2D\0Transform\0TypelessData\0UInt16\0\
UInt32\0UInt64\0UInt8\0unsigned int\0unsigned long long\0unsigned short\0vector\0Vector2f\0Vector3f\0Vector4f\0\
m_ScriptingClassIdentifier\0Gradient\0Type*\0int2_storage\0int3_storage\0BoundsInt\0m_CorrespondingSourceObject\0\
m_PrefabInstance\0m_PrefabAsset\0FileSize\0Hash128\0";

/// Text never holds zero bytes, and the version, a big-endian number, starts with three.
pub(super) fn recognises(bytes: &[u8]) -> bool {
    bytes.get(8..11) == Some(&[0; 3])
}

pub(super) fn parse(bytes: &[u8], file: FileKey) -> Result<Serialized, String> {
    let version = u32::from(bytes.get(11).copied().unwrap_or(0));
    if !VERSIONS.contains(&version) || bytes.get(16).is_some_and(|big_endian| *big_endian != 0) {
        return Err(format!("binary files of format {version} cannot be read ({REMEDY})"));
    }
    // Objects may overlap and fields may be empty, so the work is bounded by the file's size.
    let mut values = Values { targets: vec![Target::Local(file)], budget: bytes.len().saturating_mul(4), count: 0 };
    read_file(bytes, version, &mut values).ok_or_else(|| match values.count > VALUES.most() {
        true => VALUES.refusal("the file"),
        false => format!("the binary file is damaged or cut short ({REMEDY})"),
    })
}

struct Field {
    type_name: SmolStr,
    name: SmolStr,
    size: i64,
    is_array: bool,
    is_aligned: bool,
    children: Vec<Field>,
}

fn read_file(bytes: &[u8], version: u32, values: &mut Values) -> Option<Serialized> {
    let mut reader = Reader { bytes, at: if version < 22 { 12 } else { 32 } };
    let data_start = reader.take(if version < 22 { 4 } else { 8 })?.iter().fold(0, |sum, b| sum << 8 | usize::from(*b));
    reader.at = if version < 22 { 20 } else { 48 };
    reader.c_string()?;
    let (_platform, has_trees) = (reader.int(4)?, reader.int(1)?);
    let types = reader.list(|reader| read_type(reader, version)).filter(|_| has_trees != 0)?;
    let objects = reader.list(|reader| {
        reader.align();
        let (id, start) = (reader.int(8)?, reader.int(if version < 22 { 4 } else { 8 })?);
        let start = data_start.checked_add(start.try_into().ok()?)?;
        let data = bytes.get(start..start.checked_add(reader.count()?)?)?;
        Some((id, data, types.get(reader.count()?)?))
    })?;
    let _scripts = reader.list(|reader| reader.take(12))?;
    values.targets.extend(reader.list(|reader| {
        reader.c_string()?;
        let guid: [u8; 16] = reader.take(16)?.try_into().ok()?;
        let (_kind, _path) = (reader.int(4)?, reader.c_string()?);
        Some(Target::External(Guid(guid.map(|byte| byte.rotate_left(4)))))
    })?);
    let documents = objects.into_iter().map(|(id, data, (tree, stripped))| {
        let fields = values.read(&mut Reader { bytes: data, at: 0 }, tree)?;
        Some(Document { class: tree.type_name.clone(), id, stripped: *stripped, fields })
    });
    Some(Serialized { documents: documents.collect::<Option<_>>()?, damage: Vec::new() })
}

/// A class's fields, and whether objects of this type are stripped.
fn read_type(reader: &mut Reader, version: u32) -> Option<(Field, bool)> {
    let (class, stripped, _script) = (reader.int(4)?, reader.int(1)?, reader.int(2)?);
    reader.take(if class == MONO_BEHAVIOUR { 32 } else { 16 })?;
    let (node_count, names_size) = (reader.count()?, reader.count()?);
    let node_size = if version < 19 { 24 } else { 32 };
    let (nodes, names) = (reader.take(node_count.checked_mul(node_size)?)?, reader.take(names_size)?);
    if version >= 21 {
        reader.list(|reader| reader.take(4))?;
    }
    let name_at = |offset: i64| {
        let bytes = if offset < 0 { COMMON_NAMES.as_bytes() } else { names };
        let rest = bytes.get((offset & 0x7FFF_FFFF) as usize..).unwrap_or_default();
        let name = rest[..rest.len().min(256)].split(|byte| *byte == 0).next().unwrap_or_default();
        SmolStr::from(String::from_utf8_lossy(name))
    };
    let mut open: Vec<Field> = Vec::new();
    let close_to = |open: &mut Vec<Field>, depth: usize| {
        while open.len() > depth {
            let child = open.pop()?;
            open.last_mut()?.children.push(child);
        }
        Some(())
    };
    for bytes in nodes.chunks(node_size) {
        let (depth, is_array, mut node) = (usize::from(bytes[2]), bytes[3] & 1 != 0, Reader { bytes, at: 4 });
        let (type_name, name, size) = (name_at(node.int(4)?), name_at(node.int(4)?), node.int(4)?);
        let (_index, is_aligned) = (node.int(4)?, node.int(4)? as u32 & ALIGNED != 0);
        close_to(&mut open, depth).filter(|()| depth as u64 <= FIELD_NESTING.most())?;
        open.push(Field { type_name, name, size, is_array, is_aligned, children: Vec::new() });
    }
    close_to(&mut open, 1)?;
    Some((open.pop()?, stripped != 0))
}

struct Values {
    /// By the file numbers that pointers use.
    targets: Vec<Target>,
    budget: usize,
    count: u64,
}

impl Values {
    fn read(&mut self, reader: &mut Reader, field: &Field) -> Option<Value> {
        self.count += 1;
        self.budget = self.budget.checked_sub(1).filter(|_| self.count <= VALUES.most())?;
        let value = match (field.type_name.as_str(), field.children.as_slice()) {
            // Its layout depends on types that only scripts know, and it comes last.
            ("ManagedReferencesRegistry", _) => Value::Null,
            ("float", []) => Value::Float(f32::from_bits(reader.int(4)? as u32)),
            ("double", []) => Value::Float(f64::from_bits(reader.int(8)? as u64) as f32),
            (_, []) if field.size <= 0 => Value::Null,
            (name, []) => {
                let size = usize::try_from(field.size).ok().filter(|size| *size <= 8)?;
                let is_unsigned = name.starts_with(['U', 'u']) && size < 8;
                Value::Int(reader.int(size)? & if is_unsigned { (1 << (8 * size)) - 1 } else { -1 })
            }
            (_, [_, item]) if field.is_array && item.size == 1 && item.children.is_empty() => {
                let length = reader.count()?;
                self.budget = self.budget.checked_sub(length)?;
                Value::Bytes(reader.take(length)?.into())
            }
            (_, [_, item]) if field.is_array => Value::List(reader.list(|reader| self.read(reader, item))?.into()),
            ("string", [array]) => Value::Text(String::from_utf8_lossy(&self.read(reader, array)?.bytes()).into()),
            (_, [array]) if array.is_array => self.read(reader, array)?,
            (name, [file, id]) if name.starts_with("PPtr<") => {
                let (file, id) = (self.read(reader, file)?.size(), self.read(reader, id)?.int()?);
                Value::pointer(id, *self.targets.get(file)?)
            }
            (_, children) => {
                let fields = children.iter().map(|child| Some((child.name.clone(), self.read(reader, child)?)));
                Value::Map(fields.collect::<Option<_>>()?)
            }
        };
        if field.is_aligned {
            reader.align();
        }
        Some(value)
    }
}

struct Reader<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        let taken = self.bytes.get(self.at..)?.get(..length)?;
        self.at += length;
        Some(taken)
    }

    /// A signed little-endian number of 1 to 8 bytes.
    fn int(&mut self, size: usize) -> Option<i64> {
        let mut bytes = [0; 8];
        bytes[8 - size..].copy_from_slice(self.take(size)?);
        Some(i64::from_le_bytes(bytes) >> (64 - 8 * size))
    }

    fn count(&mut self) -> Option<usize> {
        self.int(4)?.try_into().ok()
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.count()?).map(|_| item(self)).collect()
    }

    fn c_string(&mut self) -> Option<&'a [u8]> {
        self.take(memchr::memchr(0, self.bytes.get(self.at..)?)? + 1)
    }

    fn align(&mut self) {
        self.at = self.at.next_multiple_of(4);
    }
}
