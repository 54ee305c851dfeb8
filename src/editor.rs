//! The add-on's side of a live sync. Each line on stdin is a message, and a receipt on stdout says how many are done.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use resobridge_bridge::Event;
use resobridge_importers::blender::WorldMatrix;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Message {
    /// The file was saved anew, with all the moves so far.
    Saved,
    Moved(BTreeMap<String, WorldMatrix>),
}

#[derive(Serialize)]
pub struct Receipt {
    /// How many messages the last reading of the scene covered.
    handled: u64,
    /// Why the world did not get them.
    error: Option<String>,
}

#[derive(Debug, Default)]
struct State {
    moves: BTreeMap<String, WorldMatrix>,
    received: u64,
    read: u64,
}

#[derive(Debug, Default)]
pub struct Editor {
    state: Mutex<State>,
    edited: Arc<Notify>,
    closed: Notify,
}

impl Editor {
    pub fn on_stdin() -> Arc<Self> {
        let editor = Arc::new(Self::default());
        let own = Arc::clone(&editor);
        std::thread::spawn(move || {
            std::io::stdin().lines().map_while(Result::ok).for_each(|line| own.receive(&line));
            own.closed.notify_one();
        });
        editor
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn receive(&self, line: &str) {
        let mut state = self.state();
        match serde_json::from_str(line) {
            Ok(Message::Saved) => state.moves.clear(),
            Ok(Message::Moved(moves)) => state.moves.extend(moves),
            Err(error) => eprintln!("error: a message from the add-on is not understood: {error}"),
        }
        state.received += 1;
        self.edited.notify_one();
    }

    pub fn signal(&self) -> Arc<Notify> {
        Arc::clone(&self.edited)
    }

    pub fn read_moves(&self) -> BTreeMap<String, WorldMatrix> {
        let mut state = self.state();
        state.read = state.received;
        state.moves.clone()
    }

    /// For an event that ends an attempt to sync.
    pub fn receipt(&self, event: &Event<'_>) -> Option<Receipt> {
        let error = match event {
            Event::Synced(_) => None,
            Event::SourceUnreadable(error) | Event::Refused(error) | Event::Disconnected(error) => {
                Some(error.to_string())
            }
            _ => return None,
        };
        Some(Receipt { handled: self.state().read, error })
    }

    /// Waits until the add-on has gone. Gives `None` at once without one.
    pub async fn closed(editor: Option<&Self>) -> Option<()> {
        editor?.closed.notified().await;
        Some(())
    }
}
