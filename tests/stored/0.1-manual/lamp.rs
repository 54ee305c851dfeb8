use resobridge::bindings::ColorX;
use resobridge::bindings::engine::{Light, UnlitMaterial};
use resobridge::scene::Material;
use resobridge::scene::components::Generic;
use resobridge::{ComponentConverter, Context, ConvertError, MaterialContext, MaterialConverter, MaterialHandle};

struct Lamp;

resobridge::register_component_converter!(Lamp);

impl ComponentConverter for Lamp {
    // Data that no importer knows: a scene file's `data`, glTF extras and extensions, Unity scripts.
    type Source = Generic;

    fn name(&self) -> &str {
        "lamp"
    }

    fn accepts(&self, source: &Generic) -> bool {
        source.name == "lamp"
    }

    fn convert(&self, source: &Generic, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let power = source.fields["power"].as_f64().ok_or_else(|| ConvertError::new("`power` must be a number"))?;
        context.add("light", Light::new().intensity(power as f32));
        Ok(())
    }
}

struct Leaf;

resobridge::register_material_converter!(Leaf);

impl MaterialConverter for Leaf {
    fn name(&self) -> &str {
        "leaf"
    }

    fn shaders(&self) -> Vec<&str> {
        vec!["Garden/Leaf"]
    }

    fn convert(&self, material: &Material, context: &mut MaterialContext<'_>) -> Result<MaterialHandle, ConvertError> {
        let green = ColorX::linear(0.0, material.float("green").unwrap_or(1.0), 0.0, 1.0);
        Ok(context.add("material", UnlitMaterial::new().tint_color(green)).upcast())
    }
}

fn main() -> std::process::ExitCode {
    resobridge::run()
}
