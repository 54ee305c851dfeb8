//! Whether the engine sees our disk. An address says little: a tunnel, a container or Proton looks local too.

use std::io::{Cursor, Write};

use image::{ImageFormat, RgbImage};
use resobridge_link::{Bytes, Client, Error, Import};

/// Enough that no other computer has a file of that name.
const RANDOM_LETTERS: usize = 22;

/// Has the engine open a new image of one pixel in the temporary folder, whose path tells nothing about any scene.
pub(super) async fn is_shared(client: &Client) -> Result<bool, Error> {
    let Some(proof) = write_proof() else { return Ok(false) };
    let Some(file_path) = proof.to_str().map(str::to_owned) else { return Ok(false) };
    let step = "checking whether the engine can open our files";
    match client.import(step, Import::Texture2DFile { file_path }, Bytes::new()).await {
        Ok(_) => Ok(true),
        Err(error) if error.refusal().is_some() => Ok(false),
        Err(error) => Err(error),
    }
}

fn write_proof() -> Option<tempfile::TempPath> {
    let mut png = Cursor::new(Vec::new());
    RgbImage::new(1, 1).write_to(&mut png, ImageFormat::Png).ok()?;
    let mut builder = tempfile::Builder::new();
    let mut file = builder.prefix("resobridge-proof-").rand_bytes(RANDOM_LETTERS).suffix(".png").tempfile().ok()?;
    file.write_all(png.get_ref()).ok()?;
    Some(file.into_temp_path())
}
