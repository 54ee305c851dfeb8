//! Writes small scenes and assets as Unity saves them.

use std::fmt::Write;

use resobridge_scene::Scene;

use crate::Project;

pub const HEADER: &str = "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n";
pub const WORLD: &str = "MonoBehaviour; m_Script: {fileID: -17141911, guid: 661092b4961be7145bfbe56e1e62337b}";
pub const CUBE: &str = "MeshFilter; m_Mesh: {fileID: 10202, guid: 0000000000000000e000000000000000}";
pub const RENDERER: &str = "MeshRenderer; m_Materials: [{fileID: 0}]";

/// `text` is a class and its fields, joined by semicolons.
pub fn document(id: i64, text: &str) -> String {
    let (class, fields) = text.split_once("; ").unwrap_or((text, "serializedVersion: 1"));
    format!("--- !u!1 &{id}\n{class}:\n  {}\n", fields.replace("; ", "\n  "))
}

/// A GameObject with the ID `id`, its transform with the next, and its components with those after.
pub fn object(id: i64, fields: &str, transform: &str, components: &[&str]) -> String {
    let mut text = document(id, &format!("GameObject; {fields}"));
    for (component, own) in [transform].iter().chain(components).zip(id + 1..) {
        write!(text, "{}", document(own, &format!("{component}; m_GameObject: {{fileID: {id}}}"))).unwrap();
    }
    text
}

/// An object at the top of the scene.
pub fn top(id: i64, fields: &str, components: &[&str]) -> String {
    object(id, fields, "Transform; m_Father: {fileID: 0}", components)
}

pub fn child(id: i64, parent: i64, fields: &str, components: &[&str]) -> String {
    object(id, fields, &format!("Transform; m_Father: {{fileID: {}}}", parent + 1), components)
}

/// A script of a package, by its GUID.
pub fn script(guid: &str, fields: &str) -> String {
    format!("MonoBehaviour; m_Script: {{fileID: 11500000, guid: {guid}}}; {fields}")
}

impl Project {
    /// Saves a file with a `.meta`, and gives the reference to the object `id` in it.
    pub fn asset(&self, name: &str, id: i64, contents: impl AsRef<[u8]>, settings: &str) -> String {
        let guid = format!("{:032x}", name.bytes().fold(1_u128, |sum, byte| sum.wrapping_mul(131) + u128::from(byte)));
        self.save(name, contents);
        self.save(format!("{name}.meta"), format!("guid: {guid}\n{settings}\n"));
        format!("{{fileID: {id}, guid: {guid}}}")
    }

    pub fn serialized(&self, name: &str, text: &str) -> String {
        self.asset(name, 1, format!("{HEADER}{}", document(1, text)), "")
    }

    pub fn setting(&self, name: &str, text: &str) {
        self.save(format!("../ProjectSettings/{name}.asset"), format!("{HEADER}{}", document(1, text)));
    }

    pub fn scene(&self, objects: &[String]) -> Scene {
        self.save("Written.unity", format!("{HEADER}{}", objects.concat()));
        self.open("Written.unity").unwrap()
    }
}
