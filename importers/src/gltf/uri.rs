//! Where a buffer's or image's URI leads.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use bytes::Bytes;
use percent_encoding::percent_decode_str;

use super::Result;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub enum Resource {
    Embedded(Bytes),
    File(PathBuf),
}

/// Relative paths start at `folder`. Nothing is ever fetched from a network.
pub fn resolve(uri: &str, folder: &Path) -> Result<Resource> {
    if uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:")) {
        let (media_type, data) = uri.split_once(',').ok_or("its data URI has no comma")?;
        let data: std::borrow::Cow<'_, [u8]> = percent_decode_str(data).into();
        if !media_type.to_ascii_lowercase().ends_with(";base64") {
            return Ok(Resource::Embedded(data.into_owned().into()));
        }
        let bytes = BASE64.decode(data).map_err(|error| format!("its data URI is not base64: {error}"))?;
        return Ok(Resource::Embedded(bytes.into()));
    }
    let path = percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/");
    if uri.contains("://") || path.starts_with("//") {
        return Err(format!("URLs are not fetched (save the file beside the scene and give its relative path): {uri}"));
    }
    Ok(Resource::File(folder.join(path)))
}
