use resobridge::bindings::Binding;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let light = Binding::by_name("Light")?.with("Intensity", 2.0_f32)?.with("LightType", "Spot")?;
    assert!(light.with("Intensity", "bright").is_err());
    Ok(())
}
