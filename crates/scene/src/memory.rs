//! Buffers so large that the system may refuse them, which must cost one asset and not the program.

use std::cell::RefCell;
use std::hint::black_box;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bytemuck::Zeroable;

use crate::AssetError;

/// What a larger buffer must leave for all the allocations that cannot fail.
const HEADROOM_BYTES: usize = 32 << 20;

/// Buffers over this are made by one [`taking_turns`] at a time.
const HUGE_BYTES: usize = 128 << 20;

static TURN: Mutex<()> = Mutex::new(());

enum Turn {
    NotTaking,
    NotNeededYet,
    Held { _guard: MutexGuard<'static, ()> },
}

thread_local! {
    static OWN_TURN: RefCell<Turn> = const { RefCell::new(Turn::NotTaking) };
}

/// Runs `work`, which from its first huge buffer to its end keeps other such work from making one.
///
/// An asset's size does not tell what loading it takes: a small texture may be reduced from the largest.
pub fn taking_turns<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(Turn);
    impl Drop for Restore {
        fn drop(&mut self) {
            OWN_TURN.with_borrow_mut(|own| std::mem::swap(own, &mut self.0));
        }
    }
    let is_outermost = OWN_TURN.with_borrow(|own| matches!(own, Turn::NotTaking));
    let _restore = is_outermost.then(|| Restore(OWN_TURN.replace(Turn::NotNeededYet)));
    work()
}

/// `count` zeros.
pub fn zeroed<T: Zeroable>(count: usize) -> Result<Vec<T>, AssetError> {
    allocate(count, |count| bytemuck::allocation::try_zeroed_vec(count).ok())
}

/// An empty list with room for `count`.
pub fn reserved<T>(count: usize) -> Result<Vec<T>, AssetError> {
    allocate(count, try_reserved)
}

/// Fails unless that much can be had now. For use just before code that allocates it, and would abort.
pub fn check(bytes: usize) -> Result<(), AssetError> {
    black_box(reserved::<u8>(bytes)).map(drop)
}

/// What is said of an asset whose memory was refused.
pub fn refusal() -> AssetError {
    AssetError::new("there is not enough memory for it (save it at a smaller size)")
}

fn try_reserved<T>(count: usize) -> Option<Vec<T>> {
    let mut list = Vec::new();
    list.try_reserve_exact(count).ok().map(|()| list)
}

fn allocate<T>(count: usize, make: fn(usize) -> Option<Vec<T>>) -> Result<Vec<T>, AssetError> {
    let bytes = count.saturating_mul(size_of::<T>());
    OWN_TURN.with_borrow_mut(|own| {
        if bytes > HUGE_BYTES && matches!(own, Turn::NotNeededYet) {
            *own = Turn::Held { _guard: TURN.lock().unwrap_or_else(PoisonError::into_inner) };
        }
    });
    let has_headroom = || bytes <= HEADROOM_BYTES || black_box(try_reserved::<u8>(HEADROOM_BYTES)).is_some();
    make(count).filter(|_| has_headroom()).ok_or_else(refusal)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_turn_lasts_from_a_huge_buffer_to_the_end_of_the_work() {
        let is_taken = || TURN.try_lock().is_err();
        taking_turns(|| {
            check(HUGE_BYTES).unwrap();
            assert!(!is_taken());
            taking_turns(|| check(HUGE_BYTES + 1)).unwrap();
            check(HUGE_BYTES + 1).unwrap();
            assert!(is_taken());
        });
        check(HUGE_BYTES + 1).unwrap();
        assert!(!is_taken());
    }

    #[test]
    fn more_than_there_is_gives_an_error() {
        assert_eq!(zeroed::<f32>(usize::MAX / 16), Err(refusal()));
    }
}
