//! Dynamic variables: members that share a value because they share a name, a type and a space.

use std::collections::BTreeMap;

use super::{Change, Datum, HOST, Reader, Role};
use crate::world::{Key, World};

/// The space, the name and the type.
type Binding = (Key, String, String);

struct Variable {
    component: Key,
    /// The member with its value, or the component if that is its own `Value`.
    holder: Key,
    value: Datum,
    overrides_on_link: bool,
}

fn binding(own: Reader<'_>) -> Option<Binding> {
    let path = own.datum("VariableName");
    let (space, name) = path.text().split_once('/').map_or((None, path.text()), |(space, name)| (Some(space), name));
    let mut spaces = own.slots().flat_map(Reader::components).filter(|own| own.type_name() == "DynamicVariableSpace");
    let space = spaces.find(|own| space.map_or(!own.flag("OnlyDirectBinding"), |name| own.says("SpaceName", name)))?;
    let held = own.frame.world.at(own.key).facts.type_ref.arguments().first()?;
    (!name.is_empty()).then(|| (space.key, name.to_owned(), held.to_string()))
}

fn holder(variable: Reader<'_>) -> Option<Reader<'_>> {
    if variable.type_name() == "DynamicField" { variable.target("TargetField") } else { Some(variable) }
}

fn is_variable(role: Role) -> bool {
    matches!(role, Role::Variable)
}

pub(super) fn read(driver: Reader<'_>) -> Option<Datum> {
    let wanted = Some(binding(driver)?);
    Some(driver.frame.listed(is_variable).filter(|variable| binding(*variable) == wanted).find_map(holder)?.value())
}

impl World {
    /// Gives each group the value of the variable that changed. A new one takes the group's, unless it overrides.
    pub(super) fn join_variables(&mut self) {
        let mut groups: BTreeMap<Binding, Vec<Variable>> = BTreeMap::new();
        self.ask(HOST, |frame| {
            for own in frame.listed(is_variable) {
                let Some((binding, holder)) = binding(own).zip(holder(own)) else { continue };
                let (value, overrides_on_link) = (holder.value(), own.flag("OverrideOnLink"));
                let variable = Variable { component: own.key, holder: holder.key, value, overrides_on_link };
                groups.entry(binding).or_default().push(variable);
            }
        });
        for group in groups.into_values() {
            let last = |own: &Variable| self.session.variables.get(&own.component);
            let changed = group.iter().find(|own| last(own).map_or(own.overrides_on_link, |last| *last != own.value));
            let leader = changed.or_else(|| group.iter().find(|own| last(own).is_some())).or(group.first());
            let Some(value) = leader.map(|leader| leader.value.clone()) else { continue };
            for own in group {
                if own.value != value {
                    self.make(HOST, Change::Set(own.holder, value.clone()));
                }
                // A driven one has not taken the value, and must not count as changed for that.
                let held = self.frame(HOST).at(own.holder).value();
                self.session.variables.insert(own.component, held);
            }
        }
    }
}
