const SHADERS = ["Custom/Glow"];

fn score(material) {
    if "_RimColor" in material.properties { 0.9 }
}

fn convert(material, context) {
    if "_Flicker" in material.properties {
        context.warn("flicker is dropped");
    }
    context.add("material", "FresnelMaterial", #{
        NearColor: material.get("color", "#ffffff"),
        FarColor: material.get("_RimColor", "#ffffff"),
        NearTexture: context.texture(material.get("texture", ()), "color"),
    })
}
