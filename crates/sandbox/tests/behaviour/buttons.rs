//! Buttons, sliders, menus and links.

use crate::stage::*;

/// `Switch` toggles `state`, which `Lamp` follows.
fn light_switch() -> Stage {
    let stage = Stage::new();
    stage.slot("Lamp", "Root");
    stage.button("Switch");
    stage.field("state", "bool", json!(true));
    stage.put("copy", "ValueCopy<bool>", json!({ "Source": "state.Value", "Target": "Lamp.isActive" }));
    stage.add("Switch", "toggle", "ButtonToggle", json!({ "TargetValue": "state.Value" }));
    stage
}

#[test]
fn a_click_puts_the_lamp_out_for_everyone_and_a_reload_keeps_that() {
    let stage = light_switch();
    let (host, guest) = (stage.join(), stage.join());
    guest.click("Switch").unwrap();
    assert!(!is_active(&host, "Lamp") && !is_active(&guest, "Lamp") && !stage.value::<bool>("state"));
    stage.reload();
    assert!(!is_active(&host, "Lamp"));
    host.click("Switch").unwrap();
    assert!(is_active(&guest, "Lamp"));
}

#[test]
fn an_override_is_one_users_and_a_reload_drops_it() {
    let stage = light_switch();
    let own = json!({ "Target": "state.Value", "Default": true, "CreateOverrideOnWrite": true });
    stage.put("own", "ValueUserOverride<bool>", own);
    let (host, guest) = (stage.join(), stage.join());
    guest.click("Switch").unwrap();
    assert!(is_active(&host, "Lamp") && !is_active(&guest, "Lamp") && stage.value::<bool>("state"));
    stage.write("state", json!({ "Value": false }));
    assert!(!is_active(&host, "Lamp") && is_active(&stage.join(), "Lamp"));
    stage.reload();
    assert!(is_active(&host, "Lamp") && is_active(&guest, "Lamp"));
}

#[test]
fn a_press_needs_a_solid_collider_and_a_button_that_takes_the_laser() {
    for (id, members, reason) in [
        ("Switch box", json!({ "Type": "Trigger" }), "is a trigger"),
        ("Switch box", json!({ "Enabled": false }), "is disabled"),
        ("Switch box", json!({ "Size": [0, 0, 0] }), "has no size"),
        ("Switch box", json!({ "IgnoreRaycasts": true }), "ignores raycasts"),
        ("Switch button", json!({ "AcceptRemoteTouch": false }), "lacks AcceptRemoteTouch"),
        ("Switch button", json!({ "Enabled": false }), "is disabled"),
    ] {
        let stage = light_switch();
        stage.write(id, members);
        assert_refused(stage.join().click("Switch"), reason);
        assert!(stage.value::<bool>("state"));
    }
    let stage = light_switch();
    let user = stage.join();
    stage.write("Switch button", json!({ "IsPressed": true }));
    assert!(is_active(&user, "Lamp"));
    assert_refused(user.click("Lamp"), "no collider");
    assert_refused(user.click("Nowhere"), "no slot");
    stage.change_slot("Switch", |slot| slot.is_active = Some(false.into()));
    assert_refused(user.click("Switch"), "inactive");
}

#[test]
fn only_the_slot_that_is_hit_reacts() {
    let stage = light_switch();
    let user = stage.join();
    user.click("Root").unwrap();
    assert!(!is_active(&user, "Lamp"));
    stage.write("Switch box", json!({ "Enabled": false }));
    stage.slot("Knob", "Switch");
    stage.add("Knob", "ball", "SphereCollider", json!({ "Radius": 1 }));
    assert_refused(user.click("Switch"), "\"Switch/Knob\" was hit, and has no button");
}

#[test]
fn receivers_set_cycle_and_shift() {
    let cases = [
        ("ButtonValueSet<int>", json!({ "SetValue": 5 }), [5, 5, 5]),
        ("ButtonValueCycle<int>", json!({ "Values": [4, 0] }), [4, 0, 4]),
        ("ButtonValueShift<int>", json!({ "Delta": 1, "Max": 3 }), [2, 3, 3]),
        ("ButtonValueShift<int>", json!({ "Delta": 1, "Max": 3, "WrapAround": true }), [2, 3, 0]),
        (
            "ButtonValueShift<int>",
            json!({ "Delta": 1, "Max": 3, "WrapAround": true, "MaxIsExclusive": true }),
            [2, 0, 1],
        ),
    ];
    for (receiver, mut members, expected) in cases {
        let stage = light_switch();
        stage.field("number", "int", json!(1));
        members["TargetValue"] = "number.Value".into();
        stage.add("Switch", "receiver", receiver, members);
        let user = stage.join();
        assert_eq!(expected.map(|_| user.click("Switch").map(|()| stage.value::<i32>("number")).unwrap()), expected);
        assert!(!is_active(&user, "Lamp"), "the toggle beside it was pressed as often");
    }
}

