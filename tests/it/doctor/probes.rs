//! Every probe holds in a world that behaves as assumed, and misses in one that does not.

use std::collections::BTreeSet;
use std::future::pending;
use std::time::Duration;

use resobridge::Settings;
use resobridge::bindings::schema;
use resobridge::glam::Vec3;
use resobridge::link::{
    Component, Content, Endpoint, Field, Import, Member, MemberDefinition, Members, Operation, ReplyBody, Slot, Value,
};
use resobridge::sandbox::{Action, Options, Quirk, Sandbox};
use resobridge_doctor::{Report, Verdict, checked_types, examine_only, probe_names};

use super::{add_slot, everything};
use crate::support::{PATIENCE, test_scene};

fn lively_world() -> Sandbox {
    let mut options = Options::default();
    options.real_time = true;
    Sandbox::start(options).unwrap()
}

async fn examine(world: &Sandbox, limit: Duration, wanted: impl Fn(&str) -> bool) -> Report {
    let mut settings = Settings::new(Endpoint::local(world.port()));
    let timeouts = &mut settings.timeouts;
    (timeouts.greeting, timeouts.request, timeouts.import) = (PATIENCE, PATIENCE, limit);
    settings.retry_pause = Duration::ZERO;
    examine_only(settings, pending(), wanted).await
}

fn verdict(report: &Report, probe: &str) -> Verdict {
    report.probes.iter().find(|row| row.probe == probe).unwrap().verdict
}

/// Changes the members of each component that is added or updated. The flag is true for an add.
fn written(world: &Sandbox, change: fn(&mut Members, bool)) {
    world.rewrite_operations(move |operation| match operation {
        Operation::AddComponent { data, .. } => change(&mut data.members, true),
        Operation::UpdateComponent { data } => change(&mut data.members, false),
        _ => {}
    });
}

fn slots_written(world: &Sandbox, change: fn(&mut Slot, bool)) {
    world.rewrite_operations(move |operation| match operation {
        Operation::AddSlot { data } => change(data, true),
        Operation::UpdateSlot { data } => change(data, false),
        _ => {}
    });
}

fn answered(world: &Sandbox, change: fn(&mut ReplyBody)) {
    world.rewrite_replies(move |reply| change(&mut reply.body));
}

/// Changes each member of each component that is read.
fn read(world: &Sandbox, change: fn(&mut Member)) {
    world.rewrite_replies(move |reply| {
        if let ReplyBody::ComponentData { data } = &mut reply.body {
            each_member(&mut data.members, change);
        }
    });
}

fn each_member(members: &mut Members, change: fn(&mut Member)) {
    for member in members.values_mut() {
        change(member);
        if let Content::List(elements) = &mut member.content {
            elements.iter_mut().for_each(change);
        }
    }
}

fn each_slot(slot: &mut Slot, change: fn(&mut Slot)) {
    change(slot);
    slot.children.iter_mut().for_each(|child| each_slot(child, change));
}

fn slots_read(world: &Sandbox, change: fn(&mut Slot)) {
    world.rewrite_replies(move |reply| {
        if let ReplyBody::SlotData { data, .. } = &mut reply.body {
            each_slot(data, change);
        }
    });
}

fn without(members: &mut Members, name: &str) {
    members.shift_remove(name);
}

fn drop_lists(members: &mut Members, condition: bool) {
    members.retain(|_, member| !(condition && matches!(member.content, Content::List(_))));
}

fn refuse(world: &Sandbox, kind: &'static str) {
    world.fail_imports_where(move |import| import.kind() == kind);
}

fn hide_methods(body: &mut ReplyBody) {
    if let ReplyBody::ComponentDefinitionData { definition } = body {
        definition.methods.clear();
    }
}

