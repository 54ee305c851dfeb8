//! Reading and writing the scene.
//!
//! How an engine field follows from a value is known to the animation converter, as a function that only runs here. A
//! constant is simply put through it. For any other value it is probed, and rebuilt in the graph if it is a straight
//! line or a power.

use std::collections::BTreeSet;

use glam::Vec4;
use resobridge_bindings::Target;
use resobridge_bridge::Context;
use resobridge_scene::animation::{self, Clip, Curve, Interpolation, Track};
use resobridge_scene::behaviour::program::{Constant, ExpressionId, Form, Kind, Place, PlaceId, Program, Step};
use resobridge_scene::{Diagnostic, Impact};

use super::graph::{Graph, member, type_name};
use super::values::{AXES, for_kind};
use super::{Result, left_out};
use crate::animation::{FieldKind, fields};

const CHANNELS: [&str; 4] = ["R", "G", "B", "A"];
/// Shares of a value's usual size. They differ, to show if one number depends on another.
const PROBE: Vec4 = Vec4::new(0.5, 0.7, 0.9, 0.4);
const LINE_TOLERANCE: f32 = 0.001;
/// The sRGB curve is this near to a power.
const POWER_TOLERANCE: f32 = 0.02;

/// An engine field that follows a place.
pub struct Written {
    pub field: Target,
    kind: FieldKind,
    formula: Box<dyn Fn(Vec4) -> Vec4>,
    /// The largest value that is probed.
    size: f32,
}

enum Law {
    Line { slope: Vec4, shift: Vec4 },
    Power { factor: f32, exponent: f32 },
}

/// For each place, its fields. Reports those that are written but have none.
pub fn resolve(program: &Program, context: &mut Context<'_>) -> Result<Vec<Vec<Written>>> {
    let places: Vec<Vec<Written>> = program.places.iter().map(|place| fields_of(place, context)).collect();
    let set = program.steps.iter().filter_map(|step| if let Step::Set(place, _) = step { Some(place.0) } else { None });
    let (mut taken, mut losses) = (BTreeSet::new(), Vec::new());
    for index in set.collect::<BTreeSet<usize>>() {
        let place = &program.places[index];
        if places[index].iter().any(|written| !taken.insert(&written.field)) {
            return Err(left_out(format!(
                "it changes {} and something else that the engine holds as one",
                name(place, context)
            )));
        }
        let is_drawn = match &place.target {
            animation::Target::Material(material, _) => !context.declared_materials(material).is_empty(),
            _ => true,
        };
        losses.extend((is_drawn && places[index].is_empty()).then(|| name(place, context)));
    }
    if !losses.is_empty() {
        let warning = Diagnostic::warning("program-loss", "its logic cannot change these, so they stay as they are");
        context.report(warning.listing(losses).impact(Impact::Behaviour));
    }
    Ok(places)
}

pub fn name(place: &Place, context: &Context<'_>) -> String {
    match &place.target {
        animation::Target::Node(node, property) => format!("{property:?} of {:?}", context.scene().path(*node)),
        animation::Target::Material(material, animation::MaterialProperty::Value(name)) => {
            format!("{name} of material {:?}", material.name)
        }
        animation::Target::Material(material, property) => format!("{property:?} of material {:?}", material.name),
        other => format!("{other:?}"),
    }
}

fn fields_of(place: &Place, context: &mut Context<'_>) -> Vec<Written> {
    let any_curve = Curve::new(Interpolation::Step, vec![0.0], vec![Vec4::W]);
    let clip = Clip::new("", any_curve.map(|curve| Track::new(place.target.clone(), curve)).into_iter().collect());
    let size = Some(place.rest.x.abs()).filter(|size| size.is_finite() && *size > 1.0).unwrap_or(1.0);
    let mut all = Vec::new();
    for field in fields(&[&clip], context, &mut Vec::new()) {
        let (is_input, formula) = (Vec::from_iter(field.inputs.iter().map(|input| input[0].is_some())), field.formula);
        let formula = move |value| formula(&Vec::from_iter(is_input.iter().map(|is_own| is_own.then_some(value))));
        let [low, high] = [PROBE * size / 4.0, Vec4::splat(size)].map(&formula);
        if !is_near(low, high, LINE_TOLERANCE) {
            all.push(Written { field: field.member.into_target(), kind: field.kind, formula: Box::new(formula), size });
        }
    }
    all
}

fn is_near(a: Vec4, b: Vec4, tolerance: f32) -> bool {
    a.abs_diff_eq(b, tolerance * b.abs().max_element())
}

impl Written {
    /// A key's numbers. Those that a value of this kind lacks are as at rest.
    fn at(&self, numbers: &[f32], rest: Vec4) -> Vec4 {
        (self.formula)(Vec4::from_array(std::array::from_fn(|index| {
            numbers.get(index).copied().unwrap_or(rest[index])
        })))
    }

