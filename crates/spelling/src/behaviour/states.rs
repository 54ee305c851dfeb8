//! States, and the inputs that write them.

use resobridge_scene::behaviour::{
    Action, Button, MenuItem, Slider, State, StateKind, StateRef, StateValue, Trigger, Write,
};
use resobridge_schema::nearest;

use super::tables::{self, Input, Plain, Several, StateForm};
use super::{Reader, Tables, finite, listed, number, required};
use crate::members::{Place, Result};

impl Reader<'_> {
    pub(super) fn states(&mut self, tables: &Tables, name: &str) -> Result<()> {
        let top = Place::default();
        for (name, form) in &tables.state {
            self.add(state(name, form, &top.key("state").key(name))?);
        }
        let clicked = self.actions_of(tables.button.as_ref(), "button")?;
        clicked.into_iter().for_each(|actions| self.add(Button::new(actions)));
        let entered = self.actions_of(tables.trigger.as_ref(), "trigger")?;
        entered.into_iter().for_each(|actions| self.add(Trigger::new(actions)));
        for (place, menu) in listed(tables.menu.as_ref(), &top, "menu") {
            let tables::Menu { toggle, play, on, state, set, add, label, icon } = menu.clone();
            let actions = self.actions(&Input { toggle, play, on, state, set, add }, &place)?;
            let mut names: Vec<String> =
                label.map_or(vec![name.to_owned()], |own| own.split('/').map(Into::into).collect());
            let mut item = MenuItem::new(names.pop().unwrap_or_default(), actions);
            let (at, around) = (place.key("icon"), &mut *self.around);
            item.icon = icon.map(|icon| around.icon(&icon, &at.0)).transpose().map_err(|cause| at.error(cause))?;
            item.submenus = names;
            self.add(item);
        }
        if let Some(table) = &tables.slider {
            let place = top.key("slider");
            let mut slider = Slider::new(StateRef::named(self.node, required(table.state.as_ref(), "state", &place)?));
            slider.width = number(table.width, "width", &place)?.unwrap_or(slider.width);
            self.add(slider);
        }
        Ok(())
    }

    /// `None` if no input is given.
    fn actions_of(&mut self, inputs: Option<&Several<Input>>, key: &str) -> Result<Option<Vec<Action>>> {
        let inputs = listed(inputs, &Place::default(), key);
        let each: Vec<_> = inputs.iter().map(|(place, input)| self.actions(input, place)).collect::<Result<_>>()?;
        Ok((!each.is_empty()).then(|| each.concat()))
    }

    fn actions(&mut self, input: &Input, place: &Place) -> Result<Vec<Action>> {
        if input.toggle.is_none() && input.play.is_none() && input.state.is_none() {
            return Err(place.error("expected one of `toggle`, `play` and `state`"));
        }
        let write = match (&input.set, number(input.add, "add", place)?) {
            (Some(_), Some(_)) => return Err(place.key("add").error("expected either `set` or `add`")),
            (Some(set), None) => Write::Set(value(set, &place.key("set"))?),
            (None, Some(delta)) => Write::Add(delta),
            (None, None) => Write::Next,
        };
        let toggled = listed(input.toggle.as_ref(), place, "toggle");
        let toggled = toggled.iter().filter_map(|(place, path)| self.find(path, place));
        let mut states: Vec<StateRef> = toggled.map(StateRef::Active).collect();
        match (&input.play, &input.on) {
            (Some(clip), on) => {
                let model = on.as_ref().map_or(Some(self.node), |path| self.find(path, &place.key("on")));
                states.extend(model.map(|model| StateRef::Clip(model, clip.clone())));
            }
            (None, Some(_)) => return Err(place.key("on").error("`on` says whose clip to `play`")),
            (None, None) => {}
        }
        states.extend(input.state.as_ref().map(|name| StateRef::named(self.node, name)));
        Ok(states.into_iter().map(|state| Action::new(state, write.clone())).collect())
    }
}

pub(super) fn value(plain: &Plain, place: &Place) -> Result<StateValue> {
    Ok(match plain {
        Plain::Switch(is_on) => StateValue::Bool(*is_on),
        Plain::Number(number) => StateValue::Number(finite([*number], place)?[0]),
        Plain::Choice(name) => StateValue::Option(name.clone()),
    })
}

fn state(name: &str, form: &StateForm, place: &Place) -> Result<State> {
    let table = match form.clone() {
        StateForm::Switch(is_on) => tables::State { value: Some(Plain::Switch(is_on)), ..Default::default() },
        StateForm::Number(value) => tables::State { value: Some(Plain::Number(value)), ..Default::default() },
        StateForm::Choice(options) => tables::State { options: Some(options), ..Default::default() },
        StateForm::Full(table) => table,
    };
    let first = table.value.as_ref().map(|own| value(own, &place.key("value"))).transpose()?;
    let (min, max) = (number(table.min, "min", place)?, number(table.max, "max", place)?);
    let kind = match (first, table.options, min.or(max)) {
        (None, Some(options), None) => choice(options, None, place)?,
        (Some(StateValue::Option(chosen)), Some(options), None) => choice(options, Some(&chosen), place)?,
        (None, None, None) => StateKind::Switch { is_on: false },
        (Some(StateValue::Bool(is_on)), None, None) => StateKind::Switch { is_on },
        (None, None, Some(_)) => within(None, min, max, place)?,
        (Some(StateValue::Number(value)), None, _) => within(Some(value), min, max, place)?,
        _ => {
            let cause = "a state is true or false, a number with `min` and `max`, or one of its `options`";
            return Err(place.error(cause));
        }
    };
    Ok(if table.per_user { State::new(name, kind).per_user() } else { State::new(name, kind) })
}

fn choice(options: Vec<String>, chosen: Option<&str>, place: &Place) -> Result<StateKind> {
    let mut seen = std::collections::BTreeSet::new();
    if options.is_empty() || !options.iter().all(|name| seen.insert(name)) {
        return Err(place.error("a choice needs options, each with another name"));
    }
    let chosen = chosen.map_or(Ok(0), |name| {
        let hint = || nearest(name, options.iter().map(String::as_str));
        let absent = || place.key("value").error(format_args!("{name:?} is not among the options{}", hint()));
        options.iter().position(|own| own == name).ok_or_else(absent)
    })?;
    Ok(StateKind::Choice { options, chosen })
}

fn within(value: Option<f32>, min: Option<f32>, max: Option<f32>, place: &Place) -> Result<StateKind> {
    let (min, max) = (min.unwrap_or(0.0), max.unwrap_or(1.0));
    let value = value.unwrap_or(min);
    if min < max && (min..=max).contains(&value) {
        return Ok(StateKind::Number { value, min, max });
    }
    let cause = format!("{value} is not in a range from {min} to {max}; write {{ value = ..., min = ..., max = ... }}");
    Err(place.error(cause))
}