/// Each probe, and a way to break what it assumes.
#[expect(clippy::type_complexity, reason = "it is a table")]
const BREAKAGES: &[(&str, fn(&Sandbox))] = &[
    ("connection", |world| world.rewrite_replies(|reply| reply.success = false)),
    ("leftovers", |world| {
        add_slot(world, "copy", "Root", "resobridge doctor rbKilled00");
        let mut data = Slot::new("copy");
        data.tag = Some(Some("resobridge:doctor:rbKilled00".to_owned()).into());
        world.apply(&Operation::UpdateSlot { data }).unwrap();
    }),
    ("version", |world| {
        answered(world, |body| {
            if let ReplyBody::SessionData(session) = body {
                session.resonite_link_version = "0.14.0.0".into();
            }
        });
    }),
    ("types", |world| world.lack_type("TextRenderer").unwrap()),
    ("method-calls", |world| world.fail_writes_where(|entry| entry.action == Action::CallMethod)),
    ("environment-methods", |world| answered(world, hide_methods)),
    ("avatar-method", |world| answered(world, hide_methods)),
    ("avatar-method", |world| world.lack_type("AvatarCreator").unwrap()),
    ("batch-order", |world| world.add_quirk(Quirk::ReversesBatches)),
    ("batch-failure", |world| world.add_quirk(Quirk::StopsBatchesAtAFailure)),
    ("large-batch", |world| world.add_quirk(Quirk::CutsBatchesShort)),
    ("not-found", |world| world.rewrite_replies(|reply| reply.error_info = Some("No such element".into()))),
    ("reading", |world| slots_read(world, |slot| slot.name = slot.name.take().filter(|_| !slot.is_reference_only))),
    ("moving", |world| slots_written(world, |slot, is_new| slot.parent = slot.parent.take().filter(|_| is_new))),
    ("removing", |world| world.add_quirk(Quirk::KeepsRemovedChildren)),
    ("turns", |world| {
        slots_read(world, |slot| {
            slot.children.retain(|own| own.name.as_ref().and_then(|name| name.value.as_deref()) != Some("probe"))
        })
    }),
    ("tags", |world| slots_written(world, |slot, is_new| slot.tag = slot.tag.take().filter(|_| is_new))),
    ("companions", |world| {
        slots_read(world, |slot| {
            let is_light = |own: &Component| own.component_type.as_ref().is_some_and(|name| name.ends_with(".Light"));
            slot.components.extend(slot.components.iter().any(is_light).then(Component::default));
        });
    }),
    ("values", |world| {
        slots_written(world, |slot, _| {
            slot.rotation.iter_mut().for_each(|field| field.value = field.value.normalize())
        });
    }),
    ("long-text", |world| {
        slots_written(world, |slot, _| {
            slot.tag.iter_mut().flat_map(|tag| &mut tag.value).for_each(|tag| tag.truncate(64))
        });
    }),
    ("omitted-members", |world| {
        slots_written(world, |slot, is_new| {
            if !is_new {
                slot.position.get_or_insert(Vec3::ZERO.into());
                slot.name.get_or_insert(None.into());
            }
        });
    }),
    ("new-lists", |world| written(world, drop_lists)),
    ("list-growth", |world| written(world, |members, is_new| drop_lists(members, !is_new))),
    ("dictionaries", |world| written(world, |members, _| without(members, "Bones"))),
    ("playback", |world| written(world, |members, _| without(members, "playback"))),
    ("new-objects", |world| slots_written(world, |slot, _| slot.is_persistent = Some(false.into()))),
    ("defaults", |world| {
        read(world, |member| {
            if member.content == Content::from(-1) {
                member.content = 0.into();
            }
        });
    }),
    ("references", |world| {
        written(world, |members, _| {
            each_member(members, |member| {
                if let Content::Reference(target) = &mut member.content {
                    *target = None;
                }
            });
        });
    }),
    ("removed-targets", |world| {
        read(world, |member| {
            if let Content::Reference(target) = &mut member.content {
                target.get_or_insert("Reso_DEAD".into());
            }
        });
    }),
    ("member-ids", |world| written(world, |members, _| each_member(members, |member| member.id = None))),
    ("engine-ids", |world| read(world, |member| member.id = None)),
    ("shared-ids", |world| world.add_quirk(Quirk::ForgetsIdsOnConnecting)),
    ("mesh", |world| refuse(world, "importMeshRawData")),
    ("skinned-mesh", |world| {
        world.fail_imports_where(|import| matches!(import, Import::MeshRawData(mesh) if !mesh.bones.is_empty()));
    }),
    ("texture", |world| refuse(world, "importTexture2DRawData")),
    ("texture", |world| written(world, |members, _| without(members, "URL"))),
    ("hdr-texture", |world| refuse(world, "importTexture2DRawDataHDR")),
    ("cubemap", |world| refuse(world, "importCubemapRawData")),
    ("hdr-cubemap", |world| refuse(world, "importCubemapRawDataHDR")),
    ("audio", |world| refuse(world, "importAudioClipRawData")),
    ("image-file", |world| refuse(world, "importTexture2DFile")),
    ("unusual-path", |world| {
        world.fail_imports_where(
            |import| matches!(import, Import::Texture2DFile { file_path } if !file_path.is_ascii()),
        );
    }),
    ("absent-file", |world| {
        world.rewrite_replies(|reply| {
            if reply.error_info.as_ref().is_some_and(|text| text.contains("absent.png")) {
                (reply.success, reply.error_info) = (true, None);
                reply.body = ReplyBody::AssetData { asset_url: "local://sandbox/absent.png".into() };
            }
        });
    }),
    ("audio-file", |world| refuse(world, "importAudioClipFile")),
    ("parallel-imports", |world| {
        answered(world, |body| {
            if let ReplyBody::AssetData { asset_url } = body {
                *asset_url = "https://localhost/the-same".into();
            }
        });
    }),
    ("skin-lists", |world| {
        read(world, |member| {
            if let Content::Field(Field::Value(Value::Float(weight))) = &mut member.content {
                *weight = 0.0;
            }
        });
    }),
    ("drives-accepted", |world| written(world, |members, _| without(members, "Target"))),
    ("drives-released", |world| written(world, |members, is_new| members.retain(|name, _| is_new || name != "Target"))),
    ("drives-advance", |world| written(world, |members, _| without(members, "_speed"))),
    ("clock", |world| written(world, |members, _| without(members, "_offset"))),
    ("gradients", |world| written(world, |members, _| without(members, "Interpolate"))),
    ("parking", |world| {
        slots_written(world, |slot, is_new| {
            if !is_new && slot.parent.is_some() && slot.position.is_none() {
                slot.is_active = Some(false.into());
            }
        })
    }),
    ("merge-block", |world| world.lack_type("AssetOptimizationBlock").unwrap()),
    ("world-assets", |world| {
        add_slot(world, "assets", "Root", "Assets");
        slots_written(world, |slot, _| _ = slot.parent.take_if(|parent| parent.value.as_deref() == Some("assets")));
    }),
    ("clip-switch", |world| written(world, |members, _| without(members, "Source"))),
    ("sync", |world| world.fail_writes_of_type("MeshRenderer")),
    ("recipes", |world| written(world, |members, _| without(members, "Source"))),
    ("clean-up", |world| world.fail_writes_where(|entry| entry.action == Action::RemoveSlot)),
];

