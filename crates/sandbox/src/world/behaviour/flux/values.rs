//! The nodes that give values of any type, or read the world.

use crate::world::ROOT;
use crate::world::behaviour::kinds::Output;
use crate::world::behaviour::numbers::{unit, wrapped};
use crate::world::behaviour::playback::Transport;
use crate::world::behaviour::{Datum, HOST, Pose, Reader};

pub(super) fn node(name: &str) -> Option<Output> {
    Some(match name {
        "ValueInput" | "ValueObjectInput" => |n| Some(n.datum("Value")),
        "RefObjectInput" => |n| Some(n.datum("Target")),
        "ValueSource" | "ObjectValueSource" | "ReferenceSource" => |n| Some(n.sourced()?.value()),
        "SlotSource" | "ElementSource" => |n| Some(n.global("Source")),
        "GlobalToValueOutput" | "GlobalToObjectOutput" => |n| Some(n.global("Global")),
        "ValueRelay" | "ObjectRelay" => |n| Some(n.input("Input")),

        "ValueConditional" | "ObjectConditional" => {
            |n| Some(n.input(if n.take("Condition") { "OnTrue" } else { "OnFalse" }))
        }
        "ValueMultiplex" | "ObjectMultiplex" => multiplex,
        "ValueEquals" | "ObjectEquals" => |n| Some((n.input("A") == n.input("B")).into()),
        "ValueNotEquals" | "ObjectNotEquals" => |n| Some((n.input("A") != n.input("B")).into()),
        "IsNull" => |n| Some(n.input("Instance").is_null().into()),
        "NotNull" => |n| Some((!n.input("Instance").is_null()).into()),

        "NOT_Bool" => |n| Some((!n.take::<bool>("A")).into()),
        "AND_Bool" => |n| logic(n, |a, b| a && b),
        "OR_Bool" => |n| logic(n, |a, b| a || b),
        "XOR_Bool" => |n| logic(n, |a, b| a != b),
        "NAND_Bool" => |n| logic(n, |a, b| !(a && b)),
        "NOR_Bool" => |n| logic(n, |a, b| !(a || b)),
        "XNOR_Bool" => |n| logic(n, |a, b| a == b),
        "AND_Multi_Bool" => |n| Some(n.inputs("Operands").iter().all(Datum::get::<bool>).into()),
        "OR_Multi_Bool" => |n| Some(n.inputs("Operands").iter().any(Datum::get::<bool>).into()),

        "WorldTimeFloat" => |n| Some((n.frame.seconds as f32).into()),
        "DeltaTime" => |n| Some(n.frame.world.session.last_step.as_secs_f32().into()),
        "WorldTimeDouble" => |n| Some(n.frame.seconds.into()),

        "HostUser" => |_| Some(Datum::User(HOST)),
        "LocalUser" => |n| Some(Datum::User(n.frame.user)),
        "IsLocalUser" => |n| Some((n.input("User") == Datum::User(n.frame.user)).into()),
        "LocalUserSlot" => |n| Some(Datum::UserSlot(n.frame.user)),
        "UserRootSlot" => |n| if let Datum::User(user) = n.input("User") { Some(Datum::UserSlot(user)) } else { None },

        "RootSlot" => |_| Some(Datum::Element(ROOT)),
        "GetSlotActive" => |n| Some(n.object("Instance")?.is_active().into()),
        "GetSlotActiveSelf" => |n| Some(n.object("Instance")?.datum("isActive")),
        "GlobalTransform" => |n| part(n.instance_pose(Reader::global_pose)?, n.port.strip_prefix("Global")?),
        "LocalTransform" => |n| part(n.instance_pose(Reader::local_pose)?, n.port.strip_prefix("Local")?),
        "LocalPointToGlobal" => |n| Some(global(n)?.matrix().transform_point3(n.take("LocalPoint")).into()),
        "GlobalPointToLocal" => |n| Some(global(n)?.matrix().inverse().transform_point3(n.take("GlobalPoint")).into()),
        "LocalDirectionToGlobal" => |n| Some(global(n)?.rotation.mul_vec3(n.take("LocalDirection")).into()),
        "LocalRotationToGlobal" => |n| Some((global(n)?.rotation * unit(n.take("LocalRotation"))).into()),
        "GlobalRotationToLocal" => |n| Some((global(n)?.rotation.inverse() * unit(n.take("GlobalRotation"))).into()),

        "IsPlaying" => |n| Some(transport(n)?.is_playing.into()),
        "Position" => |n| Some((transport(n)?.position as f32).into()),
        "NormalizedPosition" => |n| Some((transport(n)?.progress()? as f32).into()),
        "ClipLengthFloat" => |n| Some((transport(n)?.length? as f32).into()),
        "Speed" => |n| Some(transport(n)?.speed.into()),
        _ => return None,
    })
}

fn multiplex(node: Reader<'_>) -> Option<Datum> {
    let inputs = node.inputs("Inputs");
    if node.port == "InputCount" { Some((inputs.len() as i32).into()) } else { wrapped(inputs, node.take("Index")) }
}

fn logic(node: Reader<'_>, operation: fn(bool, bool) -> bool) -> Option<Datum> {
    Some(operation(node.take("A"), node.take("B")).into())
}

fn global(node: Reader<'_>) -> Option<Pose> {
    node.instance_pose(Reader::global_pose)
}

fn part(pose: Pose, name: &str) -> Option<Datum> {
    match name {
        "Position" => Some(pose.position.into()),
        "Rotation" => Some(pose.rotation.into()),
        "Scale" => Some(pose.scale.into()),
        _ => None,
    }
}

fn transport(node: Reader<'_>) -> Option<Transport> {
    Transport::of(node.object("Source")?)
}
