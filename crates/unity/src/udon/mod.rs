//! Udon programs. They are not translated: only the few shapes that switch objects or teleport are recognised.

mod graph;
pub(crate) mod odin;
mod source;

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::assets::Assets;
use crate::format::{Reference, Value};
use crate::limits::SCRIPT_FILE;

/// The event of a click.
pub(crate) const INTERACT: &str = "_interact";
const ENTER: &str = "_OnPlayerTriggerEnter";
const EXIT: &str = "_OnPlayerTriggerExit";

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Step {
    /// Switches the objects in a variable. Without a value they flip, and without a variable it is its own object.
    SetActive { variable: Option<String>, value: Option<bool>, is_shared: bool },
    /// Takes the user to the object in a variable.
    Teleport(String),
    /// Seats the user in the station on its own object.
    Sit,
}

/// What one event does, as far as it is understood.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Event {
    pub steps: Vec<Step>,
    pub is_whole: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Program {
    pub name: String,
    pub events: BTreeMap<String, Event>,
    /// It does nothing but what its events say.
    pub is_whole: bool,
    /// What walking into its trigger does. A switch without a value is on for as long as the user is inside.
    pub on_entry: Vec<Step>,
    /// It only tunes VRChat's locomotion, which is no loss to warn of.
    pub is_setting: bool,
}

/// `None` unless leaving does no more than switch off what entering switched on.
fn presence(events: &BTreeMap<String, Event>) -> Option<Vec<Step>> {
    let nothing = Event { steps: Vec::new(), is_whole: true };
    let [entry, exit] = [ENTER, EXIT].map(|name| Some(events.get(name).unwrap_or(&nothing)).filter(|own| own.is_whole));
    let mut steps = entry?.steps.clone();
    if steps.iter().any(|step| matches!(step, Step::Sit | Step::SetActive { value: None, .. })) {
        return None;
    }
    for undoing in &exit?.steps {
        let Step::SetActive { variable, value: Some(false), is_shared } = undoing.clone() else { return None };
        let with = |value| Step::SetActive { variable: variable.clone(), value, is_shared };
        *steps.iter_mut().find(|step| **step == with(Some(true)))? = with(None);
    }
    Some(steps)
}

impl Program {
    fn new(name: &str, events: BTreeMap<String, Event>) -> Self {
        let on_entry = presence(&events);
        // Other events with an underscore come from the engine, and nothing here sends them.
        let is_whole = |(name, event): (&String, &Event)| {
            let is_sent = name == INTERACT || on_entry.is_some() && [ENTER, EXIT].contains(&name.as_str());
            event.is_whole && (event.steps.is_empty() || is_sent || !name.starts_with('_'))
        };
        let is_whole = !events.is_empty() && events.iter().all(is_whole);
        Self { name: name.into(), is_whole, events, on_entry: on_entry.unwrap_or_default(), is_setting: false }
    }

    fn unknown(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

/// The programs that come with VRChat's SDK, UdonSharp and USharpVideo, by the GUID of their script or their asset.
fn stock(guid: u128) -> Option<Program> {
    let flip = |variable: &str, is_shared| Step::SetActive { variable: Some(variable.into()), value: None, is_shared };
    let setting = |name| Program { is_setting: true, ..Program::unknown(name) };
    let (name, event, step) = match guid {
        0xc145dd4792c31da4b83d542b11ca2b66 | 0x75f3b7bb830f4324a8b2f49814f3493a => {
            ("InteractToggle", INTERACT, flip("toggleObjects", false))
        }
        0xa3d8ddeb56f3a0c4daf49fe9d7447a3e | 0x96ee11c7074d21e4f84d189ad35d45fc => {
            ("GlobalToggleObject", INTERACT, flip("toggleObject", true))
        }
        0xfe5e5216dff1add40961bf62f441e92d | 0xa3b924aa5d416d94c86ddd019ccb8441 => {
            ("MasterToggleObject", INTERACT, flip("toggleObject", true))
        }
        0x534af44d52aa6244d848cf699b35f63b | 0xb0c60135ec3e09e4796af91290498d4b => {
            ("ObjectToggle", "OnToggle", flip("toggleObjects", false))
        }
        0x853a35cf0f51df6498d68490a1f662e3 => ("ToggleGameObject", "Toggle", flip("targetGameObject", false)),
        0x4715e20276be3b141a6a216230cab4e9 => ("StationGraph", INTERACT, Step::Sit),
        0x68d999abd6627d04999b5bebe2438687 => ("UseStationOnInteract", INTERACT, Step::Sit),
        0xc8df303ceb45ae84f85a11591f741734 => return Some(setting("VRCWorldSettings")),
        0x566cc00e27d5822449529a3785eae366 => return Some(setting("AvatarScalingSettings")),
        _ => return None,
    };
    Some(Program::new(name, BTreeMap::from([(event.into(), Event { steps: vec![step], is_whole: true })])))
}

impl Assets {
    /// From a program's asset or an UdonSharp script. One that cannot be read is known by its name or GUID alone.
    pub fn program(&mut self, source: Reference) -> Rc<Program> {
        if let Some(known) = self.programs.get(&source) {
            return Rc::clone(known);
        }
        let program = source.guid().and_then(|guid| stock(guid.number())).map(Rc::new);
        let program = program.unwrap_or_else(|| self.read_program(source));
        Rc::clone(self.programs.entry(source).or_insert(program))
    }

    fn read_program(&mut self, source: Reference) -> Rc<Program> {
        let Ok(file) = self.locate(source) else {
            return Rc::new(Program::unknown(&source.guid().map(|guid| guid.to_string()).unwrap_or_default()));
        };
        let name = self.project.stem(file).to_owned();
        if self.project.extension(file) == "cs" {
            let events = self
                .project
                .cached(file, (), |file| Ok(source::events(&String::from_utf8_lossy(&file.read_within(SCRIPT_FILE)?))));
            return Rc::new(Program::new(&name, events.unwrap_or_default()));
        }
        let fields = self.fields(source, "MonoBehaviour").unwrap_or(Value::Null);
        let is_script = |assets: &mut Self, script: Reference| {
            assets.locate(script).map_or(true, |file| assets.project.extension(file) == "cs")
        };
        match fields["sourceCsScript"].reference() {
            Some(script) if is_script(self, script) => self.program(script),
            _ => Rc::new(Program::new(&name, graph::events(fields["graphData"]["nodes"].items()))),
        }
    }
}