#[tokio::test]
async fn every_probe_can_hold() {
    let world = lively_world();
    let report = examine(&world, PATIENCE, |_| true).await;
    let held = report.probes.iter().filter(|row| row.verdict == Verdict::Holds).map(|row| row.probe);
    assert_eq!(held.collect::<Vec<_>>(), probe_names(), "{report:#?}");
    assert_eq!(world.violations(), [""; 0]);
}

/// A probe counts as basic exactly if breaking it also breaks the real sync.
#[tokio::test]
async fn every_probe_can_miss() {
    let covered: BTreeSet<&str> = BREAKAGES.iter().map(|(probe, _)| *probe).collect();
    assert_eq!(covered, BTreeSet::from_iter(probe_names()));
    let case = async |(probe, breakage): &(&str, fn(&Sandbox))| {
        let [world, other] = [(); 2].map(|()| lively_world());
        [&world, &other].into_iter().for_each(breakage);
        let before = everything(&world);
        let report = examine(&world, PATIENCE, |name| name == *probe || name == "version").await;
        let is_basic = report.probes.iter().any(|row| row.probe == *probe && row.basic);
        let sync = examine(&other, PATIENCE, |name| name == "sync").await;
        let faults = [
            (verdict(&report, probe) != Verdict::Miss, "does not miss"),
            (report.basic_sync_works == is_basic, "gives the wrong conclusion"),
            ((everything(&world) == before) == (*probe == "clean-up"), "leaves the world changed"),
            ((verdict(&sync, "sync") == Verdict::Holds) == is_basic, "is basic but a sync works, or the reverse"),
        ];
        Vec::from_iter(faults.iter().filter(|(is_so, _)| *is_so).map(|(_, fault)| format!("{probe} {fault}")))
    };
    let mut faults = Vec::new();
    for cases in BREAKAGES.chunks(8) {
        faults.extend(futures_util::future::join_all(cases.iter().map(&case)).await.concat());
    }
    assert_eq!(faults, [""; 0]);
}

