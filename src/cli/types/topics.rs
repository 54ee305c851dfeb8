//! Where to look for what people want to build, since the engine's names are seldom their words.

pub struct Topic {
    words: &'static [&'static str],
    /// The line of a scene file that does it.
    pub recipe: &'static str,
    /// What that is made of.
    pub types: &'static [&'static str],
}

pub const TOPICS: [Topic; 11] = [
    Topic {
        words: &["seat", "sit", "chair", "bench", "station"],
        recipe: "seat = {}",
        types: &["AvatarAnchor", "AvatarAnchorTouchTrigger", "AvatarAnchorLocomotionRelease"],
    },
    Topic {
        words: &["door", "lid", "drawer", "gate"],
        recipe: r#"button = { play = "Open", on = "Door" }"#,
        types: &["TouchButton", "ButtonToggle", "BooleanValueDriver", "ConstantLerpValue", "ValueGradientDriver"],
    },
    Topic {
        words: &["click", "press", "button", "switch", "toggle", "interact"],
        recipe: r#"button = { toggle = "Lamp" }"#,
        types: &["TouchButton", "PhysicalButton", "ButtonToggle", "ButtonValueSet", "ButtonEvents"],
    },
    Topic {
        words: &["teleport", "teleporter", "portal"],
        recipe: r#"teleport = { to = "Roof" }"#,
        types: &["CharacterTeleporter", "SetGlobalPositionRotation"],
    },
    Topic {
        words: &["link", "url", "web", "website"],
        recipe: r#"link = { url = "https://example.org" }"#,
        types: &["Hyperlink"],
    },
    Topic {
        words: &["trigger", "zone", "sensor", "proximity"],
        recipe: r#"trigger = { toggle = "Lamp" }"#,
        types: &["ColliderUserTracker"],
    },
    Topic {
        words: &["dimmer", "slider", "fader"],
        recipe: r#"slider = { state = "Brightness" }"#,
        types: &["UIX.Slider", "ValueGradientDriver"],
    },
    Topic {
        words: &["menu", "outfit"],
        recipe: r#"menu = { label = "Clothes/Hat", toggle = "." }"#,
        types: &["ContextMenuItemSource", "RootContextMenuItem", "ContextMenuSubmenu"],
    },
    Topic { words: &["billboard", "face"], recipe: "billboard = {}", types: &["LookAtUser"] },
    Topic {
        words: &["constraint", "follow", "aim"],
        recipe: r#"constraint = { type = "aim", to = "Target" }"#,
        types: &["CopyGlobalTransform", "CopyGlobalScale", "VirtualParent", "LookAt"],
    },
    Topic {
        words: &["state", "variable", "parameter"],
        recipe: "state.Lights = true",
        types: &["ValueField", "ValueUserOverride", "DynamicValueVariable"],
    },
];

pub fn about(word: &str) -> Option<&'static Topic> {
    let word = word.trim().to_lowercase();
    TOPICS.iter().find(|topic| {
        topic.words.iter().any(|own| word.strip_prefix(own).is_some_and(|rest| ["", "s", "es"].contains(&rest)))
    })
}
