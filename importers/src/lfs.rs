//! The small text files that Git leaves in place of large ones.

/// Fails, with the cause and the remedy, if a file that starts with these bytes is a Git LFS pointer.
pub(crate) fn refuse_stub(start: &[u8]) -> Result<(), String> {
    if start.starts_with(b"version https://git-lfs") {
        return Err("the file is a Git LFS stub, not the real data (run `git lfs pull`)".into());
    }
    Ok(())
}
