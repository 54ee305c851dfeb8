//! Typed data in buffers: any component type, normalised or not, interleaved or sparse.

use std::sync::Arc;

use bytes::Bytes;
use resobridge_scene::ContentId;
use resobridge_scene::limits::Limit;

use super::buffers::{Buffers, View};
use super::json::{self, Dimensions, Int};
use super::{Result, entry};

/// Zeros that an accessor without a buffer view stands for, where nothing else confirms how many there are.
const UNSTORED: Limit = Limit::new(65_536, "elements without data");

#[derive(Clone, Copy, PartialEq, Eq)]
enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

/// What one element is made of.
#[derive(Clone, Copy)]
pub struct Format {
    component: Component,
    normalized: bool,
    pub width: usize,
}

impl Format {
    fn new(Int(component_type): Int, normalized: bool, dimensions: Dimensions) -> Result<Self> {
        let component = match component_type {
            5120 => Component::I8,
            5121 => Component::U8,
            5122 => Component::I16,
            5123 => Component::U16,
            5125 => Component::U32,
            5126 => Component::F32,
            other => return Err(format!("{other} is not an accessor component type")),
        };
        let width = match dimensions {
            Dimensions::Scalar => 1,
            Dimensions::Vec2 => 2,
            Dimensions::Vec3 => 3,
            Dimensions::Vec4 => 4,
            Dimensions::Mat4 => 16,
            Dimensions::Mat2 | Dimensions::Mat3 => return Err("an accessor has a matrix type that nothing uses".into()),
        };
        Ok(Self { component, normalized, width })
    }

    pub fn of(accessor: &json::Accessor) -> Result<Self> {
        Self::new(accessor.component_type, accessor.normalized, accessor.dimensions)
    }

    pub fn size(self) -> usize {
        match self.component {
            Component::I8 | Component::U8 => self.width,
            Component::I16 | Component::U16 => self.width * 2,
            Component::U32 | Component::F32 => self.width * 4,
        }
    }

    /// The number that a stored one stands for.
    pub fn dequantize(self, stored: f32) -> f32 {
        let full = match self.component {
            _ if !self.normalized => return stored,
            Component::F32 => return stored,
            Component::I8 => 127.0,
            Component::U8 => 255.0,
            Component::I16 => 32_767.0,
            Component::U16 => 65_535.0,
            Component::U32 => u32::MAX as f32,
        };
        (stored / full).max(-1.0)
    }

    /// Tells formats apart in a content hash.
    pub fn key(self) -> [u8; 3] {
        [self.component as u8, self.normalized.into(), self.width as u8]
    }
}

/// Elements within a view, checked to fit.
struct Span {
    view: Arc<View>,
    offset: usize,
    stride: usize,
    count: usize,
    format: Format,
}

impl Span {
    fn new(view: Arc<View>, Int(offset): Int, Int(count): Int, format: Format) -> Result<Self> {
        let stride = if view.stride == 0 { format.size() } else { view.stride };
        if stride < format.size() {
            return Err(format!("elements of {} bytes do not fit a stride of {stride}", format.size()));
        }
        let length = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(format.size()));
        if offset.saturating_add(length) > view.length() {
            return Err(format!("{count} elements from byte {offset} do not fit a view of {} bytes", view.length()));
        }
        Ok(Self { view, offset, stride, count, format })
    }

    fn packed(&self, rows: Option<&[u32]>) -> Result<Bytes> {
        let (bytes, size) = (self.view.bytes()?.slice(self.offset..), self.format.size());
        Ok(match rows {
            None if self.stride == size => bytes.slice(..self.count * size),
            None => gather(&bytes, self.stride, size, 0..self.count),
            Some(rows) => gather(&bytes, self.stride, size, rows.iter().map(|&row| row as usize)),
        })
    }
}

fn gather(bytes: &[u8], stride: usize, size: usize, rows: impl ExactSizeIterator<Item = usize>) -> Bytes {
    let mut packed = Vec::with_capacity(rows.len() * size);
    rows.for_each(|row| packed.extend_from_slice(&bytes[row * stride..][..size]));
    packed.into()
}

/// An accessor that is known to fit its buffers. It outlives the document, and reads nothing until asked.
pub struct Accessor {
    pub format: Format,
    pub count: usize,
    base: Option<Span>,
    /// Indices and values.
    sparse: Option<Box<(Span, Span)>>,
}

impl Accessor {
    /// An accessor whose count is backed by its own data.
    pub fn new(buffers: &Buffers<'_>, index: Int) -> Result<Self> {
        let accessor = Self::of_known_count(buffers, index)?;
        if accessor.base.is_none() {
            let stored = accessor.sparse.as_ref().map_or(0, |sparse| sparse.0.count);
            let checked = UNSTORED.check(&format!("accessor {}", index.0), accessor.count - stored);
            checked.map_err(|cause| format!("{cause}: {}", buffers.scene.display()))?;
        }
        Ok(accessor)
    }

