//! Recorded sound.

use crate::{Asset, AssetError};

/// Decoded sound: values from -1 to 1, with the channels interleaved.
#[derive(Clone, Debug, PartialEq)]
pub struct Samples {
    rate: u32,
    channels: u32,
    values: Vec<f32>,
}

impl Samples {
    /// Fails unless there is a rate, and the same number of values, at least one, for each channel.
    pub fn new(rate: u32, channels: u32, values: Vec<f32>) -> Result<Self, AssetError> {
        if rate == 0 || values.is_empty() || !values.len().is_multiple_of(channels as usize) {
            let count = values.len();
            return Err(AssetError::new(format!(
                "{count} samples are not a sound of {channels} channels at {rate} Hz"
            )));
        }
        Ok(Self { rate, channels, values })
    }

    /// Values per second in each channel.
    pub fn rate(&self) -> u32 {
        self.rate
    }

    /// How many channels there are.
    pub fn channels(&self) -> u32 {
        self.channels
    }

    /// The values.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// The values, without a copy.
    pub fn into_values(self) -> Vec<f32> {
        self.values
    }
}

/// A sound that is decoded only when it has to be sent.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AudioClip {
    /// Its name or file name in the source. May be empty.
    pub name: String,
    /// About how many values it has in all channels together, or zero if that is unknown.
    pub value_count: u64,
    /// The lazy samples.
    pub data: Asset<Samples>,
}

impl AudioClip {
    /// A clip whose samples come from `data`.
    pub fn new(name: impl Into<String>, value_count: u64, data: Asset<Samples>) -> Self {
        Self { name: name.into(), value_count, data }
    }

    /// A clip that is missing or broken.
    pub fn unavailable(name: impl Into<String>, error: AssetError) -> Self {
        Self::new(name, 0, Asset::unavailable(error))
    }
}
