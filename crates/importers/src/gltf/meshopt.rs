//! `EXT_meshopt_compression` and `KHR_meshopt_compression`.

use bytemuck::{cast_slice, cast_slice_mut};
use bytes::Bytes;
use serde::Deserialize;

use super::Result;
use super::json::{BufferView, Int};

/// Above what the codec can reach, so a larger size is only a claim.
const MAX_RATIO: usize = 2048;
const MAX_STRIDE: usize = 256;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Compression {
    pub buffer: Int,
    #[serde(default)]
    pub byte_offset: Int,
    pub byte_length: Int,
    byte_stride: Int,
    count: Int,
    mode: Mode,
    #[serde(default)]
    filter: Filter,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Mode {
    Attributes,
    Triangles,
    Indices,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Filter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

impl Compression {
    pub fn of(view: &BufferView) -> Result<Option<Self>> {
        let khronos = view.extensions.parse("KHR_meshopt_compression")?;
        Ok(khronos.or(view.extensions.parse("EXT_meshopt_compression")?))
    }

    pub fn decoded_length(&self) -> usize {
        self.count.0.saturating_mul(self.byte_stride.0)
    }

    pub fn decode(&self, encoded: &[u8]) -> Result<Bytes> {
        let (count, stride) = (self.count.0, self.byte_stride.0);
        if self.decoded_length() / MAX_RATIO > encoded.len() {
            return Err(format!("{} bytes of meshopt data cannot hold {count} elements", encoded.len()));
        }
        // The decoder aborts on a layout that the format forbids.
        let indices = match (self.mode, stride) {
            (Mode::Attributes, _) => return self.decode_attributes(encoded),
            (Mode::Triangles, 2 | 4) if count % 3 == 0 => meshopt::decode_index_buffer::<u32>(encoded, count),
            (Mode::Indices, 2 | 4) => meshopt::decode_index_sequence::<u32>(encoded, count),
            _ => return Err(self.invalid_layout()),
        };
        let indices = indices.map_err(|_| damaged())?;
        Ok(indices.iter().flat_map(|index| index.to_le_bytes().into_iter().take(stride)).collect())
    }

    fn decode_attributes(&self, encoded: &[u8]) -> Result<Bytes> {
        let (count, stride) = (self.count.0, self.byte_stride.0);
        if !(4..=MAX_STRIDE).contains(&stride) || stride % 4 != 0 {
            return Err(self.invalid_layout());
        }
        let mut words = vec![0_u32; self.decoded_length() / 4];
        #[expect(unsafe_code, reason = "the safe wrapper needs the stride at compile time")]
        // SAFETY: `words` holds `count` elements of `stride` bytes, the stride is one that the decoder takes, and the
        // decoder stays within `encoded` whatever that holds.
        let status = unsafe {
            let destination = words.as_mut_ptr().cast();
            meshopt::ffi::meshopt_decodeVertexBuffer(destination, count, stride, encoded.as_ptr(), encoded.len())
        };
        if status != 0 {
            return Err(damaged());
        }
        match (self.filter, stride) {
            (Filter::None, _) => {}
            (Filter::Octahedral, 4) => meshopt::decode_filter_oct::<i8>(cast_slice_mut(&mut words)),
            (Filter::Octahedral, 8) => meshopt::decode_filter_oct::<i16>(cast_slice_mut(&mut words)),
            (Filter::Quaternion, 8) => meshopt::decode_filter_quat(cast_slice_mut(&mut words)),
            (Filter::Exponential, _) => meshopt::decode_filter_exp::<1>(cast_slice_mut(&mut words)),
            (Filter::Color, 4) => meshopt::decode_filter_color::<u8>(cast_slice_mut(&mut words)),
            (Filter::Color, 8) => meshopt::decode_filter_color::<u16>(cast_slice_mut(&mut words)),
            _ => return Err(self.invalid_layout()),
        }
        Ok(Bytes::copy_from_slice(cast_slice(&words)))
    }

    fn invalid_layout(&self) -> String {
        format!("this kind of meshopt data cannot have {} elements of {} bytes", self.count.0, self.byte_stride.0)
    }
}

fn damaged() -> String {
    "the meshopt data is damaged".into()
}
