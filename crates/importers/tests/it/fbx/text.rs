//! A small FBX file in metres: the node 1, its mesh 2 and its material 3.

pub struct Fbx<'a> {
    pub vertices: &'a str,
    /// The last index of each face is negative, and one lower.
    pub faces: &'a str,
    pub geometry: &'a str,
    /// Properties.
    pub node: &'a str,
    pub material: &'a str,
    /// A material's property and the file of its texture.
    pub maps: &'a [(&'a str, &'a str)],
    pub objects: &'a str,
    pub connections: &'a str,
}

impl Default for Fbx<'_> {
    fn default() -> Self {
        let (vertices, faces) = ("0,0,0,1,0,0,0,1,0", "0,1,-3");
        Self { vertices, faces, geometry: "", node: "", material: "", maps: &[], objects: "", connections: "" }
    }
}

pub fn array(name: &str, numbers: &str) -> String {
    format!("{name}: *{} {{ a: {numbers} }}\n", numbers.split_terminator(',').count())
}

/// From `Name=1,2,3` and the like, with spaces between them.
fn properties(list: &str) -> String {
    let line = |(name, value): (&str, &str)| {
        let kind = if value.contains(',') { "Color" } else { "Number" };
        format!("P: \"{}\", \"{kind}\", \"\", \"A\",{value}\n", name.replace('_', " "))
    };
    format!(
        "Properties70: {{\n{}}}",
        list.split(' ').filter_map(|own| own.split_once('=')).map(line).collect::<String>()
    )
}

impl Fbx<'_> {
    pub fn text(&self) -> String {
        let Self { geometry, objects, connections, .. } = self;
        let (mut textures, mut links) = (String::new(), String::new());
        for (id, (property, file)) in (100..).zip(self.maps) {
            textures += &format!("Texture: {id}, \"Texture::\", \"\" {{\nRelativeFilename: \"{file}\"\n}}\n");
            links += &format!("C: \"OP\",{id},3, \"{property}\"\n");
        }
        let (unit, node, material) =
            (properties("UnitScaleFactor=100"), properties(self.node), properties(self.material));
        let arrays = array("Vertices", self.vertices) + &array("PolygonVertexIndex", self.faces);
        format!(
            r#"; FBX 7.4.0 project file
FBXHeaderExtension: {{
FBXVersion: 7400
}}
GlobalSettings: {{
{unit}
}}
Objects: {{
Model: 1, "Model::Thing", "Mesh" {{
{node}
}}
Geometry: 2, "Geometry::Thing", "Mesh" {{
{arrays}{geometry}
}}
Material: 3, "Material::Paint", "" {{
ShadingModel: "unknown"
{material}
}}
{textures}{objects}
}}
Connections: {{
C: "OO",1,0
C: "OO",2,1
C: "OO",3,1
{links}{connections}
}}
"#
        )
    }
}
