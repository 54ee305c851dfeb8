//! How much memory compressed data may take. It can claim any size, so this is tied to what is really stored.

const FREE_MIB: usize = 256;
const FACTOR: usize = 64;

pub fn most_bytes(stored_bytes: usize) -> usize {
    stored_bytes.saturating_mul(FACTOR).saturating_add(FREE_MIB << 20).min(usize::MAX / 2)
}

pub fn refusal(what: &str) -> String {
    format!("{what} is over the limit of {FREE_MIB} MiB plus {FACTOR} times the stored size")
}
