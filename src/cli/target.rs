//! Choosing a world, by its address or among those that announce themselves.

use std::net::SocketAddr;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use clap::Args;
use resobridge_bridge::{LastWorld, Settings};
use resobridge_link::{AnnouncedWorld, Discovery, Endpoint};
use resobridge_sandbox::Sandbox;

use super::access::home;
use super::output::{print, print_json, say};

const HOW_TO_ENABLE: &str =
    "In Resonite, host a world and choose Session > Settings > Enable ResoniteLink on the dashboard";

#[derive(Args)]
pub struct Listening {
    /// Where to listen for worlds' announcements.
    #[arg(long, value_name = "ADDRESS", env = "RESOBRIDGE_DISCOVERY", default_value_t = Discovery::DEFAULT_ADDRESS, hide_short_help = true)]
    discovery: SocketAddr,
    /// How long to listen. A world announces itself every 10 seconds.
    #[arg(long, value_name = "SECONDS", default_value = "12", value_parser = seconds, hide_short_help = true)]
    listen: Duration,
}

impl Listening {
    /// Stops early once a world of the `wanted` name is heard.
    async fn worlds(&self, wanted: Option<&str>) -> Result<Vec<AnnouncedWorld>> {
        let mut discovery = Discovery::bind(self.discovery)
            .map_err(|error| anyhow!("cannot listen for worlds on {}: {error}. Give --url instead", self.discovery))?;
        say(format_args!("listening for worlds for up to {:.0?}", self.listen));
        let until_found = async {
            while discovery.heard().await.is_ok()
                && !discovery.worlds().iter().any(|world| Some(&*world.name) == wanted)
            {}
        };
        let _ = tokio::time::timeout(self.listen, until_found).await;
        Ok(discovery.worlds())
    }
}

#[derive(Args)]
#[command(next_help_heading = "World (without these, that of the last sync, or else the one that announces itself)")]
pub struct Target {
    /// The world's address, such as ws://localhost:41234, or only its port.
    #[arg(long, group = "target")]
    url: Option<Endpoint>,
    /// The name of a world that announces itself.
    #[arg(long, value_name = "NAME", group = "target")]
    world: Option<String>,
    /// The port that the engine itself listens on, if --url is a tunnel or a forwarded port.
    #[arg(long, value_name = "PORT", requires = "url")]
    engine_port: Option<u16>,
    /// How long to wait for any one reply.
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    #[command(flatten)]
    listening: Listening,
}

impl Target {
    pub async fn settings(&self) -> Result<Settings> {
        if let Some(url) = self.url.clone() {
            return Ok(self.settings_for(self.engine_port.map_or(url.clone(), |port| url.with_engine_port(port))));
        }
        let wanted = self.world.as_deref();
        let last = match home() {
            Some(home) => LastWorld::still_open(&home, wanted).await,
            None => None,
        };
        let (endpoint, name) = match last {
            Some(last) => {
                say(format_args!("using {:?}, the world of the last sync; --world chooses another", last.name));
                (Endpoint::local(last.port), last.name)
            }
            None => choose(self.listening.worlds(wanted).await?, wanted).map(|world| (world.endpoint, world.name))?,
        };
        let mut settings = self.settings_for(endpoint);
        settings.world_name = Some(name);
        Ok(settings)
    }

    /// For the embedded world if there is one, and else for the one that the flags choose.
    pub async fn settings_or_embedded(&self, embedded: Option<&Sandbox>) -> Result<Settings> {
        match embedded {
            Some(world) => Ok(self.settings_for(Endpoint::local(world.port()))),
            None => self.settings().await,
        }
    }

    fn settings_for(&self, endpoint: Endpoint) -> Settings {
        let mut settings = Settings::new(endpoint);
        settings.discovery = Some(self.listening.discovery);
        if let Some(limit) = self.timeout {
            let timeouts = &mut settings.timeouts;
            (timeouts.connect, timeouts.greeting, timeouts.request, timeouts.import) = (limit, limit, limit, limit);
        }
        settings
    }
}

fn choose(worlds: Vec<AnnouncedWorld>, wanted: Option<&str>) -> Result<AnnouncedWorld> {
    let named = |fits: &dyn Fn(&str, &str) -> bool| -> Vec<&AnnouncedWorld> {
        worlds.iter().filter(|world| wanted.is_none_or(|wanted| fits(&world.name, wanted))).collect()
    };
    let mut candidates = named(&|name, wanted| name == wanted);
    if candidates.is_empty() {
        candidates = named(&|name, wanted| name.trim().to_lowercase() == wanted.trim().to_lowercase());
    }
    let listing = worlds.iter().map(|world| format!("\n  {}", line(world))).collect::<String>();
    match (&candidates[..], wanted) {
        ([world], _) => Ok((*world).clone()),
        _ if worlds.is_empty() => {
            bail!(
                "no world announced itself. {HOW_TO_ENABLE}; then try again, or give --url. To try without Resonite, give --sandbox"
            )
        }
        ([], Some(wanted)) => bail!("no world is named {wanted:?}. These are open:{listing}"),
        _ => bail!("several worlds are open; choose one with --world NAME or --url:{listing}"),
    }
}

fn line(world: &AnnouncedWorld) -> String {
    format!("{}  {}", world.endpoint, world.name)
}

fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse::<f64>().ok().filter(|seconds| *seconds > 0.0 && *seconds <= 86_400.0);
    seconds.map(Duration::from_secs_f64).ok_or_else(|| "expected a number of seconds above 0, up to 86400".to_owned())
}

#[derive(Args)]
pub struct Worlds {
    /// Print the list as JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    listening: Listening,
}

impl Worlds {
    pub async fn run(self) -> Result<ExitCode> {
        let worlds = self.listening.worlds(None).await?;
        if self.json {
            let describe = |world: &AnnouncedWorld| serde_json::json!({"name": world.name, "url": world.endpoint.to_string(), "session_id": world.session_id});
            print_json(&worlds.iter().map(describe).collect::<Vec<_>>());
        } else {
            worlds.iter().map(line).for_each(print);
        }
        if worlds.is_empty() {
            say(format_args!("no world announced itself. {HOW_TO_ENABLE}"));
        }
        Ok(ExitCode::SUCCESS)
    }
}
