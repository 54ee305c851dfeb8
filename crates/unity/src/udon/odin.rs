//! An UdonBehaviour's public variables, which are saved in Odin's binary format as base64.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use smol_str::SmolStr;

use crate::format::Value;
use crate::limits::{FIELD_NESTING, UDON_VARIABLES};

const CUT_SHORT: &str = "they are cut short";
const END_OF_NODE: u8 = 0x05;
const ARRAY: u8 = 0x06;
const END_OF_ARRAY: u8 = 0x07;
const PACKED_ARRAY: u8 = 0x08;

/// The variables by name, shaped as a script's fields would be. `objects` are the references that they point into.
pub(crate) fn variables(encoded: &str, objects: &[Value]) -> Result<Value, String> {
    UDON_VARIABLES.check("it", encoded.len())?;
    let bytes = STANDARD.decode(encoded).map_err(|_| "they are not base64")?;
    let mut reader = Reader { bytes: &bytes, objects, types: HashMap::new() };
    let table = if bytes.is_empty() { Value::Null } else { reader.entry(0, "")?.1 };
    let named = table["Variables"].items().iter().map(|variable| (variable["SymbolName"].text(), &variable["Value"]));
    let own = named.filter(|(name, _)| !name.is_empty() && !name.starts_with("___"));
    Ok(Value::map(own.map(|(name, value)| (name, value.clone()))))
}

struct Reader<'a> {
    bytes: &'a [u8],
    objects: &'a [Value],
    types: HashMap<i32, SmolStr>,
}

type Entry = (Option<SmolStr>, Value);

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8], String> {
        Ok(self.bytes.split_off(..count).ok_or(CUT_SHORT)?)
    }

    fn fixed<const N: usize>(&mut self) -> Result<[u8; N], String> {
        Ok(*self.take(N)?.first_chunk().ok_or(CUT_SHORT)?)
    }

    fn int(&mut self) -> Result<i32, String> {
        self.fixed().map(i32::from_le_bytes)
    }

    fn length(&mut self) -> Result<usize, String> {
        Ok(self.int()?.try_into().map_err(|_| CUT_SHORT)?)
    }

    fn text(&mut self) -> Result<SmolStr, String> {
        let ([is_wide], length) = (self.fixed()?, self.length()?);
        if is_wide == 0 {
            return Ok(self.take(length)?.iter().copied().map(char::from).collect());
        }
        let units = self.take(length.saturating_mul(2))?.as_chunks().0.iter().copied().map(u16::from_le_bytes);
        Ok(char::decode_utf16(units).map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER)).collect())
    }

    /// Without its assembly.
    fn type_name(&mut self) -> Result<SmolStr, String> {
        match self.fixed()? {
            [0x2F] => {
                let (id, name) = (self.int()?, self.text()?);
                Ok(self.types.entry(id).or_insert(name.split(',').next().unwrap_or_default().into()).clone())
            }
            [0x30] => self.int().map(|id| self.types.get(&id).cloned().unwrap_or_default()),
            _ => Ok(SmolStr::default()),
        }
    }

    /// An odd tag is followed by a name, and the next one is the same without. `within` is the type around it.
    fn entry(&mut self, depth: usize, within: &str) -> Result<Entry, String> {
        FIELD_NESTING.check("it", depth)?;
        let [tag] = self.fixed()?;
        let name = if tag % 2 == 1 { Some(self.text()?) } else { None };
        let value = match tag.saturating_add(tag % 2) {
            PACKED_ARRAY => self.packed(within)?,
            kind @ (0x02 | 0x04) => {
                let type_name = self.type_name()?;
                self.take(if kind == 0x02 { 4 } else { 0 })?;
                shaped(&type_name, self.entries(depth, &type_name)?)
            }
            0x0C => self.length().map(|index| self.objects.get(index).cloned().unwrap_or_default())?,
            0x10 => Value::Int(self.fixed().map(i8::from_le_bytes)?.into()),
            0x12 | 0x2C => Value::Int(self.fixed().map(u8::from_le_bytes)?.into()),
            0x14 => Value::Int(self.fixed().map(i16::from_le_bytes)?.into()),
            0x16 | 0x26 => Value::Int(self.fixed().map(u16::from_le_bytes)?.into()),
            0x18 => Value::Int(self.int()?.into()),
            0x1A => Value::Int(self.fixed().map(u32::from_le_bytes)?.into()),
            0x1C | 0x1E => Value::Int(self.fixed().map(i64::from_le_bytes)?),
            0x20 => Value::Float(self.fixed().map(f32::from_le_bytes)?),
            0x22 => Value::Float(self.fixed().map(f64::from_le_bytes)? as f32),
            0x28 => Value::Text(self.text()?),
            // A second use of an earlier value, and null.
            0x0A => self.int().map(|_| Value::Null)?,
            0x2E => Value::Null,
            _ => return Err(format!("they have an entry of the unknown kind {tag}")),
        };
        Ok((name, value))
    }

    /// Up to the end of a node. An array's elements count as the node's.
    fn entries(&mut self, depth: usize, within: &str) -> Result<Vec<Entry>, String> {
        let mut entries = Vec::new();
        loop {
            match *self.bytes.first().ok_or(CUT_SHORT)? {
                END_OF_NODE => return self.take(1).map(|_| entries),
                END_OF_ARRAY => drop(self.take(1)?),
                ARRAY => drop(self.take(9)?),
                _ => entries.push(self.entry(depth + 1, within)?),
            }
        }
    }

    fn packed(&mut self, within: &str) -> Result<Value, String> {
        let (count, size) = (self.length()?, self.length()?);
        let number = |bytes: &[u8]| match (within, bytes.first_chunk::<4>().filter(|_| size == 4)) {
            ("System.Single[]", Some(four)) => Value::Float(f32::from_le_bytes(*four)),
            (_, Some(four)) => Value::Int(i32::from_le_bytes(*four).into()),
            _ => Value::Int(bytes.iter().take(8).rfold(0, |sum, byte| sum << 8 | i64::from(*byte))),
        };
        Ok(Value::List(self.take(count.saturating_mul(size))?.chunks(size.max(1)).map(number).collect()))
    }
}

fn shaped(type_name: &str, mut entries: Vec<Entry>) -> Value {
    // Each member of some classes follows the name of its type.
    entries.retain(|(name, _)| name.as_deref() != Some("type"));
    let axes: &[&str] = match type_name.strip_prefix("UnityEngine.") {
        Some("Vector2" | "Vector3" | "Vector4" | "Quaternion") => &["x", "y", "z", "w"],
        Some("Color") => &["r", "g", "b", "a"],
        _ => &[],
    };
    match &entries[..] {
        _ if !axes.is_empty() => Value::map(axes.iter().copied().zip(entries.into_iter().map(|(_, value)| value))),
        [(None, packed @ Value::List(_))] if type_name.starts_with("System.") && !type_name.ends_with("[][]") => {
            packed.clone()
        }
        [(Some(_), _), ..] => {
            Value::Map(entries.into_iter().map(|(name, value)| (name.unwrap_or_default(), value)).collect())
        }
        _ => Value::List(entries.into_iter().map(|(_, value)| value).collect()),
    }
}
