//! Behaviour that a program declares.

use std::sync::Arc;

use resobridge::bindings::engine::{ButtonEvents, IButton, IField, TouchButton, ValueAdd, ValueField};
use resobridge::glam::Vec4;
use resobridge::scene::animation::{MaterialProperty, Target};
use resobridge::scene::behaviour::{Action, Button, Change, Condition, Reaction, State, StateRef};
use resobridge::scene::components::{Generic, MeshRenderer};
use resobridge::scene::{Material, Node, NodeId, Primitive, Scene};
use resobridge::{ComponentConverter, Context, ConvertError, Rank, testing};

use super::*;

/// Its node switches an alarm on, and counts how often that was done.
struct Alarm;

impl ComponentConverter for Alarm {
    type Source = Generic;

    fn name(&self) -> &str {
        "alarm"
    }

    fn convert(&self, _: &Generic, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let node = context.node_id();
        context.attach(node, Button::new([Action::set(StateRef::named(node, "Alarm"), true)]));
        let own = context.add("user/button", TouchButton::new().accept_remote_touch(true));
        let count = context.add("user/count", ValueField::<i32>::new().value(0));
        let count = count.member(ValueField::<i32>::VALUE).upcast::<IField<i32>>();
        let mut flux = context.flux(&context.slot(), "user/graph");
        let (now, one) = (flux.read(&count), flux.constant(1));
        let sum = flux.add(ValueAdd::<i32>::new().a(&now).b(&one));
        let write = flux.write(&count).value(&sum);
        let (write, button) = (flux.add(write), flux.global::<IButton>(&own.upcast()));
        flux.add(ButtonEvents::new().button(&button).pressed(&write));
        Ok(())
    }
}

#[test]
fn a_converter_attaches_a_button_and_builds_a_typed_graph() {
    let (mut scene, paint) = (Scene::new("Room"), Arc::new(Material::new("Paint", "glTF/unlit")));
    let cube = || MeshRenderer::new(Arc::new(Primitive::Box { size: Vec3::ONE }.mesh()), vec![Arc::clone(&paint)]);
    let tint = Target::Material(Arc::clone(&paint), MaterialProperty::Value("baseColorFactor".into()));
    let red = Change::Value(tint, Vec4::new(1.0, 0.0, 0.0, 1.0));
    scene[NodeId::ROOT].add(State::switch("Alarm", false));
    scene[NodeId::ROOT].add(Reaction::when(Condition::is(StateRef::named(NodeId::ROOT, "Alarm"), true), [red]));
    scene.add(NodeId::ROOT, Node::new("Bell").with(cube()).with(Generic::new("alarm", serde_json::json!({}))));
    let converted = testing::convert_with(Arc::new(scene), |settings| {
        settings.registry.add_component_converter(Alarm, Rank::User);
    });
    let converted = converted.unwrap();
    assert!(converted.warnings.is_empty(), "{:?}", converted.warnings);
    let visitor = converted.world.join();
    let green = || {
        visitor
            .sees(|world| world.components("UnlitMaterial")[0].get::<resobridge::link::ColorX>("TintColor").unwrap().g)
    };
    assert_eq!(green(), 1.0);
    (0..2).for_each(|_| visitor.click("Bell").unwrap());
    assert_eq!(green(), 0.0);
    assert_eq!(
        visitor.sees(|world| world.find("Bell").unwrap().component("ValueField").unwrap().get::<i32>("Value")),
        Some(2)
    );
}
