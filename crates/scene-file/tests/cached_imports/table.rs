//! A Unity scene of tables, whose prefab has a version for each kind of edit.

use crate::project::{CHAIR, HEADER, PAINT, PLANK, Part, UNUSED, furniture, meta, part};

const TABLE: u8 = 6;
pub const SCENE: &str = "Assets/Hall.unity";
pub const PREFAB: &str = "Assets/Table.prefab";

const CUBE: &str = "{fileID: 10202, guid: 0000000000000000e000000000000000, type: 0}";

/// A GameObject and its transform, whose ID is one more.
fn object(id: u8, name: &str, father: u8) -> String {
    format!(
        "--- !u!1 &{id}\nGameObject:\n  m_Name: {name}\n  m_Layer: 0 #{id}\n  m_IsActive: 1 #{id}
--- !u!4 &{}\nTransform:\n  m_GameObject: {{fileID: {id}}}\n  m_LocalPosition: {{x: {id}, y: 0, z: 0}}
  m_Father: {{fileID: {father}}}\n  m_RootOrder: {id}\n",
        id + 1
    )
}

fn leg(id: u8, name: &str) -> String {
    let (filter, renderer, collider) = (id + 2, id + 3, id + 4);
    format!(
        "{}--- !u!33 &{filter}\nMeshFilter:\n  m_GameObject: {{fileID: {id}}}\n  m_Mesh: {CUBE} #{id}
--- !u!23 &{renderer}\nMeshRenderer:\n  m_GameObject: {{fileID: {id}}}\n  m_CastShadows: 1 #{id}
  m_Materials: #{id}\n  - {{fileID: 2100000, guid: {PAINT:032x}, type: 2}}
--- !u!65 &{collider}\nBoxCollider:\n  m_GameObject: {{fileID: {id}}}\n  m_Size: {{x: {id}, y: 1, z: 1}}\n",
        object(id, name, 11)
    )
}

fn instance(id: u8, source: u8, parent: u8, changes: &[(u8, &str, &str)]) -> String {
    let change = |(target, property, value): &(u8, &str, &str)| {
        format!(
            "    - target: {{fileID: {target}, guid: {source:032x}, type: 3}}\n      propertyPath: {property}
      value: {value}\n      objectReference: {{fileID: 0}}\n"
        )
    };
    format!(
        "--- !u!1001 &{id}\nPrefabInstance:\n  m_Modification:\n    m_TransformParent: {{fileID: {parent}}}
    m_Modifications:\n{}  m_SourcePrefab: {{fileID: 100100000, guid: {source:032x}, type: 3}}\n",
        changes.iter().map(change).collect::<String>()
    )
}

/// A top with three legs, a lamp and a chair.
fn table() -> String {
    let light = "--- !u!108 &52\nLight:\n  m_GameObject: {fileID: 50}\n  m_Type: 2\n  m_Intensity: 3\n";
    let legs = [leg(20, "First leg"), leg(30, "Second leg"), leg(40, "Third leg")].concat();
    let chair = instance(60, CHAIR, 11, &[(1, "m_Name", "Stool")]);
    [HEADER, &object(10, "Top", 0), &legs, &object(50, "Lamp", 11), light, &chair].concat()
}

pub fn edited_table(old: &str, new: &str) -> String {
    assert!(table().contains(old), "{old}");
    table().replacen(old, new, 1)
}

/// Two tables, of which the second has overrides and a vase on a leg, and some planks.
fn hall(name: &str) -> String {
    let stripped = format!(
        "--- !u!4 &90 stripped\nTransform:\n  m_CorrespondingSourceObject: {{fileID: 31, guid: {TABLE:032x}, type: 3}}
  m_PrefabInstance: {{fileID: 2}}\n"
    );
    let second = instance(2, TABLE, 0, &[(30, "m_Name", name), (41, "m_LocalPosition.y", "7")]);
    let planks = [3, 4].map(|id| instance(id, PLANK, 0, &[])).concat();
    [HEADER, &instance(1, TABLE, 0, &[]), &second, &planks, &stripped, &object(100, "Vase", 90)].concat()
}

pub fn parts() -> Vec<Part> {
    let missing_mesh = format!("{{fileID: 4300000, guid: {UNUSED:032x}, type: 3}} #30");
    let edits = [
        ("{x: 30, y: 0", "{x: 30, y: 2"),
        ("{x: 40, y: 0", "{x: 41, y: 2"),
        ("Second leg", "Short leg"),
        ("m_IsActive: 1 #30", "m_IsActive: 0"),
        ("m_CastShadows: 1 #30", "m_CastShadows: 0"),
        ("{x: 30, y: 1", "{x: 30, y: 5"),
        ("m_Materials: #30\n", "m_Materials:\n  - {fileID: 0}\n"),
        (&format!("{CUBE} #30"), &CUBE.replace("10202", "10207")),
        (&format!("{CUBE} #30"), &missing_mesh),
        ("m_Intensity: 3", "m_Intensity: 4"),
        ("value: Stool", "value: Bench"),
        ("m_Layer: 0 #30", "m_Layer: 18"),
        ("m_Layer: 0 #30", "m_TagString: EditorOnly"),
        ("m_RootOrder: 20", "m_RootOrder: 45"),
        ("{fileID: 11}\n  m_RootOrder: 40", "{fileID: 21}\n  m_RootOrder: 40"),
        ("Light:\n  m_GameObject: {fileID: 50}", "Light:\n  m_GameObject: {fileID: 40}"),
        ("--- !u!1 &50\n", &(leg(70, "Fourth leg") + "--- !u!1 &50\n")),
        (&leg(30, "Second leg"), ""),
        ("target: {fileID: 1,", "target: {fileID: 9,"),
    ];
    let layers = |last: &str| {
        format!("{HEADER}--- !u!78 &1\nTagManager:\n  layers:\n{}  - {last}\n", "  - Default\n".repeat(18))
    };
    let physics =
        |mask: &str| format!("{HEADER}--- !u!55 &1\nPhysicsManager:\n  m_LayerCollisionMatrix: {}\n", mask.repeat(32));
    let own = [
        part(SCENE, ["Back leg", "Hind leg"].map(hall)),
        part(PREFAB, [table()].into_iter().chain(edits.map(|(old, new)| edited_table(old, new)))),
        part("Assets/Table.prefab.meta", [meta(TABLE, ""), meta(UNUSED, "")]),
        part("ProjectSettings/TagManager.asset", ["Player", "MirrorReflection"].map(layers)),
        part("ProjectSettings/DynamicsManager.asset", ["ffffffff", "00000000"].map(physics)),
    ];
    own.into_iter().chain(furniture()).collect()
}
