//! What an image's pixels say about its meaning, where a format leaves that open.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use resobridge_scene::{ContentId, Image};

/// How far JPEG takes a grey pixel's channels apart.
const GREY_TOLERANCE: u8 = 8;

#[derive(Clone, Copy)]
pub(crate) struct Survey {
    pub is_grey: bool,
    pub has_transparency: bool,
}

/// So that a watch decodes each image once, and not at every save.
static KNOWN: Mutex<BTreeMap<ContentId, Survey>> = Mutex::new(BTreeMap::new());

/// `None` if the image cannot be read.
pub(crate) fn of(image: &Image) -> Option<Survey> {
    let (content, known) = (image.data.content_id().ok()?, || KNOWN.lock().unwrap_or_else(PoisonError::into_inner));
    if let Some(survey) = known().get(&content) {
        return Some(*survey);
    }
    let decoded = image.data.load().ok()?;
    let pixels = decoded.rgba().as_chunks::<4>().0;
    let survey = Survey {
        is_grey: pixels
            .iter()
            .all(|[red, green, blue, _]| red.abs_diff(*green).max(red.abs_diff(*blue)) <= GREY_TOLERANCE),
        has_transparency: pixels.iter().any(|[.., alpha]| *alpha < u8::MAX),
    };
    known().insert(content, survey);
    Some(survey)
}
