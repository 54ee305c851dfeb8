//! Lazy audio clips from files or embedded bytes: WAV, OGG Vorbis, FLAC, MP3 and AIFF.
//!
//! Only the header is read here. A clip that is missing or broken is [`AudioClip::unavailable`].

use std::io::{Cursor, ErrorKind};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use bytes::Bytes;
use resobridge_scene::limits::SAMPLES;
use resobridge_scene::{Asset, AssetError, AssetSource, AudioClip, ContentId, Files, Samples, SourceFile, memory};
use symphonia::core::codecs::audio::AudioDecoder;
use symphonia::core::errors::Error;
use symphonia::core::formats::well_known::{FORMAT_ID_FLAC, FORMAT_ID_MP3, FORMAT_ID_OGG, FORMAT_ID_WAVE};
use symphonia::core::formats::{FormatId, FormatReader, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream};
use symphonia::core::packet::Packet;

const UNKNOWN_FORMAT: &str = "it is not WAV, OGG Vorbis, FLAC, MP3 or AIFF (save it as one of these)";

/// The clip in the file at `path`, named after the file.
pub fn from_file(path: &Path, files: &Files) -> AudioClip {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    match files.open(path) {
        Ok(file) => clip(&name, Stored::File(file)),
        Err(error) => AudioClip::unavailable(name, error),
    }
}

/// The clip whose file is `bytes`.
pub fn from_bytes(name: &str, bytes: Bytes) -> AudioClip {
    clip(name, Stored::Embedded { name: name.into(), bytes })
}

fn clip(name: &str, stored: Stored) -> AudioClip {
    match stored.read(|stream| Ok(stream.claimed_samples())) {
        Ok(count) => AudioClip::new(name, count, Asset::new(stored)),
        Err(error) => AudioClip::unavailable(name, error),
    }
}

enum Stored {
    File(SourceFile),
    Embedded { name: String, bytes: Bytes },
}

impl Stored {
    fn read<T>(&self, work: impl FnOnce(Stream) -> Result<T, String>) -> Result<T, AssetError> {
        let open = || -> Result<Box<dyn MediaSource>, String> {
            Ok(match self {
                Self::File(file) => Box::new(file.reader().map_err(|error| error.to_string())?.into_inner()),
                Self::Embedded { bytes, .. } => Box::new(Cursor::new(bytes.clone())),
            })
        };
        let attempt = || {
            let (start, name) = match self {
                Self::File(file) => (file.start().map_err(|error| error.to_string())?.into(), file.real_path()),
                Self::Embedded { name, bytes } => (bytes.clone(), name.into()),
            };
            check_start(&start, &name)?;
            work(Stream::open(open()?)?)
        };
        // The decoders assert on some impossible headers.
        let result = catch_unwind(AssertUnwindSafe(attempt)).unwrap_or_else(|_| Err("it is damaged".into()));
        match self {
            Self::File(file) => file.check_unchanged().and(result.map_err(|cause| {
                AssetError::new(format!("cannot read the sound: {cause}: {}", file.path().display()))
            })),
            Self::Embedded { name, .. } => {
                result.map_err(|cause| AssetError::new(format!("cannot read the embedded sound {name:?}: {cause}")))
            }
        }
    }
}

impl AssetSource<Samples> for Stored {
    fn content_id(&self) -> Result<ContentId, AssetError> {
        match self {
            Self::File(file) => file.content_id(),
            Self::Embedded { bytes, .. } => Ok(ContentId::of(bytes)),
        }
    }

    fn load(&self) -> Result<Samples, AssetError> {
        self.read(Stream::decode)
    }

    fn file(&self) -> Option<&SourceFile> {
        let Self::File(file) = self else { return None };
        let named = match file.path().extension()?.to_ascii_lowercase().to_str()? {
            "wav" => FORMAT_ID_WAVE,
            "ogg" => FORMAT_ID_OGG,
            "flac" => FORMAT_ID_FLAC,
            _ => return None,
        };
        let is_whole =
            self.read(|mut stream| Ok(stream.format() == named && stream.each_packet(|_, _| Ok(())).is_ok()));
        is_whole.ok()?.then_some(file)
    }
}

struct Stream {
    reader: Box<dyn FormatReader>,
    decoder: Box<dyn AudioDecoder>,
    track: u32,
    rate: u32,
    channels: u32,
    claimed_frames: u64,
}

