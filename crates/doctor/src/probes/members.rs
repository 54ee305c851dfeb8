//! Writing members, and what they hold unwritten.

use glam::{Quat, Vec2, Vec3};
use resobridge_bindings::engine::{
    AudioClipPlayer, BipedRig, Light, MeshRenderer, PbsMetallic, StaticTexture2D, ValueField, ValueGradientDriver,
    ValueMultiplexer,
};
use resobridge_link::{ColorX, Content, Field, Member, Members, Operation, Playback, ReplyBody, Slot};

use super::Probe;
use crate::bench::Bench;
use crate::finding::{Finding, Result, ensure};
use crate::requests::{
    Named, add, add_slot, differing, elements_of, get, list, members, points, reference, remove, text, text_of, update,
    update_slot, variant,
};

/// Above what a page of the ledger, and its head during a large batch, take.
const TAG_CHARACTERS: usize = 8_000;
const TEXT_CHARACTERS: usize = 300_000;

pub(super) const PROBES: &[Probe] = &[
    Probe::new(
        "values",
        "a value reads back exactly as it was written",
        "telling edits made in the world from our own values: status, pull and false conflicts",
        |bench| Box::pin(values(bench)),
    ),
    Probe::new(
        "long-text",
        "long tags and text fields are kept whole",
        "every sync: a scene's markers are kept in them",
        |bench| Box::pin(long_text(bench)),
    )
    .basic(),
    Probe::new("omitted-members", "an update leaves the members that it omits as they are", "every update", |bench| {
        Box::pin(omitted(bench))
    })
    .basic(),
    Probe::new("new-lists", "a new component's lists hold the elements that were sent", "every sync", |bench| {
        Box::pin(new_lists(bench))
    })
    .basic(),
    Probe::new(
        "list-growth",
        "a list is written by position, grows to fit, and its elements keep their IDs",
        "every update",
        |bench| Box::pin(list_growth(bench)),
    ),
    Probe::new("dictionaries", "a dictionary takes entries by enum name, and gains keys", "avatars' rigs", |bench| {
        Box::pin(dictionaries(bench))
    }),
    Probe::new("playback", "a player keeps the looping and speed that it is added with", "sound and video", |bench| {
        Box::pin(playback(bench))
    }),
    Probe::new(
        "new-objects",
        "a new slot or component is active, enabled and persistent unless told otherwise",
        "whether a scene shows, and is saved with the world",
        |bench| Box::pin(new_objects(bench)),
    ),
    Probe::new(
        "defaults",
        "members that converters leave unset have neutral defaults, which a scratch component reveals",
        "shadows and draw order, and resetting a value",
        |bench| Box::pin(defaults(bench)),
    ),
];

async fn values(bench: &Bench<'_>) -> Finding {
    let [slot, material, texture] = bench.ids();
    let mut sent = bench.child(&slot);
    sent.name = text(" <b>Größe</b> & 灯 🏮 \"\\ ");
    sent.position = Some(Vec3::new(0.1, -1e-7, 123.456_79).into());
    // Files give rotations that are not quite of unit length.
    sent.rotation = Some(Quat::from_xyzw(0.0, -0.707, 0.0, -0.707).into());
    sent.scale = Some(Vec3::new(-1.0, 0.3, 1e-4).into());
    sent.order_offset = Some((-(1_i64 << 40) - 1).into());
    let of_material = [
        ("AlbedoColor", ColorX::linear(0.1, 0.2, 0.3, 0.4).into()),
        ("EmissiveColor", ColorX::srgb(2.5, 0.7, 0.0, 1.0).into()),
        ("TextureScale", Vec2::new(1.0 / 3.0, -2.0).into()),
        ("BlendMode", variant("Cutout")),
        ("RenderQueue", 2450.into()),
    ];
    let of_texture = [
        ("PreferredProfile", Field::NullableEnum(Some("sRGB".into())).into()),
        ("FilterMode", Field::NullableEnum(None).into()),
        ("IsNormalMap", true.into()),
    ];
    let material_add = add::<PbsMetallic>(&slot, &material, of_material.clone());
    bench
        .write([add_slot(sent.clone()), material_add, add::<StaticTexture2D>(&slot, &texture, of_texture.clone())])
        .await?;
    let wrong = [
        differing(&sent.members(), &bench.read_slot(&slot, 0).await?.members()),
        differing(&members(of_material), &bench.read(&material).await?),
        differing(&members(of_texture), &bench.read(&texture).await?),
    ];
    ensure!(wrong.iter().all(Vec::is_empty), "these came back changed: {}", wrong.concat().join(", "));
    Ok("a pose, a name, colours, numbers and enums came back unchanged".into())
}

