//! Tells the user what a bridge is doing: a bar on a terminal, and plain lines for what matters later too.

use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use resobridge_bridge::Event;

use super::output::{Reporting, RunningReport, say};
use super::preview::Preview;

pub struct Progress {
    report: RunningReport,
    is_watching: bool,
    /// A command may connect several times, which is no news.
    is_connected: bool,
    is_disconnected: bool,
    bar: Option<ProgressBar>,
    pub(super) previewed: Option<Arc<Preview>>,
}

impl Progress {
    pub fn new(reporting: Reporting, is_watching: bool) -> Self {
        Self {
            report: RunningReport::new(reporting),
            is_watching,
            is_connected: false,
            is_disconnected: false,
            bar: None,
            previewed: None,
        }
    }

    /// Has this world's page tell the same.
    pub fn with_preview(mut self, world: Option<Arc<Preview>>) -> Self {
        self.previewed = world;
        self
    }

    pub fn show(&mut self, event: Event<'_>) {
        self.previewed.iter().for_each(|preview| preview.show_event(&event));
        if let Event::Uploading { done, total, .. } = event {
            let bar = self.bar.get_or_insert_with(|| new_bar("assets {wide_bar} {pos}/{len} {elapsed}"));
            bar.set_length(total as u64);
            return bar.set_position(done as u64);
        }
        self.clear();
        self.is_connected &= !matches!(event, Event::Disconnected(_));
        match event {
            Event::Connected { endpoint, engine_version, .. } => {
                self.is_disconnected = false;
                match self.previewed {
                    _ if std::mem::replace(&mut self.is_connected, true) => {}
                    Some(_) => say("connected to an embedded world, which stands in for Resonite"),
                    None => say(format_args!("connected to {endpoint} (engine {engine_version})")),
                }
                self.bar = Some(new_bar("{spinner} sending the scene {elapsed}"));
            }
            Event::Disconnected(error) if self.is_watching => {
                self.is_disconnected = true;
                say(format_args!("disconnected: {error}\nchanges are waiting, and are sent when the world is back"));
            }
            Event::Disconnected(error) => say(format_args!("{error}; trying again")),
            Event::SourceChanged if self.is_disconnected => say("saved, but still disconnected; changes are waiting"),
            Event::Refused(error) => say(format_args!("error: {error}\nthe next save tries again")),
            Event::WaitingForWorld { endpoint, at_most, .. } if !self.is_disconnected => {
                say(format_args!("waiting up to {at_most:.0?} for {endpoint} to answer; is its world running?"))
            }
            Event::WaitingForLock => say("another resobridge is working on this scene; waiting for it"),
            Event::SourceUnreadable(error) => {
                say(format_args!("error: {error}\nthe world stays as it is until the next save"))
            }
            Event::Synced(report) => self.report.show(report),
            _ => {}
        }
    }

    fn clear(&mut self) {
        self.bar.take().iter().for_each(ProgressBar::finish_and_clear);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
    }
}

/// It hides itself unless stderr is a terminal.
fn new_bar(template: &str) -> ProgressBar {
    let bar = ProgressBar::new(0)
        .with_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(120));
    }
    bar
}