    /// An accessor that may be all zeros, as a morph target's often nearly is. The caller must bound its count.
    pub fn of_known_count(buffers: &Buffers<'_>, index: Int) -> Result<Self> {
        let json = entry(&buffers.document.accessors, index, "accessor")?;
        let (format, count) = (Format::of(json)?, json.count.0);
        let span = |view, offset, count, format| {
            Span::new(buffers.view(view)?, offset, count, format)
                .map_err(|cause| format!("accessor {}: {cause}", index.0))
        };
        let base = json.buffer_view.map(|view| span(view, json.byte_offset, json.count, format)).transpose()?;
        if json.sparse.as_ref().is_some_and(|sparse| sparse.count.0 > count) {
            return Err(format!("accessor {} replaces more than its {count} elements", index.0));
        }
        let sparse = json.sparse.as_deref().map(|json::Sparse { count, indices, values }| -> Result<_> {
            let index_format = Format::new(indices.component_type, false, Dimensions::Scalar)?;
            let indices = span(indices.buffer_view, indices.byte_offset, *count, index_format)?;
            Ok(Box::new((indices, span(values.buffer_view, values.byte_offset, *count, format)?)))
        });
        Ok(Self { format, count, base, sparse: sparse.transpose()? })
    }

    /// Every element.
    pub fn read(&self) -> Result<Elements> {
        self.read_rows(None)
    }

    /// The elements at `rows`, which ascend, or all of them.
    pub fn read_rows(&self, rows: Option<&[u32]>) -> Result<Elements> {
        if let Some(last) = rows.and_then(<[u32]>::last).filter(|&&last| last as usize >= self.count) {
            return Err(format!("element {last} is asked of an accessor with {}", self.count));
        }
        let size = self.format.size();
        let mut bytes = match &self.base {
            Some(base) => base.packed(rows)?,
            None => vec![0; rows.map_or(self.count, <[u32]>::len) * size].into(),
        };
        if let Some((indices, values)) = self.sparse.as_deref() {
            let mut patched = Vec::from(bytes);
            let indices = Elements { format: indices.format, bytes: indices.packed(None)? }.indices()?;
            for (index, value) in indices.into_iter().zip(values.packed(None)?.chunks_exact(size)) {
                if index as usize >= self.count {
                    return Err(format!("a sparse accessor of {} elements replaces element {index}", self.count));
                }
                if let Ok(row) = rows.map_or(Ok(index as usize), |rows| rows.binary_search(&index)) {
                    patched[row * size..][..size].copy_from_slice(value);
                }
            }
            bytes = patched.into();
        }
        Ok(Elements { format: self.format, bytes })
    }
}

/// Packed elements, still in their stored format.
pub struct Elements {
    format: Format,
    bytes: Bytes,
}

impl Elements {
    /// Continues a hash with the format and the data, and nothing about where they were stored.
    pub fn hash(&self, id: ContentId) -> ContentId {
        id.and(&self.format.key()).and(&self.bytes)
    }

    /// Every component of every element.
    pub fn floats(&self) -> Vec<f32> {
        fn convert<const N: usize>(elements: &Elements, number: impl Fn([u8; N]) -> f32) -> Vec<f32> {
            elements.bytes.as_chunks().0.iter().map(|bytes| elements.format.dequantize(number(*bytes))).collect()
        }
        match self.format.component {
            Component::I8 => convert(self, |bytes| i8::from_le_bytes(bytes).into()),
            Component::U8 => convert(self, |bytes| u8::from_le_bytes(bytes).into()),
            Component::I16 => convert(self, |bytes| i16::from_le_bytes(bytes).into()),
            Component::U16 => convert(self, |bytes| u16::from_le_bytes(bytes).into()),
            Component::U32 => convert(self, |bytes| u32::from_le_bytes(bytes) as f32),
            Component::F32 => self.bytes.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect(),
        }
    }

    /// Fails unless elements have `N` components.
    pub fn vectors<const N: usize>(&self) -> Result<Vec<[f32; N]>> {
        if self.format.width != N {
            return Err(format!("an accessor has elements of {} numbers where {N} are needed", self.format.width));
        }
        Ok(self.floats().as_chunks().0.to_vec())
    }

    /// Fails unless elements are unsigned scalars.
    pub fn indices(&self) -> Result<Vec<u32>> {
        let bytes = &self.bytes[..];
        Ok(match (self.format.component, self.format.width) {
            (Component::U8, 1) => bytes.iter().map(|&byte| byte.into()).collect(),
            (Component::U16, 1) => bytes.as_chunks().0.iter().map(|b| u16::from_le_bytes(*b).into()).collect(),
            (Component::U32, 1) => bytes.as_chunks().0.iter().map(|b| u32::from_le_bytes(*b)).collect(),
            _ => return Err("indices are not unsigned integers".into()),
        })
    }
}
