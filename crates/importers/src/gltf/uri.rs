//! Where a buffer's or image's URI leads.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use bytes::Bytes;
use percent_encoding::percent_decode_str;
use resobridge_scene::Files;

use super::Result;
use crate::search;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub enum Resource {
    Embedded(Bytes),
    File(PathBuf),
}

/// Relative paths start beside the file at `scene`. Nothing is ever fetched from a network.
pub fn resolve(uri: &str, scene: &Path, files: &Files) -> Result<Resource> {
    if uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:")) {
        let (media_type, data) = uri.split_once(',').ok_or("its data URI has no comma")?;
        let data: std::borrow::Cow<'_, [u8]> = percent_decode_str(data).into();
        if !media_type.to_ascii_lowercase().ends_with(";base64") {
            return Ok(Resource::Embedded(data.into_owned().into()));
        }
        let bytes = BASE64.decode(data).map_err(|error| format!("its data URI is not base64: {error}"))?;
        return Ok(Resource::Embedded(bytes.into()));
    }
    let local = uri.get(..8).filter(|start| start.eq_ignore_ascii_case("file:///")).map_or(uri, |_| &uri[7..]);
    let (written, folder) = (local.replace('\\', "/"), scene.parent().unwrap_or(Path::new("")));
    let path = percent_decode_str(&written).decode_utf8_lossy().replace('\\', "/");
    if local.contains("://") || path.starts_with("//") {
        return Err(format!("URLs are not fetched (save the file beside the scene and give its relative path): {uri}"));
    }
    if !search::is_relative(&path) {
        let (Ok(found) | Err(found)) = search::find(&[&path], &[folder.into()], &[], files);
        return Ok(Resource::File(found));
    }
    // Some exporters write a name with a percent sign as it is.
    let found = search::below(folder, &path, files).or_else(|| search::below(folder, &written, files));
    Ok(Resource::File(found.unwrap_or_else(|| folder.join(path))))
}