async fn long_text(bench: &Bench<'_>) -> Finding {
    let [slot, field] = bench.ids();
    let filler = |length| r#"{"aZ09":"-_"}"#.chars().cycle().take(length).collect::<String>();
    let (tag, value) = (filler(TAG_CHARACTERS), [("Value", Member::from(filler(TEXT_CHARACTERS)))]);
    let mut sent = bench.child(&slot);
    sent.tag = text(&tag);
    bench.write([add_slot(sent), add::<ValueField<String>>(&slot, &field, value.clone())]).await?;
    let found = bench.read_slot(&slot, 0).await?.tag;
    ensure!(text_of(&found) == tag, "a tag of {TAG_CHARACTERS} came back changed, {} long", text_of(&found).len());
    bench.expect(&field, value, "a long text came back changed").await?;
    Ok(format!("{TAG_CHARACTERS} characters in a tag, and {TEXT_CHARACTERS} in a field"))
}

async fn omitted(bench: &Bench<'_>) -> Finding {
    let [slot, driver] = bench.ids();
    let mut sent = bench.child(&slot);
    sent.position = Some(Vec3::ONE.into());
    let kept = [("Progress", 0.5_f32.into()), ("Points", points([(0.0, 1_f32), (1.0, 2.0)]))];
    bench.write([add_slot(sent.clone()), add::<ValueGradientDriver<f32>>(&slot, &driver, kept.clone())]).await?;
    let hide = update_slot(&slot, |slot| slot.is_active = Some(false.into()));
    bench.write([hide, update(&driver, [("Interpolate", false.into())])]).await?;
    let wrong = differing(&sent.members(), &bench.read_slot(&slot, 0).await?.members());
    ensure!(wrong.is_empty(), "a slot lost its {}", wrong.join(", "));
    bench.expect(&driver, kept, "a component lost members").await?;
    Ok("a slot and a component kept the rest".into())
}

async fn new_lists(bench: &Bench<'_>) -> Finding {
    let [first, second, renderer, driver] = bench.ids();
    let references = [("Materials", list([&second, &first].map(|id| reference(id))))];
    let objects = [("Points", points([(0.25, 1_f32), (0.5, 2.0)]))];
    let adds = [
        add::<PbsMetallic>(&bench.slot, &first, []),
        add::<PbsMetallic>(&bench.slot, &second, []),
        add::<MeshRenderer>(&bench.slot, &renderer, references.clone()),
        add::<ValueGradientDriver<f32>>(&bench.slot, &driver, objects.clone()),
    ];
    bench.write(adds).await?;
    bench.expect(&renderer, references, "a list of references holds something else").await?;
    bench.expect(&driver, objects, "a list of objects holds something else").await?;
    Ok("lists of references and of objects were filled in order".into())
}

async fn list_growth(bench: &Bench<'_>) -> Finding {
    let [table] = bench.ids();
    let element_ids = |members: Members| -> Vec<_> {
        elements_of(&members, "Values").iter().take(2).map(|element| element.id.clone()).collect()
    };
    bench.write([add::<ValueMultiplexer<i32>>(&bench.slot, &table, [("Values", list([1, 2]))])]).await?;
    let before = element_ids(bench.read(&table).await?);
    let longer = [("Values", list([3, 2, 4]))];
    bench.write([update(&table, longer.clone())]).await?;
    let after = bench.read(&table).await?;
    let length = elements_of(&after, "Values").len();
    ensure!(differing(&members(longer), &after).is_empty(), "[3, 2, 4] over [1, 2] gave {length} other elements");
    ensure!(element_ids(after) == before, "the elements were replaced by new ones");
    Ok("[3, 2, 4] over [1, 2] gave [3, 2, 4]".into())
}