#[test]
fn a_button_plays_a_clip_once() {
    let stage = light_switch();
    stage.player("player", 2);
    stage.field("progress", "float", json!(0));
    let position = json!({ "Source": "player", "Target": "progress.Value", "UseNormalizedPosition": true });
    stage.put("position", "PlaybackPositionDriver", position);
    stage.add("Switch", "play", "ButtonPlaybackAction", json!({ "Playback": "player", "OnPress": "Play" }));
    let user = stage.join();
    for _ in 0..2 {
        user.click("Switch").unwrap();
        stage.wait(0.5);
        assert_near(stage.value("progress"), 0.25);
        stage.wait(3.0);
        assert_eq!(stage.value::<f32>("progress"), 1.0);
    }
}

#[test]
fn a_link_needs_only_a_collider_and_opens_for_one_user() {
    let stage = Stage::new();
    stage.slot("Sign", "Root");
    stage.add("Sign", "link", "Hyperlink", json!({ "URL": "https://example.org/" }));
    let (host, guest) = (stage.join(), stage.join());
    assert_refused(guest.click("Sign"), "no collider");
    stage.add("Sign", "box", "BoxCollider", json!({ "Size": [1, 1, 0] }));
    guest.click("Sign").unwrap();
    assert_eq!((host.opened_links(), guest.opened_links()), (vec![], vec!["https://example.org/".to_owned()]));
}

#[test]
fn a_canvas_has_buttons_and_sliders() {
    let stage = light_switch();
    [("Panel", "Root"), ("Knob", "Panel"), ("Key", "Panel")].iter().for_each(|(name, parent)| stage.slot(name, parent));
    stage.field("level", "float", json!(0));
    stage.add("Knob", "slider", "UIX.Slider<float>", json!({ "Min": 0, "Max": 2 }));
    stage.put(
        "tie",
        "ValueCopy<float>",
        json!({ "Source": "level.Value", "Target": "slider.Value", "WriteBack": true }),
    );
    stage.add("Key", "key", "UIX.Button", json!({}));
    stage.add("Key", "off", "ButtonValueSet<bool>", json!({ "TargetValue": "state.Value" }));
    let user = stage.join();
    assert_refused(user.slide("Panel", 1.0), "no canvas");
    assert_refused(user.click("Key"), "no canvas");
    stage.add("Panel", "canvas", "Canvas", json!({ "AcceptRemoteTouch": true }));
    user.slide("Panel", 5.0).unwrap();
    user.click("Key").unwrap();
    assert_eq!((stage.value::<f32>("level"), is_active(&user, "Lamp")), (2.0, false));
}

#[test]
fn a_menu_shows_to_its_wearer() {
    let stage = light_switch();
    for (name, parent) in [("Avatar", "Root"), ("Lights", "Avatar"), ("Main", "Lights"), ("Deeper", "Main")] {
        stage.slot(name, parent);
        stage.add(name, &format!("{name} item"), "ContextMenuItemSource", json!({ "Label": name }));
    }
    stage.add("Lights", "root", "RootContextMenuItem", json!({ "Item": "Lights item" }));
    stage.add("Lights", "submenu", "ContextMenuSubmenu", json!({ "ItemsRoot": "Lights" }));
    stage.add("Main", "flip", "ButtonToggle", json!({ "TargetValue": "state.Value" }));
    let (wearer, other) = (stage.join(), stage.join());
    wearer.wear("Avatar").unwrap();
    assert_refused(other.choose(&["Lights"]), "wears nothing");
    assert_refused(wearer.choose(&["Main"]), "only [\"Lights\"]");
    assert_refused(wearer.choose(&["Lights", "Deeper"]), "only [\"Main\"]");
    wearer.choose(&["Lights", "Main"]).unwrap();
    assert!(!is_active(&other, "Lamp"));
}
