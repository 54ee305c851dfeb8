//! What the bridge does for a converter: drives, cycles, defaults, failures and once-only effects.

use resobridge::bindings::engine::{self, BoxCollider, IWorldElement, ReferenceField, Slot, Spinner};
use resobridge::glam::Vec3;
use resobridge::link::Content;
use resobridge::sandbox::Action;
use resobridge::scene::{Material, NodeId, SourceComponent};
use resobridge::{
    Bridge, ComponentConverter, Context, ConvertError, Effect, MaterialContext, MaterialConverter, MaterialHandle, Rank,
};

use crate::stage::{Stage, item, reference, reported};

pub struct Failing;

impl MaterialConverter for Failing {
    fn name(&self) -> &str {
        "failing"
    }

    fn shaders(&self) -> Vec<&str> {
        vec!["failing"]
    }

    fn convert(&self, _: &Material, _: &mut MaterialContext<'_>) -> Result<MaterialHandle, ConvertError> {
        Err(ConvertError::new("on purpose"))
    }
}

/// A source component that is its own converter.
#[derive(Clone, Debug)]
pub struct Declares(pub fn(&mut Context<'_>));

impl SourceComponent for Declares {
    fn kind(&self) -> &str {
        "Declares"
    }
}

impl ComponentConverter for Declares {
    type Source = Self;

    fn name(&self) -> &str {
        "declares"
    }

    fn convert(&self, source: &Self, context: &mut Context<'_>) -> Result<(), ConvertError> {
        source.0(context);
        Ok(())
    }
}

pub fn stage_with(declare: fn(&mut Context<'_>)) -> Stage {
    let mut stage = Stage::new([item("Thing")]);
    stage.settings.registry.add_component_converter(Declares(|_| {}), Rank::User);
    redeclare(&stage, declare);
    stage
}

pub fn redeclare(stage: &Stage, declare: fn(&mut Context<'_>)) {
    stage.model().item(0).extras = vec![Box::new(Declares(declare))];
}

pub fn spin(context: &mut Context<'_>, key: &str, node: NodeId) {
    context.add(key, Spinner::new().target(context.slot_of(node).member(Slot::ROTATION)));
}

#[test]
fn a_drive_is_released_before_another_takes_its_field() {
    let mut stage = stage_with(|context| spin(context, "first", context.node_id()));
    stage.sync();
    redeclare(&stage, |context| spin(context, "second", context.node_id()));
    stage.reload();
    stage.sync();
    stage.assert_like_fresh();
    stage.assert_settled();
}

#[test]
fn a_driven_field_is_no_edit_and_returns_to_rest_with_its_drive_gone() {
    let mut stage = stage_with(|context| spin(context, "spin", context.node_id()));
    stage.sync();
    stage.set_slot(&stage.slot("Scene/Thing"), "rotation", resobridge::glam::Quat::from_rotation_x(1.0));
    assert_eq!(stage.run(async |bridge| bridge.status().await).unwrap().edits, []);
    redeclare(&stage, |_| {});
    assert_eq!(reported(&stage.sync(), "conflict"), [""; 0]);
    stage.assert_like_fresh();
}

#[test]
fn components_can_refer_to_each_other_and_to_members_that_are_not_set() {
    let mut stage = stage_with(|context| {
        type Pointer = ReferenceField<IWorldElement>;
        let second = context.handle_to::<Pointer>("second");
        let first = context.add("first", Pointer::new().reference(second.member(Pointer::ENABLED)));
        context.add("second", Pointer::new().reference(&first));
    });
    stage.sync();
    let targets = stage.world.read(|world| {
        let pointers = world.find("Scene/Thing").unwrap().components().into_iter();
        pointers.filter_map(|pointer| pointer.target("Reference")).count()
    });
    assert_eq!(targets, 2);
    stage.assert_settled();
}

#[test]
fn a_value_that_is_no_longer_set_returns_to_the_engines_default() {
    let mut stage = stage_with(|context| _ = context.add("light", engine::Light::new().range(3.0).enabled(false)));
    stage.sync();
    redeclare(&stage, |context| _ = context.add("light", engine::Light::new().range(3.0)));
    assert_eq!(stage.writes(), ["UpdateComponent Scene/Thing:Light {Enabled}"]);
    assert_eq!(stage.get(&stage.component("Scene/Thing", "Light"), "Enabled"), true.into());
    stage.assert_settled();
}

#[test]
fn a_converter_that_fails_keeps_its_earlier_work() {
    let mut stage = stage_with(|context| _ = context.add("light", engine::Light::new()));
    stage.sync();
    redeclare(&stage, |context| (0..2).for_each(|_| _ = context.add("box", BoxCollider::new())));
    assert_eq!(reported(&stage.sync(), "converter-failed"), ["Thing"]);
    redeclare(&stage, |_| panic!("on purpose"));
    assert_eq!(stage.writes(), [""; 0]);
    assert!(stage.world.tree().contains("Thing  [Comment, Light]"));
}

/// Takes back the node's light and then fails, or panics when it is merely asked.
struct Meddles {
    panics_when_asked: bool,
}

impl ComponentConverter for Meddles {
    type Source = Declares;

    fn name(&self) -> &str {
        "a-meddler"
    }

    fn accepts(&self, _: &Declares) -> bool {
        assert!(!self.panics_when_asked, "on purpose");
        true
    }

    fn stage(&self) -> resobridge::Stage {
        resobridge::Stage::Last
    }

    fn convert(&self, _: &Declares, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let light = context.declared(context.node_id(), "light").unwrap().target();
        context.withdraw(&light);
        Err(ConvertError::new("on purpose"))
    }
}

#[test]
fn a_converter_that_fails_leaves_others_work_alone() {
    for panics_when_asked in [false, true] {
        let mut stage = stage_with(|_| {});
        stage.model().item(0).light = Some(1.0);
        stage.sync();
        stage.settings.registry.add_component_converter(Meddles { panics_when_asked }, Rank::User);
        stage.restart();
        let report = stage.sync();
        assert_eq!((reported(&report, "converter-failed"), report.counts.removed), (vec!["Thing"], 0));
    }
}

#[test]
fn a_follow_up_that_panics_is_reported_once() {
    let mut stage = stage_with(|context| {
        let call = BoxCollider::call_set_from_local_bounds(&context.add("box", BoxCollider::new()));
        context.once("fit", Effect::call(call).then(|_| panic!("on purpose")));
    });
    assert!(stage.sync().diagnostics.iter().any(|diagnostic| diagnostic.code == "converter-failed"));
    stage.assert_settled();
}

pub fn call_once(context: &mut Context<'_>) {
    let collider = context.add("box", BoxCollider::new().size(Vec3::ONE));
    let (slot, call) = (context.slot(), BoxCollider::call_set_from_local_bounds(&collider));
    let effect = Effect::call(call).if_refused("do it by hand").then(move |follow_up| {
        if follow_up.find::<ReferenceField<IWorldElement>>(&slot).is_empty() {
            follow_up.add(&slot, ReferenceField::<IWorldElement>::new().reference(&collider));
        }
    });
    context.once("fit", effect);
}

#[test]
fn an_effect_happens_once() {
    let mut stage = stage_with(call_once);
    assert_eq!(stage.writes().iter().filter(|write| write.starts_with("CallMethod")).count(), 1);
    let added = stage.component("Scene/Thing", "ReferenceField<IWorldElement>");
    assert_eq!(stage.get(&added, "Reference"), reference(&stage.component("Scene/Thing", "BoxCollider")));
    stage.set(&added, "Reference", Content::Reference(None));
    stage.reload();
    stage.assert_settled();
}

#[test]
fn a_refused_effect_is_reported_and_only_a_revert_tries_it_again() {
    let mut stage = stage_with(call_once);
    stage.world.fail_writes_where(|entry| entry.action == Action::CallMethod);
    let report = stage.sync();
    assert!(
        report.diagnostics.iter().any(|diagnostic| diagnostic.remedy.as_deref() == Some("do it by hand")),
        "{report:?}"
    );
    stage.world.clear_faults();
    stage.assert_settled();
    assert_eq!(
        reported(&stage.run(async |bridge: &mut Bridge| bridge.revert(None).await).unwrap(), "call-refused"),
        [""; 0]
    );
    stage.component("Scene/Thing", "ReferenceField<IWorldElement>");
}

#[test]
fn an_effect_happens_again_on_a_node_that_comes_back() {
    let mut stage = stage_with(call_once);
    stage.sync();
    stage.delete_slot(&stage.slot("Scene/Thing"));
    stage.model().item(0).position.y = 1.0;
    assert_eq!(stage.writes().iter().filter(|write| write.starts_with("CallMethod")).count(), 1);
    stage.assert_settled();
}
