//! The world as text that does not depend on IDs or URLs.

use std::collections::HashMap;

use resobridge_link::{Field, Value};

use super::{Body, Form, Key, MemberView, ROOT, SlotView, World, is_marker_tag};

const OWN_TAG_PREFIX: &str = "resobridge:";

/// How much a tree shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TreeStyle {
    /// Whether to show every member that was written. Floats have five significant digits, references name a slot
    /// path and a type (`#2` marks the second of a name), and asset URLs give way to a summary of the asset.
    pub members: bool,
    /// Whether to show resobridge's marker slots, and tags that start with `resobridge:`.
    pub markers: bool,
}

impl TreeStyle {
    /// One line per slot, with its component types.
    pub const OUTLINE: Self = Self { members: false, markers: false };
    /// Members too.
    pub const DETAILED: Self = Self { members: true, markers: false };

    /// The same, with markers.
    #[must_use]
    pub const fn with_markers(self) -> Self {
        Self { markers: true, ..self }
    }
}

impl World {
    /// The hierarchy as indented text.
    pub fn tree(&self, style: TreeStyle) -> String {
        let ordinals = if style.members { self.ordinals() } else { HashMap::new() };
        let mut printer = Printer { world: self, style, ordinals, text: String::new() };
        let mut pending = vec![(self.root(), 0)];
        while let Some((slot, level)) = pending.pop() {
            if style.markers || !slot.tag().is_some_and(is_marker_tag) {
                printer.slot(slot, level);
                pending.extend(slot.children().into_iter().rev().map(|child| (child, level + 1)));
            }
        }
        printer.text
    }

    /// For each slot or component, how many of its name there are up to it among its siblings.
    fn ordinals(&self) -> HashMap<Key, usize> {
        let mut ordinals = HashMap::new();
        for slot in self.root().walk() {
            let children = slot.children().into_iter().map(|child| (child.key, (true, child.name())));
            let components = slot.components().into_iter().map(|own| (own.key, (false, own.type_name())));
            let mut counts = HashMap::new();
            for (key, name) in children.chain(components) {
                ordinals.insert(key, *counts.entry(name).and_modify(|count| *count += 1).or_insert(1));
            }
        }
        ordinals
    }
}

struct Printer<'w> {
    world: &'w World,
    style: TreeStyle,
    ordinals: HashMap<Key, usize>,
    text: String,
}

