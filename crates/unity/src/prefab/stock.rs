//! What the roots of VRChat's stock prefabs do. Projects are usually shared without the SDK that holds them.

use crate::format::{Document, Guid, Target, Value};

const VRCHAT_LIBRARY: &str = "661092b4961be7145bfbe56e1e62337b";
const BUILT_IN_MESHES: &str = "0000000000000000e000000000000000";

/// Its class, its ID and its fields.
type Component = (&'static str, i64, Vec<(&'static str, Value)>);

/// Its IDs are the real prefab's, so that overrides and references find their objects.
pub(super) struct Stock {
    pub game_object: i64,
    pub transform: i64,
    pub scale: f32,
    pub components: Vec<Component>,
    /// The real one has no more to show.
    pub is_whole: bool,
}

pub(super) fn of(instance: &Document) -> Option<Stock> {
    let asset =
        |id: i64, guid: &str| Guid::parse(guid).map_or(Value::Null, |guid| Value::pointer(id, Target::External(guid)));
    let script = |id: i64, class: i64| ("MonoBehaviour", id, vec![("m_Script", asset(class, VRCHAT_LIBRARY))]);
    let vector = |name: &'static str, axes: [f32; 3]| (name, Value::from_axes(&axes));
    Some(match instance.fields["m_SourcePrefab"].reference()?.guid()?.number() {
        // VRCWorld
        0x8894fa7e4588a5c4fab98453e558847d => Stock {
            game_object: 1094421957795851142,
            transform: 1094421957795580606,
            scale: 1.0,
            components: vec![script(6759095419728963412, -17141911)],
            is_whole: true,
        },
        // VRCMirror
        0x70279d83763c0d745a4e513a75053671 => Stock {
            game_object: 2958517746811588876,
            transform: 2958517746811294840,
            scale: 2.0,
            components: vec![
                ("MeshFilter", 2958517746810498894, vec![("m_Mesh", asset(10210, BUILT_IN_MESHES))]),
                ("MeshRenderer", 2958517746809530040, vec![("m_Materials", Value::List([Value::Null].into()))]),
                ("BoxCollider", 2958517746805342840, vec![vector("m_Size", [1.0, 1.0, 0.0])]),
                script(5499662108231401120, -160369383),
            ],
            is_whole: true,
        },
        // VRCChair3, without its model
        0x1dacfe29d81b51c46a85f97842455123 => Stock {
            game_object: 1350032267753345934,
            transform: 1350032267753345932,
            scale: 1.0,
            components: vec![
                script(1350032267753345935, 1073094524),
                (
                    "BoxCollider",
                    1350032267753345970,
                    vec![
                        ("m_IsTrigger", Value::Int(1)),
                        vector("m_Size", [1.0, 1.5, 1.0]),
                        vector("m_Center", [0.0, 0.75, 0.0]),
                    ],
                ),
            ],
            is_whole: false,
        },
        _ => return None,
    })
}