    fn law(&self, kind: Kind, rest: Vec4) -> Option<Law> {
        let at = |shares: Vec4| self.at(&(shares * self.size).to_array()[..kind.width().min(4)], rest);
        let probe = if kind.width() == 1 { Vec4::splat(PROBE.x) } else { PROBE };
        let (low, probed, high) = (at(Vec4::splat(0.25)), at(probe), at(Vec4::ONE));
        let tidy = |number: f32| if (number - number.round()).abs() < 1e-5 { number.round() } else { number };
        let slope = ((high - low) / (0.75 * self.size)).map(tidy);
        let shift = ((high - slope * self.size) / self.size).map(tidy) * self.size;
        if is_near(probe * self.size * slope + shift, probed, LINE_TOLERANCE) {
            return Some(Law::Line { slope, shift });
        }
        let exponent = (high.x / probed.x).log2();
        let is_power = is_near(Vec4::X * high.x * 0.25_f32.powf(exponent), low, POWER_TOLERANCE);
        let factor = high.x / self.size.powf(exponent);
        (kind == Kind::Float && self.kind == FieldKind::Float && is_power).then_some(Law::Power { factor, exponent })
    }
}

impl Graph<'_, '_, '_> {
    pub fn read_place(&mut self, id: PlaceId, kind: Kind) -> Result<Target> {
        let (place, places) = (&self.program.places[id.0], self.places.clone());
        match &places[id.0][..] {
            [own] if own.kind == FieldKind::Rotation => {
                self.read(own.kind.type_name(), &own.field).and_then(|rotation| self.as_vector(&rotation))
            }
            [own] if own.kind.type_name() == type_name(kind) => self.read(own.kind.type_name(), &own.field),
            _ => self.constant(Constant::from_numbers(kind, &place.rest.to_array())),
        }
    }

    /// One write for each of the place's fields.
    pub fn set_place(&mut self, id: PlaceId, value: ExpressionId) -> Result<Vec<Target>> {
        let (place, expression) = (&self.program.places[id.0], &self.program.expressions[value.0]);
        let mut writes = Vec::new();
        for written in &self.places.clone()[id.0] {
            let held = written.kind.type_name();
            let output = if let Form::Constant(constant) = expression.form {
                self.holder(
                    &format!("ValueInput<{held}>"),
                    written.kind.setting(written.at(&constant.numbers(), place.rest)),
                )?
            } else {
                let Some(law) = written.law(expression.kind, place.rest) else {
                    return Err(left_out(format!(
                        "{} can only be set to fixed values",
                        name(place, self.flux.context())
                    )));
                };
                let value = self.output(value)?;
                self.follow(law, (&value, expression.kind), written.kind)?
            };
            writes.push(self.write(held, &written.field, &output)?);
        }
        Ok(writes)
    }

    fn follow(&mut self, law: Law, (value, kind): (&Target, Kind), field: FieldKind) -> Result<Target> {
        let (slope, shift) = match law {
            Law::Line { slope, shift } => (slope.to_array(), shift.to_array()),
            Law::Power { factor, exponent } => {
                let exponent = self.float(exponent)?;
                let power = self.calculation("Pow_Float", &[("N", value), ("Power", &exponent)])?;
                return self.on_line(&power, factor, 0.0);
            }
        };
        let is_same = (0..kind.width().min(4)).all(|index| slope[index] == 1.0 && shift[index] == 0.0);
        let (pack, names) = match field {
            FieldKind::Rotation => return self.as_rotation(value),
            _ if is_same && field.type_name() == type_name(kind) => return Ok(value.clone()),
            FieldKind::Bool | FieldKind::Float => return self.on_line(value, slope[0], shift[0]),
            FieldKind::Float2 => ("Pack_Float2", &AXES[..2]),
            FieldKind::Float3 => ("Pack_Float3", &AXES[..3]),
            FieldKind::LinearColor => ("Pack_ColorX", &CHANNELS[..]),
        };
        let mut inputs = Vec::new();
        for index in 0..names.len() {
            inputs.push(match kind {
                _ if slope[index] == 0.0 => self.float(shift[index])?,
                Kind::Float => self.on_line(value, slope[index], shift[index])?,
                _ => {
                    let numbers = self.calculation(&for_kind("Unpack_T", kind), &[("V", value)])?;
                    self.on_line(&member(&numbers, AXES[index]), slope[index], shift[index])?
                }
            });
        }
        let is_color = field == FieldKind::LinearColor;
        let profile = is_color.then(|| self.holder("ValueInput<ColorProfile>", "Linear".into())).transpose()?;
        let wires = names.iter().copied().zip(&inputs).chain(profile.iter().map(|profile| ("Profile", profile)));
        self.calculation(pack, &Vec::from_iter(wires))
    }

    /// `number` x `slope` + `shift`
    pub fn on_line(&mut self, number: &Target, slope: f32, shift: f32) -> Result<Target> {
        let mut result = number.clone();
        for (operator, operand, neutral) in [("ValueMul<float>", slope, 1.0), ("ValueAdd<float>", shift, 0.0)] {
            if operand != neutral {
                let operand = self.float(operand)?;
                result = self.operator(operator, &result, &operand)?;
            }
        }
        Ok(result)
    }
}
