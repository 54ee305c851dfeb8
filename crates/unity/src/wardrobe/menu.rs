//! The controls of the expression menu.

use std::sync::LazyLock;

use regex_lite::Regex;
use resobridge_scene::Texture;

use super::Wardrobe;
use super::parameters::{GESTURES, Parameter, Scope};
use crate::format::{Reference, Value};
use crate::limits::{MENU_CONTROLS, MENU_NESTING};
use crate::project::Problem;

pub(super) const BUTTON: i64 = 101;
pub(super) const TOGGLE: i64 = 102;
pub(super) const SUBMENU: i64 = 103;
const TWO_AXES: i64 = 201;
const FOUR_AXES: i64 = 202;
const RADIAL: i64 = 203;
const HAND_POSES: [&str; 7] = ["Fist", "Open", "Point", "Victory", "Rock", "Gun", "Thumbs up"];

static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new("</?[A-Za-z#][^<>]*>").expect("the pattern is well formed"));

#[derive(Clone)]
pub(super) struct Label {
    pub text: String,
    pub icon: Option<Texture>,
}

#[derive(Clone)]
pub(super) struct Control {
    /// Its submenus, and then itself.
    pub path: Vec<Label>,
    pub parameter: Parameter,
    pub kind: Kind,
    /// What pressing it sets as well.
    pub also: Vec<(Parameter, f32)>,
    /// VRChat has no control for it.
    pub is_gesture: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Between this value and 0.
    Toggle(f32),
    /// It has this value for a moment.
    Button(f32),
    /// From this value to 1.
    Dial(f32),
}

impl Label {
    pub fn plain(text: &str) -> Self {
        let words = TAG.replace_all(text, |tag: &regex_lite::Captures<'_>| if &tag[0] == "<br>" { " " } else { "" });
        Self { text: words.split_whitespace().collect::<Vec<_>>().join(" "), icon: None }
    }
}

impl Control {
    pub fn new(path: Vec<Label>, parameter: Parameter, kind: Kind) -> Self {
        Self { path, parameter, kind, also: Vec::new(), is_gesture: false }
    }

    pub fn name(&self) -> String {
        self.path.iter().map(|label| label.text.as_str()).collect::<Vec<_>>().join("/")
    }
}

/// Where controls are being added.
#[derive(Clone, Default)]
pub(super) struct Place {
    pub path: Vec<Label>,
    /// The menus around it, which must not be opened again.
    open: Vec<Reference>,
}

impl Place {
    pub fn below(&self, label: Label) -> Self {
        Self { path: self.path.iter().cloned().chain([label]).collect(), open: self.open.clone() }
    }
}

impl Wardrobe<'_> {
    pub(super) fn label(&mut self, text: &str, icon: Option<Reference>) -> Label {
        // Most missing icons are the SDK's own, and a checker would be worse than none.
        let icon = icon.filter(|icon| self.assets.locate(*icon).is_ok());
        Label { icon: icon.map(|icon| self.assets.image_as("icon", icon, text)), ..Label::plain(text) }
    }

    /// Counts one more entry at `place`, and says whether there is room for it.
    pub(super) fn has_room(&mut self, place: &Place, groups: usize) -> bool {
        self.menu_entries += 1;
        let checked = MENU_CONTROLS
            .check("it", self.menu_entries)
            .and(MENU_NESTING.check("it", place.path.len() + place.open.len() + groups));
        checked
            .map_err(|cause| self.report_unreadable("menu", &Problem::Broken("the expression menu".into(), cause)))
            .is_ok()
    }

    /// A VRCExpressionsMenu asset, with what Modular Avatar installs into it.
    pub(super) fn add_menu(&mut self, menu: Reference, place: &Place, scope: &Scope) {
        if place.open.contains(&menu) || !self.has_room(place, 0) {
            return;
        }
        let mut place = place.clone();
        place.open.push(menu);
        for control in self.asset("menu", menu, "MonoBehaviour").unwrap_or_default()["controls"].items() {
            if !self.has_room(&place, 0) {
                return;
            }
            let label = self.label(control["name"].text(), control["icon"].reference());
            let setting =
                self.parameter(&control["parameter"]["name"], scope).zip(Some(control["value"].float_or(1.0)));
            self.add_control(control, setting, &place.below(label), scope);
        }
        self.install_into(Some(menu), &place);
    }

    /// `place` ends in the control's own label.
    pub(super) fn add_control(
        &mut self,
        control: &Value,
        setting: Option<(Parameter, f32)>,
        place: &Place,
        scope: &Scope,
    ) {
        let (axes, least): (&[&str], f32) = match control["type"].int_or(0) {
            kind @ (BUTTON | TOGGLE) => {
                let kind = if kind == BUTTON { Kind::Button } else { Kind::Toggle };
                return self
                    .controls
                    .extend(setting.map(|(own, value)| Control::new(place.path.clone(), own, kind(value))));
            }
            SUBMENU => {
                return control["subMenu"].reference().into_iter().for_each(|menu| self.add_menu(menu, place, scope));
            }
            RADIAL => (&[""], 0.0),
            TWO_AXES => (&["Across", "Up"], -1.0),
            FOUR_AXES => (&["Up", "Right", "Down", "Left"], 0.0),
            _ => return,
        };
        for (axis, entry) in axes.iter().zip(control["subParameters"].items()) {
            let path = place.path.iter().cloned().chain((!axis.is_empty()).then(|| Label::plain(axis))).collect();
            let parameter = self.parameter(&entry["name"], scope);
            self.controls.extend(parameter.map(|own| Control::new(path, own, Kind::Dial(least))));
        }
    }

    /// The engine knows no gestures, so the wearer picks them.
    pub(super) fn add_gesture_controls(&mut self) {
        for ((name, _), hand) in GESTURES.into_iter().zip(["Left hand", "Right hand"]) {
            let Some(parameter) = self.parameters.find(name) else { continue };
            for (number, pose) in (1_u8..).zip(HAND_POSES) {
                let path = ["Gestures", hand, pose].map(Label::plain).into();
                self.controls
                    .push(Control { is_gesture: true, ..Control::new(path, parameter, Kind::Toggle(number.into())) });
            }
        }
    }
}