#[tokio::test]
async fn a_recipe_that_does_not_work_is_named() {
    let world = lively_world();
    written(&world, |members, _| without(members, "Drive"));
    let report = examine(&world, PATIENCE, |name| name == "recipes").await;
    assert_eq!(report.probes[2].seen, "these did not: weighted constraint (ProtoFlux)");
}

#[tokio::test]
async fn drift_is_named_with_its_feature() {
    let world = lively_world();
    world.lack_type("TextRenderer").unwrap();
    world.lack_member("Light", "Range").unwrap();
    answered(&world, |body| match body {
        ReplyBody::EnumDefinitionData { definition } => drop(definition.values.shift_remove("Directional")),
        ReplyBody::SyncObjectDefinitionData { definition } => drop(definition.members.shift_remove("RadiusModifier")),
        ReplyBody::ComponentDefinitionData { definition } => {
            if let Some(MemberDefinition::Field { value_type, .. }) = definition.members.get_mut("SpotAngle") {
                value_type.name = "Zelda".into();
            }
        }
        _ => {}
    });
    let report = examine(&world, PATIENCE, |name| name == "types").await;
    assert_eq!(
        report.probes[2].seen,
        "avatars: DynamicBoneChain+Bone.RadiusModifier is gone; lights: Light.Range is gone, Light.SpotAngle has another \
         type, LightType.Directional is gone; text: TextRenderer is gone"
    );
}

/// Each converter has a test scene, so this notices one that uses a new type.
#[test]
fn the_types_of_every_test_scene_are_checked() {
    let short = |name: &str| schema().get(name).unwrap_or_else(|| panic!("{name} is unknown")).self_type().short();
    let bare = |name: &str| name.split(['<', ']']).next().unwrap().to_owned();
    let checked: BTreeSet<String> = checked_types().iter().map(|(name, _)| bare(&short(name))).collect();
    let mut used = BTreeSet::new();
    for folder in std::fs::read_dir(test_scene("")).unwrap().map(|entry| entry.unwrap().path()) {
        // Scene files and scripts can name any component.
        if !folder.join("scene.scene.toml").exists() && !folder.join("converters").exists() {
            let tree = std::fs::read_to_string(folder.join("expected.txt")).unwrap_or_default();
            used.extend(tree.lines().filter_map(|line| line.trim().strip_prefix('[')).map(bare));
        }
    }
    assert!(used.contains("MeshRenderer"));
    assert_eq!(&used - &checked, BTreeSet::new());
}

#[tokio::test]
async fn a_connection_that_drops_at_any_message_changes_nothing() {
    let wanted = |name: &str| name == "references" || name == "sync";
    let world = lively_world();
    let before = everything(&world);
    examine(&world, PATIENCE, wanted).await;
    let messages = world.counts().messages;
    // Each message around the temporary slot's adding and removal, and some of those between.
    for nth in (1..=messages).filter(|nth| *nth < 8 || nth % 19 == 0 || nth + 5 > messages) {
        world.cut_after_message(nth);
        let report = examine(&world, PATIENCE, wanted).await;
        assert!(report.basic_sync_works, "cut after message {nth}: {report:#?}");
        assert_eq!(everything(&world), before, "cut after message {nth}");
    }
    assert_eq!(world.violations(), [""; 0]);
}

#[tokio::test]
async fn a_probe_that_gets_no_answer_stops_no_other() {
    let world = lively_world();
    let before = everything(&world);
    world.hold_imports();
    let report = examine(&world, Duration::from_millis(50), |name| name == "mesh" || name == "clock").await;
    assert_eq!([verdict(&report, "mesh"), verdict(&report, "clock")], [Verdict::Miss, Verdict::Holds]);
    assert_eq!(everything(&world), before);
}

#[tokio::test]
async fn a_doctor_that_dies_in_its_trial_sync_is_cleared_up_by_the_next() {
    let world = lively_world();
    let before = everything(&world);
    world.hold_imports();
    let in_mid_sync = async {
        let mut seen = 0;
        while world.read(|world| world.components("MeshRenderer").is_empty()) {
            seen = world.changed(seen).await;
        }
    };
    tokio::select! {
        report = examine(&world, PATIENCE, |name| name == "sync") => panic!("it ended: {report:#?}"),
        () = in_mid_sync => world.drop_connections(),
    }
    assert!(everything(&world).contains("resobridge registry"));
    let report = examine(&world, PATIENCE, |name| name == "version").await;
    assert_eq!((report.probes[1].seen.as_str(), everything(&world)), ("1 removed", before));
}
