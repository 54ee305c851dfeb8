//! Finds a world again that has come back on another port.

use std::collections::BTreeSet;

use resobridge_link::{AnnouncedWorld, Client, Discovery, Endpoint, Request};

use crate::Settings;

pub(super) struct Finder {
    discovery: Option<Discovery>,
    /// The announcement for the port in use, once one was heard.
    ours: Option<AnnouncedWorld>,
    /// The sessions that were open beside it.
    others: BTreeSet<String>,
}

impl Finder {
    pub fn new(settings: &Settings) -> Self {
        let address = settings.discovery.filter(|_| !settings.endpoint.may_be_tunnelled());
        Self {
            discovery: address.and_then(|address| Discovery::bind(address).ok()),
            ours: None,
            others: BTreeSet::new(),
        }
    }

    /// Listens until the world in use is announced on another port, and returns its new address.
    pub async fn moved(&mut self, settings: &Settings, client: Option<&Client>, is_connected: bool) -> Endpoint {
        while let Some(discovery) = &mut self.discovery
            && discovery.heard().await.is_ok()
        {
            let (here, elsewhere): (Vec<_>, Vec<_>) =
                discovery.worlds().into_iter().partition(|world| world.endpoint.port() == settings.endpoint.port());
            self.ours = here.into_iter().next().or(self.ours.take());
            let name = self.ours.as_ref().map(|world| &world.name).or(settings.world_name.as_ref());
            let same_session = elsewhere
                .iter()
                .find(|world| self.ours.as_ref().is_some_and(|ours| ours.session_id == world.session_id));
            // A namesake that was open beside ours is another world.
            let mut namesakes = elsewhere.iter().filter(|world| Some(&world.name) == name);
            if is_connected {
                // Word of our world's return can overtake that of its end, so it has to answer first.
                let is_news = elsewhere.iter().any(|world| !self.others.contains(&world.session_id));
                if is_news && answers(client).await {
                    self.others.extend(elsewhere.iter().map(|world| world.session_id.clone()));
                }
            } else if let Some(world) =
                same_session.or_else(|| namesakes.find(|world| !self.others.contains(&world.session_id)))
            {
                return world.endpoint.clone();
            }
        }
        std::future::pending().await
    }
}

/// Without a client, nothing says that the world has ended.
async fn answers(client: Option<&Client>) -> bool {
    let Some(client) = client else { return true };
    client.request("checking the connection", Request::SessionData).await.is_ok()
}
