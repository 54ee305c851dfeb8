//! Fields that say whether, and how far, a reaction applies.

use resobridge_bindings::engine::{
    BooleanValueDriver, ConstantLerpValue, IField, IValue, LinearMapper1D, MultiBoolConditionDriver,
    MultiBoolConditionDriverCondition, MultiBoolConditionDriverConditionMode, ValueEqualityDriver, ValueGradientDriver,
    ValueGradientDriverPoint,
};
use resobridge_bindings::{Handle, Setting, Target};
use resobridge_bridge::Context;
use resobridge_scene::behaviour::{Condition, StateValue, Test};

use super::parts::{Bench, generic, to};
use super::states::Held;

/// Keeps rounding from putting a number that is exactly at a threshold below it.
const THRESHOLD_SLACK: f32 = 1e-5;

/// True or false.
#[derive(Clone)]
pub struct Signal {
    pub field: Target,
    /// It holds while the field is false.
    pub is_inverted: bool,
    /// What the field starts as.
    first: bool,
}

/// From 0 to 1.
#[derive(Clone)]
pub struct Weight {
    pub field: Target,
    pub first: f32,
}

fn field<T>(target: &Target) -> Handle<IField<T>> {
    Handle::new(target.clone())
}

impl Signal {
    pub fn of(condition: &Condition, context: &mut Context<'_>) -> Result<Self, String> {
        let state = Held::one(&condition.state, context)?;
        match &condition.test {
            Test::Is(value) => Self::equality(&state, value, context),
            Test::IsNot(value) => Self::equality(&state, value, context).map(Self::inverted),
            Test::AtLeast(least) => Self::comparison(&state, *least, context),
            Test::Below(least) => Self::comparison(&state, *least, context).map(Self::inverted),
            other => Err(format!("{other:?} is not supported")),
        }
    }

    /// Whether all of them hold. `None` if there are none.
    pub fn all(mut signals: Vec<Self>, bench: &Bench, context: &mut Context<'_>) -> Option<Self> {
        if signals.len() < 2 {
            return signals.pop();
        }
        let (bench, first) = (bench.part("all"), signals.iter().all(Self::holds_at_first));
        let holder = bench.holder("bool", first, context);
        let condition = |own: &Self| {
            MultiBoolConditionDriverCondition::new().field(field::<bool>(&own.field)).invert(own.is_inverted)
        };
        let driver = MultiBoolConditionDriver::new().mode(MultiBoolConditionDriverConditionMode::All);
        bench.add("driver", driver.conditions(signals.iter().map(condition)).target(field::<bool>(&holder)), context);
        Some(Self { field: holder, is_inverted: false, first })
    }

    pub fn holds_at_first(&self) -> bool {
        self.first != self.is_inverted
    }

    /// Declares a driver that gives `target` one value while this holds, and else the other. Returns their fields.
    pub fn choose(
        &self,
        (held, target): (&str, &Target),
        [on, off]: [Setting; 2],
        bench: &Bench,
        context: &mut Context<'_>,
    ) -> [Target; 2] {
        let names = if self.is_inverted { ["FalseValue", "TrueValue"] } else { ["TrueValue", "FalseValue"] };
        let members = [("State", self.first.into()), ("TargetField", to(target)), (names[0], on), (names[1], off)];
        let driver = bench.add("choice", generic::<BooleanValueDriver<f32>, _>(held, members), context);
        bench.copy("choice input", "bool", (&self.field, driver.member_named("State").target()), context);
        names.map(|name| driver.member_named(name).into_target())
    }

    fn inverted(self) -> Self {
        Self { is_inverted: !self.is_inverted, ..self }
    }

    fn equality(state: &Held, value: &StateValue, context: &mut Context<'_>) -> Result<Self, String> {
        let wanted = state.setting(value)?;
        let name = match value {
            StateValue::Bool(is_on) => {
                return Ok(Self {
                    field: state.field.clone(),
                    is_inverted: !is_on,
                    first: state.first() == true.into(),
                });
            }
            StateValue::Option(name) => format!("is {name:?}"),
            StateValue::Number(number) => format!("is {number}"),
        };
        Ok(Self::shared(&state.bench.part(name), state.first() == wanted, context, |bench, holder, context| {
            let members = [
                ("TargetValue", to(&state.field)),
                ("Reference", wanted),
                ("Target", to(holder)),
                ("Invert", false.into()),
                ("UseApproximateComparison", matches!(value, StateValue::Number(_)).into()),
            ];
            bench.add("driver", generic::<ValueEqualityDriver<f32>, _>(state.held(), members), context);
        }))
    }

