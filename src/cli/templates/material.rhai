// Draws every material with one of these shaders, unlit. In a scene file, write
// `shader = "__NAME__"` in a material's table.
const SHADERS = ["__NAME__"];

// How well this script would do with any other material, from 0 to 1. () declines it.
fn score(material) {
    ()
}

fn convert(material, context) {
    // `resobridge types show UnlitMaterial` lists the members.
    context.add("material", "UnlitMaterial", #{
        TintColor: material.get("color", "#ffffff"),
        Texture: context.texture(material.get("texture", ()), "color"),
    })
}
