//! A material's look, as a value that a script can change.

use glam::Vec3;
use resobridge_material_converters::look::{Alpha, Look};
use resobridge_scene::Texture;
use rhai::{Dynamic, Engine};

use crate::limits::Outcome;
use crate::values::{numbers, read, read_color};

const ALPHAS: [(&str, Alpha); 5] = [
    ("opaque", Alpha::Opaque),
    ("blend", Alpha::Blend),
    ("glass", Alpha::Glass),
    ("additive", Alpha::Additive),
    ("multiply", Alpha::Multiply),
];
const CUTOUT: &str = "cutout";

pub fn register(engine: &mut Engine) {
    engine.register_type_with_name::<Look>("Look");
    switch(engine, "lit", |look| &mut look.is_lit);
    switch(engine, "double_sided", |look| &mut look.is_double_sided);
    map(engine, "color_map", |look| &mut look.base_map);
    map(engine, "normal_map", |look| &mut look.normal_map);
    map(engine, "emission_map", |look| &mut look.emission_map);
    property(
        engine,
        "color",
        |look| numbers(&look.base_color.to_linear().to_array()),
        |look, value| read_color(value).map(|color| look.base_color = color),
    );
    property(
        engine,
        "emission",
        |look| numbers(&look.emission.to_array()),
        |look, value| read_color(value).map(|color| look.emission = color.to_linear().truncate().max(Vec3::ZERO)),
    );
    property(
        engine,
        "metallic",
        |look| look.metallic().map_or(Dynamic::UNIT, number),
        |look, value| fraction(value, "metallic").map(|metallic| look.set_metallic(metallic)),
    );
    property(
        engine,
        "smoothness",
        |look| number(look.smoothness()),
        |look, value| fraction(value, "smoothness").map(|smoothness| look.set_smoothness(smoothness)),
    );
    property(
        engine,
        "normal_scale",
        |look| number(look.normal_scale),
        |look, value| read(value, "`normal_scale` is a number").map(|scale| look.normal_scale = scale),
    );
    property(engine, "alpha", alpha, set_alpha);
    property(
        engine,
        "cutoff",
        |look| number(look.alpha.cutoff()),
        |look, value| fraction(value, "cutoff").map(|cutoff| look.set_alpha(Alpha::Cutout(cutoff))),
    );
    property(engine, "render_queue", render_queue, set_render_queue);
    property(engine, "toon", |look| look.toon.is_some().into(), set_toon);
}

fn property(engine: &mut Engine, name: &str, get: fn(&Look) -> Dynamic, set: fn(&mut Look, &Dynamic) -> Outcome<()>) {
    engine.register_get(name, move |look: &mut Look| get(look));
    engine.register_set(name, move |look: &mut Look, value: Dynamic| set(look, &value));
}

fn switch(engine: &mut Engine, name: &'static str, field: fn(&mut Look) -> &mut bool) {
    engine.register_get(name, move |look: &mut Look| *field(look));
    engine.register_set(name, move |look: &mut Look, value: Dynamic| {
        read(&value, &format!("`{name}` is true or false")).map(|is_on| *field(look) = is_on)
    });
}

fn map(engine: &mut Engine, name: &'static str, field: fn(&mut Look) -> &mut Option<Texture>) {
    engine.register_get(name, move |look: &mut Look| field(look).clone().map_or(Dynamic::UNIT, Dynamic::from));
    engine.register_set(name, move |look: &mut Look, value: Dynamic| -> Outcome<()> {
        let texture = (!value.is_unit()).then(|| value.try_cast().ok_or(format!("`{name}` is a texture, or ()")));
        *field(look) = texture.transpose()?;
        Ok(())
    });
}

fn number(value: f32) -> Dynamic {
    f64::from(value).into()
}

fn fraction(value: &Dynamic, name: &str) -> Outcome<f32> {
    read::<f32>(value, &format!("`{name}` is a number from 0 to 1")).map(|number| number.clamp(0.0, 1.0))
}

fn alpha(look: &Look) -> Dynamic {
    ALPHAS.iter().find(|(_, alpha)| *alpha == look.alpha).map_or(CUTOUT, |(name, _)| name).into()
}

fn set_alpha(look: &mut Look, value: &Dynamic) -> Outcome<()> {
    let choices = [(CUTOUT, Alpha::Cutout(look.alpha.cutoff()))].into_iter().chain(ALPHAS);
    let (name, names) = (value.to_string(), choices.clone().map(|(name, _)| name).collect::<Vec<_>>());
    let chosen = choices.into_iter().find(|(own, _)| *own == name);
    look.set_alpha(chosen.ok_or_else(|| format!("`alpha` is one of {names:?}"))?.1);
    Ok(())
}

fn render_queue(look: &Look) -> Dynamic {
    look.render_queue.map_or(Dynamic::UNIT, |queue| i64::from(queue).into())
}

fn set_render_queue(look: &mut Look, value: &Dynamic) -> Outcome<()> {
    look.render_queue =
        (!value.is_unit()).then(|| read(value, "`render_queue` is a whole number, or ()")).transpose()?;
    Ok(())
}

fn set_toon(look: &mut Look, value: &Dynamic) -> Outcome<()> {
    match (read(value, "`toon` is true or false")?, &look.toon) {
        (true, None) => return Err("only a toon shader gives toon shading, so `toon` can only be switched off".into()),
        (true, Some(_)) => {}
        (false, _) => look.toon = None,
    }
    Ok(())
}
