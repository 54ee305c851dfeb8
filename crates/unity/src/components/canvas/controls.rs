//! Buttons, toggles, sliders and scroll views.

use resobridge_scene::behaviour::{Slider, SliderParts, State, StateRef};

use crate::components::Component;
use crate::components::wiring::{Effect, Toggle};

const SLIDER_STATE: &str = "slider";

impl Component<'_> {
    fn is_usable(&self) -> bool {
        self.is_enabled() && self.fields["m_Interactable"].flag_or(true)
    }

    pub(super) fn ui_button(&mut self) {
        if self.is_usable() {
            let effects = self.effects_of(&self.fields["m_OnClick"]);
            self.gathered.wiring.add_press(self.node, effects);
        }
    }

    pub(super) fn ui_toggle(&mut self) {
        let group = self.expanded.follow(self.id, &self.fields["m_Group"]);
        if group.is_some_and(|id| self.expanded.objects[id].fields["m_AllowSwitchOff"].flag_or(false)) {
            self.approximated("pressing the chosen toggle of a group does not switch it off");
        }
        let toggle = Toggle {
            is_on: self.fields["m_IsOn"].flag_or(false),
            group: self.node_at(&self.fields["m_Group"]),
            mark: self.node_at(&self.fields["graphic"]),
        };
        self.gathered.wiring.add_toggle(self.node, toggle);
        let mut effects = self.effects_of(&self.fields["onValueChanged"]);
        effects.retain(|effect| self.is_usable() || matches!(effect, Effect::Follow(_)));
        effects.extend(self.is_usable().then_some(Effect::Operate));
        self.gathered.wiring.add_press(self.node, effects);
    }

    pub(super) fn ui_slider(&mut self) {
        let fields = self.fields;
        let [min, max, value] = ["m_MinValue", "m_MaxValue", "m_Value"].map(|name| fields[name].float_or(0.0));
        let direction = fields["m_Direction"].size();
        if direction % 2 == 1 {
            return self.not_converted("slider that runs leftwards or downwards");
        }
        if self.is_usable() && min < max {
            let mut parts = SliderParts::default();
            (parts.handle, parts.fill) = (self.node_at(&fields["m_HandleRect"]), self.node_at(&fields["m_FillRect"]));
            (parts.is_vertical, parts.is_whole) = (direction == 2, fields["m_WholeNumbers"].flag_or(false));
            let mut slider = Slider::new(StateRef::named(self.node, SLIDER_STATE));
            slider.parts = Some(parts);
            self.add(State::number(SLIDER_STATE, value.clamp(min, max), min..=max).per_user());
            self.add(slider);
            self.report_calls(&fields["m_OnValueChanged"], "a slider");
        }
    }

    pub(super) fn scroll_view(&mut self) {
        let (content, is_enabled) = (self.node_at(&self.fields["m_Content"]), self.is_enabled());
        content.and_then(|content| self.widget_on(content)).into_iter().for_each(|own| own.scrolls = is_enabled);
        for name in ["m_HorizontalScrollbar", "m_VerticalScrollbar"] {
            let scene = &self.tree.scene;
            let is_apart = |bar: &_| content.is_none_or(|content| scene.ancestors(content).all(|above| above != *bar));
            if let Some(bar) = self.node_at(&self.fields[name]).filter(is_apart) {
                self.tree.scene[bar].active = false;
                self.approximated("a scroll view is dragged, and its scrollbars are hidden");
            }
        }
    }
}