    fn comparison(state: &Held, least: f32, context: &mut Context<'_>) -> Result<Self, String> {
        let [min, max, _] = state.range("cannot be compared with a number")?;
        let share = (least - min) / (max - min) - THRESHOLD_SLACK;
        Ok(Weight::of(state, context)?.reaches(share, &state.bench.part(format_args!("from {least}")), context))
    }

    /// A field that `drive` is asked to drive, unless another reaction has asked the same.
    fn shared(
        bench: &Bench,
        first: bool,
        context: &mut Context<'_>,
        drive: impl FnOnce(&Bench, &Target, &mut Context<'_>),
    ) -> Self {
        let field = bench.handle::<()>("value", context).member_named("Value").into_target();
        if !bench.has("value", context) {
            bench.holder("bool", first, context);
            drive(bench, &field, context);
        }
        Self { field, is_inverted: false, first }
    }
}

impl Weight {
    /// Where a number stands in its range.
    pub fn of(state: &Held, context: &mut Context<'_>) -> Result<Self, String> {
        let [min, max, value] = state.range("cannot say how far")?;
        let (bench, first) = (state.bench.part("share"), ((value - min) / (max - min)).clamp(0.0, 1.0));
        let holder = bench.handle::<()>("value", context).member_named("Value").into_target();
        if !bench.has("value", context) {
            bench.holder("float", first, context);
            let mapper = LinearMapper1D::new().source(Handle::<IValue<f32>>::new(state.field.clone()));
            let mapper = mapper.source_min(min).source_max(max).target_min(0.0).target_max(1.0);
            bench.add("driver", mapper.clamp(true).allow_reverse_mapping(false).target(field::<f32>(&holder)), context);
        }
        Ok(Self { field: holder, first })
    }

    /// `full`, or else 1, while `signal` holds, and 0 otherwise.
    pub fn gated(full: Option<Self>, signal: &Signal, bench: &Bench, context: &mut Context<'_>) -> Self {
        let (bench, most) = (bench.part("gate"), full.as_ref().map_or(1.0, |full| full.first));
        let first = if signal.holds_at_first() { most } else { 0.0 };
        let holder = bench.holder("float", first, context);
        let [on, _] = signal.choose(("float", &holder), [most.into(), 0.0_f32.into()], &bench, context);
        full.into_iter().for_each(|full| bench.copy("input", "float", (&full.field, &on), context));
        Self { field: holder, first }
    }

    /// Follows this at a steady rate, which takes `seconds` from end to end.
    pub fn slowed(self, seconds: f32, bench: &Bench, context: &mut Context<'_>) -> Self {
        let bench = bench.part("fade");
        let holder = bench.holder("float", self.first, context);
        let lerp = ConstantLerpValue::<f32>::new().target_value(self.first).speed(seconds.recip()).write_back(false);
        let lerp = bench.add("driver", lerp.value(field::<f32>(&holder)), context);
        bench.copy(
            "input",
            "float",
            (&self.field, lerp.member(ConstantLerpValue::<f32>::TARGET_VALUE).target()),
            context,
        );
        Self { field: holder, ..self }
    }

    /// Whether this is `share` or more.
    pub fn reaches(&self, share: f32, bench: &Bench, context: &mut Context<'_>) -> Signal {
        Signal::shared(bench, self.first >= share, context, |bench, holder, context| {
            let steps = [0.0, share, 1.0].into_iter().enumerate();
            let steps = steps.filter(|&(index, position)| index != 1 || (position > 0.0 && position < 1.0));
            let points =
                steps.map(|(_, position)| ValueGradientDriverPoint::new().position(position).value(position >= share));
            let driver = ValueGradientDriver::<bool>::new().progress(self.first).interpolate(false).points(points);
            let driver = bench.add("driver", driver.target(field::<bool>(holder)), context);
            bench.copy(
                "input",
                "float",
                (&self.field, driver.member(ValueGradientDriver::<bool>::PROGRESS).target()),
                context,
            );
        })
    }
}