impl Stream {
    fn open(source: Box<dyn MediaSource>) -> Result<Self, String> {
        let source = MediaSourceStream::new(source, Default::default());
        let reader = symphonia::default::get_probe()
            .probe(&Default::default(), source, Default::default(), Default::default())
            .map_err(explain)?;
        let track = reader.default_track(TrackType::Audio).ok_or("it holds no sound")?;
        let parameters = track.codec_params.as_ref().and_then(|codec| codec.audio()).ok_or("it holds no sound")?;
        let channels = parameters.channels.as_ref().map_or(0, |channels| channels.count()) as u32;
        if ![1, 2, 6].contains(&channels) {
            return Err(format!("it has {channels} channels (save it as mono, stereo or 5.1)"));
        }
        let rate = parameters.sample_rate.ok_or("it has no sample rate")?;
        let decoder =
            symphonia::default::get_codecs().make_audio_decoder(parameters, &Default::default()).map_err(explain)?;
        Ok(Self { track: track.id, claimed_frames: track.num_frames.unwrap_or(0), reader, decoder, rate, channels })
    }

    fn format(&self) -> FormatId {
        self.reader.format_info().format
    }

    fn claimed_samples(&self) -> u64 {
        self.claimed_frames.saturating_mul(self.channels.into())
    }

    /// Fails if there is less sound than the header promises.
    fn each_packet(
        &mut self,
        mut take: impl FnMut(&mut dyn AudioDecoder, &Packet) -> Result<(), String>,
    ) -> Result<(), String> {
        // An MP3 without a header of its own has only an estimate, and may end anywhere.
        let is_exact = self.format() != FORMAT_ID_MP3;
        let mut frames = 0_u64;
        loop {
            match self.reader.next_packet() {
                Ok(Some(packet)) if packet.track_id == self.track => {
                    frames = frames.saturating_add(packet.dur.get());
                    take(self.decoder.as_mut(), &packet)?;
                }
                Ok(Some(_)) => {}
                Ok(None) if is_exact && frames < self.claimed_frames => return Err("it is cut short".into()),
                Ok(None) => return Ok(()),
                Err(Error::IoError(error)) if !is_exact && error.kind() == ErrorKind::UnexpectedEof => return Ok(()),
                Err(error) => return Err(explain(error)),
            }
        }
    }

    fn decode(mut self) -> Result<Samples, String> {
        let (rate, channels) = (self.rate, self.channels);
        SAMPLES.check("it", self.claimed_samples()).map_err(too_long)?;
        let mut values = memory::reserved(self.claimed_samples() as usize).map_err(|error| error.to_string())?;
        let mut block = Vec::<f32>::new();
        self.each_packet(|decoder, packet| {
            let decoded = decoder.decode(packet).map_err(explain)?;
            if (decoded.spec().rate(), decoded.num_planes()) != (rate, channels as usize) {
                return Err("its sample rate or channels change part of the way through".into());
            }
            decoded.copy_to_vec_interleaved(&mut block);
            SAMPLES.check("it", values.len() + block.len()).map_err(|_| too_long(SAMPLES.refusal("it")))?;
            values.try_reserve(block.len()).map_err(|_| memory::refusal().to_string())?;
            values.extend(block.iter().map(|value| if value.is_nan() { 0.0 } else { value.clamp(-1.0, 1.0) }));
            Ok(())
        })?;
        Samples::new(rate, channels, values).map_err(|error| error.to_string())
    }
}

/// The decoders would search any file for something that looks like sound. Only an MP3 may start with something else.
fn check_start(start: &[u8], name: &Path) -> Result<(), String> {
    crate::lfs::refuse_stub(start)?;
    let has_signature = ["RIFF", "OggS", "fLaC", "FORM", "ID3"].iter().any(|known| start.starts_with(known.as_bytes()));
    match start {
        [] => Err("the file is empty".into()),
        [0xFF, 0xE0..=0xFD, ..] => Ok(()),
        _ if has_signature || name.extension().is_some_and(|end| end.eq_ignore_ascii_case("mp3")) => Ok(()),
        _ => Err(UNKNOWN_FORMAT.into()),
    }
}

fn too_long(refusal: String) -> String {
    format!("{refusal} (shorten it, or make it mono)")
}

fn explain(error: Error) -> String {
    match error {
        Error::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => "it is cut short".into(),
        Error::Unsupported(_) => UNKNOWN_FORMAT.into(),
        Error::ResetRequired => "it is several recordings joined together (save it again as one)".into(),
        other => format!("it is damaged ({other})"),
    }
}
