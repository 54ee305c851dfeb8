//! Making things go wrong on purpose.

use crate::quirks::Quirks;
use crate::world::Gaps;
use crate::{Entry, Error, Sandbox};

type Filter = Box<dyn FnMut(&Entry) -> bool + Send>;

#[derive(Default)]
pub(crate) struct Faults {
    pub cut_before: Countdown,
    pub cut_after: Countdown,
    pub write: Countdown,
    pub import: Countdown,
    pub filters: Vec<Filter>,
    pub quirks: Quirks,
    pub is_silent: bool,
    pub cuts_after_failure: bool,
}

/// How many events are left up to the one that fails; 0 when none will.
#[derive(Default)]
pub(crate) struct Countdown(u64);

impl Countdown {
    /// Counts an event, and tells whether it is the one.
    pub fn strikes(&mut self) -> bool {
        let strikes = self.0 == 1;
        self.0 = self.0.saturating_sub(1);
        strikes
    }
}

/// Faults. Each `nth` counts from now, over all connections, and the next is 1. A failure caused here is no violation.
#[doc(hidden)]
impl Sandbox {
    /// Applies the nth message, then cuts its connection without a reply.
    pub fn cut_after_message(&self, nth: u64) {
        self.shared.lock().faults.cut_after = Countdown(nth);
    }

    /// Applies the next message in which something fails, then cuts its connection without a reply.
    pub fn cut_after_next_failure(&self) {
        self.shared.lock().faults.cuts_after_failure = true;
    }

    /// Cuts the connection that brings the nth message, without applying it.
    pub fn cut_before_message(&self, nth: u64) {
        self.shared.lock().faults.cut_before = Countdown(nth);
    }

    /// Fails the nth add, update or removal. Its IDs are spent, and the rest of its batch runs.
    pub fn fail_write(&self, nth: u64) {
        self.shared.lock().faults.write = Countdown(nth);
    }

    /// Fails the nth import.
    pub fn fail_import(&self, nth: u64) {
        self.shared.lock().faults.import = Countdown(nth);
    }

    /// Fails every write or method call that `filter` picks. The filter must not use the sandbox.
    pub fn fail_writes_where(&self, filter: impl FnMut(&Entry) -> bool + Send + 'static) {
        self.shared.lock().faults.filters.push(Box::new(filter));
    }

    /// Fails every write to, and call on, components with this short type name.
    pub fn fail_writes_of_type(&self, type_name: &str) {
        let type_name = Some(type_name.to_owned());
        self.fail_writes_where(move |entry| entry.component == type_name);
    }

    /// Goes on accepting connections and messages, but neither applies nor answers them.
    pub fn stop_answering(&self) {
        self.shared.lock().faults.is_silent = true;
    }

    /// Applies and counts imports, but keeps back their replies until [`release_imports`](Self::release_imports).
    pub fn hold_imports(&self) {
        self.shared.holds_imports.send_replace(true);
    }

    /// Answers the imports that were held, and holds no more.
    pub fn release_imports(&self) {
        self.shared.holds_imports.send_replace(false);
    }

    /// Pretends that the engine has no such type, given by its short or full name: reflection and adds fail.
    pub fn lack_type(&self, type_name: &str) -> Result<(), Error> {
        self.shared.lock().world.gaps.add_type(type_name)
    }

    /// Pretends that the class that declares this member has none: reflection and reads leave it out, and to send it
    /// is a violation.
    pub fn lack_member(&self, type_name: &str, member: &str) -> Result<(), Error> {
        self.shared.lock().world.gaps.add_member(type_name, member)
    }

    /// Whether a fault for some nth event has yet to strike.
    pub fn has_pending_fault(&self) -> bool {
        let faults = &self.shared.lock().faults;
        [&faults.cut_before, &faults.cut_after, &faults.write, &faults.import].iter().any(|left| left.0 > 0)
    }

    /// Ends all of these faults.
    pub fn clear_faults(&self) {
        let mut engine = self.shared.lock();
        (engine.faults, engine.world.gaps) = (Faults::default(), Gaps::default());
        self.release_imports();
    }
}
