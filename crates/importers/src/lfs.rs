//! The small text files that Git leaves in place of large ones.

/// Whether a file that starts with these bytes is a Git LFS pointer.
pub fn is_stub(start: &[u8]) -> bool {
    start.starts_with(b"version https://git-lfs")
}

/// Fails, with the cause and the remedy, if a file that starts with these bytes is a Git LFS pointer.
pub(crate) fn refuse_stub(start: &[u8]) -> Result<(), String> {
    if is_stub(start) {
        return Err("the file is a Git LFS stub, not the real data (run `git lfs pull`)".into());
    }
    Ok(())
}
