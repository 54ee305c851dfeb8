//! A glTF file's node channels, evaluated from the specification without the importer.

use std::fs;
use std::path::Path;

use base64::Engine;
use glam::DVec4;
use serde_json::Value;

pub struct Gltf {
    pub json: Value,
    buffer: Vec<u8>,
}

fn index(value: &Value) -> usize {
    value.as_u64().unwrap_or(0) as usize
}

impl Gltf {
    pub fn read(path: &Path) -> Self {
        let bytes = fs::read(path).unwrap();
        if bytes.starts_with(b"glTF") {
            let (text, rest) = bytes[20..].split_at(u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize);
            return Self { json: serde_json::from_slice(text).unwrap(), buffer: rest[8..].to_vec() };
        }
        let json: Value = serde_json::from_slice(&bytes).unwrap();
        let uri = json["buffers"][0]["uri"].as_str().unwrap();
        let buffer = match uri.split_once(";base64,") {
            Some((_, data)) => base64::engine::general_purpose::STANDARD.decode(data).unwrap(),
            None => fs::read(path.with_file_name(uri)).unwrap(),
        };
        Self { json, buffer }
    }

    pub fn list(&self, name: &str) -> &[Value] {
        self.json[name].as_array().unwrap()
    }

    fn floats(&self, accessor: &Value) -> Vec<f64> {
        let accessor = &self.json["accessors"][index(accessor)];
        assert_eq!(accessor["componentType"], 5126);
        let width = accessor["type"].as_str().unwrap().strip_prefix("VEC").map_or(1, |width| width.parse().unwrap());
        let view = &self.json["bufferViews"][index(&accessor["bufferView"])];
        let bytes = &self.buffer[index(&view["byteOffset"]) + index(&accessor["byteOffset"])..];
        let numbers = bytes.as_chunks().0.iter().take(index(&accessor["count"]) * width);
        numbers.map(|number| f32::from_le_bytes(*number).into()).collect()
    }

    pub fn duration(&self, clip: &Value) -> f64 {
        let samplers = clip["samplers"].as_array().unwrap();
        samplers.iter().flat_map(|sampler| self.floats(&sampler["input"])).fold(0.0, f64::max)
    }

    /// A node's `translation`, `rotation`, `scale` or `weights`, if the clip has such a channel.
    pub fn channel(&self, clip: &Value, node: usize, path: &str) -> Option<Channel> {
        let mut channels = clip["channels"].as_array().unwrap().iter();
        let channel =
            channels.find(|channel| channel["target"]["node"] == node && channel["target"]["path"] == path)?;
        let sampler = &clip["samplers"][index(&channel["sampler"])];
        Some(Channel {
            times: self.floats(&sampler["input"]),
            numbers: self.floats(&sampler["output"]),
            is_cubic: sampler["interpolation"] == "CUBICSPLINE",
            is_stepped: sampler["interpolation"] == "STEP",
            is_rotation: path == "rotation",
        })
    }

    pub fn animated(&self, clip: &Value, node: usize, path: &str, time: f64) -> Option<Vec<f64>> {
        Some(self.channel(clip, node, path)?.at(time))
    }
}

pub struct Channel {
    pub times: Vec<f64>,
    numbers: Vec<f64>,
    is_cubic: bool,
    is_stepped: bool,
    is_rotation: bool,
}

impl Channel {
    /// In glTF's axes.
    pub fn at(&self, time: f64) -> Vec<f64> {
        let &Self { ref times, ref numbers, is_cubic, is_stepped, is_rotation } = self;
        let width = numbers.len() / times.len() / if is_cubic { 3 } else { 1 };
        let row = |row: usize| &numbers[row * width..][..width];
        let value = |key: usize| row(if is_cubic { 3 * key + 1 } else { key });
        let k = times.partition_point(|&key_time| key_time <= time).saturating_sub(1);
        if time < times[0] || k + 1 == times.len() || is_stepped {
            return value(k).to_vec();
        }
        let span = times[k + 1] - times[k];
        let t = (time - times[k]) / span;
        if is_rotation && !is_cubic {
            return slerp(DVec4::from_slice(value(k)), DVec4::from_slice(value(k + 1)), t).to_array().into();
        }
        let (t2, t3) = (t * t, t * t * t);
        let number = |i: usize| match is_cubic {
            false => (1.0 - t) * value(k)[i] + t * value(k + 1)[i],
            true => {
                (2.0 * t3 - 3.0 * t2 + 1.0) * value(k)[i]
                    + span * (t3 - 2.0 * t2 + t) * row(3 * k + 2)[i]
                    + (-2.0 * t3 + 3.0 * t2) * value(k + 1)[i]
                    + span * (t3 - t2) * row(3 * k + 3)[i]
            }
        };
        (0..width).map(number).collect()
    }
}

/// As the glTF specification gives it.
pub fn slerp(from: DVec4, to: DVec4, share: f64) -> DVec4 {
    let (from, to) = (from.normalize(), to.normalize());
    let (angle, sign) = (from.dot(to).abs().min(1.0).acos(), from.dot(to).signum());
    if angle < 1e-6 {
        return from;
    }
    (from * (angle * (1.0 - share)).sin() + sign * to * (angle * share).sin()) / angle.sin()
}