impl Printer<'_> {
    fn line(&mut self, level: usize, line: &str) {
        self.text.extend(std::iter::repeat_n("  ", level));
        // Names are users' text, and must neither add lines nor steer a terminal.
        for letter in line.chars() {
            if letter.is_control() { self.text.extend(letter.escape_default()) } else { self.text.push(letter) }
        }
        self.text.push('\n');
    }

    fn slot(&mut self, slot: SlotView<'_>, level: usize) {
        let components = slot.components();
        if !self.style.members {
            let types: Vec<&str> = components.iter().map(|component| component.type_name()).collect();
            let types = if types.is_empty() { String::new() } else { format!("  [{}]", types.join(", ")) };
            return self.line(level, &format!("{}{types}", slot.name()));
        }
        self.line(level, slot.name());
        let hides_tag = !self.style.markers && slot.tag().is_some_and(|tag| tag.starts_with(OWN_TAG_PREFIX));
        for (name, member) in slot.members() {
            if name != "name" && !(name == "tag" && hides_tag) {
                self.member(&format!(".{name}"), member, level + 1);
            }
        }
        for component in components {
            self.line(level + 1, &format!("[{}]", component.type_name()));
            for (name, member) in component.members() {
                self.member(name, member, level + 2);
            }
        }
    }

    fn member(&mut self, name: &str, member: MemberView<'_>, level: usize) {
        let Some(key) = member.key.filter(|_| member.is_written()) else { return };
        let length = self.text.len();
        match &self.world.at(key).body {
            Body::Field(field) => self.line(level, &format!("{name} = {}", self.field(field))),
            Body::Reference(_) => {
                let target = self.world.target_of(key).map_or("null".into(), |target| self.label(target));
                self.line(level, &format!("{name} -> {target}"));
            }
            Body::List(_) => {
                for (index, element) in member.elements().into_iter().enumerate() {
                    self.member(&format!("{name}[{index}]"), element, level);
                }
            }
            Body::Dictionary(_) => {
                let mut elements = member.members();
                elements.sort_by_key(|(key, _)| *key);
                for (key, element) in elements {
                    self.member(&format!("{name}[{key}]"), element, level);
                }
            }
            _ => {
                for (inner_name, inner) in member.members() {
                    self.member(&format!("{name}.{inner_name}"), inner, level);
                }
            }
        }
        if self.text.len() == length {
            self.line(level, &format!("{name} (empty)"));
        }
    }

    fn field(&self, field: &Field) -> String {
        match field {
            Field::Value(value) | Field::Nullable(_, Some(value)) => self.value(value),
            Field::Array(_, values) | Field::Harmonics(values) => {
                format!("[{}]", values.iter().map(|value| self.value(value)).collect::<Vec<_>>().join(", "))
            }
            Field::Playback(_) => rounded(&field.to_string()),
            _ => field.to_string(),
        }
    }

    fn value(&self, value: &Value) -> String {
        const FRACTIONAL: [&str; 6] = ["float", "double", "decimal", "color", "Rect", "BoundingBox"];
        match value {
            Value::Uri(Some(url)) if let Some(asset) = self.world.asset(url) => format!("<{asset}>"),
            _ if FRACTIONAL.iter().any(|start| value.kind().name().starts_with(start)) => rounded(&value.to_string()),
            _ => value.to_string(),
        }
    }

    /// Such as `/Room/Lamp#2:Light.Intensity`.
    fn label(&self, target: Key) -> String {
        let mut steps: Vec<String> = self.world.owners(target).map(|key| self.step(key)).collect();
        steps.reverse();
        let label = steps.concat();
        if label.starts_with('/') { label } else { format!("/{label}") }
    }

    fn step(&self, key: Key) -> String {
        let element = self.world.at(key);
        let owner = self.world.at(element.owner);
        let ordinal = self.ordinals.get(&key).filter(|count| **count > 1).map(|count| format!("#{count}"));
        let ordinal = ordinal.unwrap_or_default();
        let step = match (&element.facts.form, &owner.body) {
            (Form::Slot, _) => {
                let slot = self.world.target_view(key).filter(|_| key != ROOT);
                slot.map(|slot| format!("/{}{ordinal}", slot.slot().name()))
            }
            (Form::Component, _) => Some(format!(":{}{ordinal}", element.facts.short)),
            (_, Body::List(elements)) => elements.iter().position(|own| *own == key).map(|index| format!("[{index}]")),
            (_, Body::Dictionary(elements)) => {
                elements.iter().find(|(_, own)| **own == key).map(|(name, _)| format!("[{name}]"))
            }
            _ => {
                let found =
                    owner.facts.members().iter().find(|(_, facts)| facts.identity() == element.facts.identity());
                found.map(|(name, _)| format!(".{name}"))
            }
        };
        step.unwrap_or_default()
    }
}

/// `text` with each of its numbers rounded to five significant digits.
fn rounded(text: &str) -> String {
    const SEPARATORS: [char; 4] = ['(', ')', ',', ' '];
    let round = |word: &str| format!("{:.4e}", word.parse::<f64>().ok()?).parse::<f64>().ok();
    let pieces = text.split_inclusive(SEPARATORS).map(|piece| {
        let word = piece.trim_end_matches(SEPARATORS);
        // Adding zero turns -0 into 0.
        round(word).map_or_else(|| piece.to_owned(), |number| format!("{}{}", number + 0.0, &piece[word.len()..]))
    });
    pieces.collect()
}