async fn dictionaries(bench: &Bench<'_>) -> Finding {
    let [rig, hips, head] = bench.ids();
    let bones = |entries: &[(&'static str, &String)]| -> [Named; 1] {
        let elements = members(entries.iter().map(|(bone, slot)| (*bone, reference(slot))));
        [("Bones", Content::Dictionary { key_type: "enum".into(), elements }.into())]
    };
    let (one, both) = (bones(&[("Hips", &hips)]), bones(&[("Hips", &hips), ("Head", &head)]));
    bench
        .write([bench.add_child(&hips), bench.add_child(&head), add::<BipedRig>(&bench.slot, &rig, one.clone())])
        .await?;
    bench.expect(&rig, one, "a new dictionary lacks its entry").await?;
    bench.write([update(&rig, both.clone())]).await?;
    bench.expect(&rig, both, "a dictionary did not gain a key").await?;
    Ok("a rig took one bone, then a second".into())
}

/// Without a clip nothing is heard, and whether it plays means nothing.
async fn playback(bench: &Bench<'_>) -> Finding {
    let [player] = bench.ids();
    let sent = Playback::new(Some(true), Some(true), None, Some(0.5));
    bench.write([add::<AudioClipPlayer>(&bench.slot, &player, [("playback", Field::Playback(sent).into())])]).await?;
    let is_kept = match bench.read(&player).await?.get("playback").map(|member| &member.content) {
        Some(Content::Field(Field::Playback(found))) => (found.looping, found.speed) == (sent.looping, sent.speed),
        _ => false,
    };
    ensure!(is_kept, "it does not loop at half speed, as it was told to");
    Ok("it loops at half speed".into())
}

async fn new_objects(bench: &Bench<'_>) -> Finding {
    let [slot, field] = bench.ids();
    bench.write([bench.add_child(&slot), add::<ValueField<i32>>(&slot, &field, [])]).await?;
    let mut usual = Slot::default();
    (usual.is_active, usual.is_persistent) = (Some(true.into()), Some(true.into()));
    usual.scale = Some(Vec3::ONE.into());
    let wrong = differing(&usual.members(), &bench.read_slot(&slot, 0).await?.members());
    ensure!(wrong.is_empty(), "a new slot has another {}", wrong.join(", "));
    bench.expect(&field, [("Enabled", true.into()), ("persistent", true.into())], "a new component is off").await?;
    Ok("both start switched on".into())
}

async fn defaults(bench: &Bench<'_>) -> Finding {
    let material = [("RenderQueue", (-1).into()), ("OffsetFactor", 0_f32.into()), ("OffsetUnits", 0_f32.into())];
    let renderer = [("ShadowCastMode", variant("On")), ("SortingOrder", 0.into())];
    let wrong = [
        unusual(bench, "PBS_Metallic", add::<PbsMetallic>, &material).await?,
        unusual(bench, "MeshRenderer", add::<MeshRenderer>, &renderer).await?,
        unusual(bench, "Light", add::<Light>, &[("ShadowStrength", 1_f32.into())]).await?,
    ];
    ensure!(wrong.iter().all(Vec::is_empty), "{}", wrong.concat().join("; "));
    Ok("a material, a renderer and a light start as assumed".into())
}

/// Adds, reads and removes a component in one batch, as a sync does to learn defaults.
async fn unusual(
    bench: &Bench<'_>,
    type_name: &str,
    add: fn(&str, &str, [Named; 0]) -> Operation,
    usual: &[Named],
) -> Result<Vec<String>> {
    let [id] = bench.ids();
    let replies = bench.write([add(&bench.slot, &id, []), get(&id), remove(&id)]).await?;
    let found = replies.into_iter().find_map(ReplyBody::into_component).unwrap_or_default().members;
    let describe = |name: String| {
        let held = match found.get(name.as_str()).map(|member| &member.content) {
            // Only numbers are shown, since other values are the world's text.
            Some(Content::Field(field)) if !field.to_string().contains(char::is_alphabetic) => field.to_string(),
            _ => "something else".into(),
        };
        format!("{type_name}.{name} is {held}")
    };
    Ok(differing(&members(usual.to_vec()), &found).into_iter().map(describe).collect())
}
