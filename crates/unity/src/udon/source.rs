//! Recognises the methods of an UdonSharp script whose every statement is a switch or a teleport.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::{Event, INTERACT, Step};

/// Methods that VRChat or Unity calls, and that override nothing.
const ENGINE_EVENTS: [&str; 6] = ["Start", "Update", "LateUpdate", "FixedUpdate", "OnEnable", "OnDisable"];

const SITTING: &str = "Networking.LocalPlayer.UseAttachedStation();";

struct Patterns {
    comment: Regex,
    method: Regex,
    /// The rest match one statement without its spaces.
    log: Regex,
    /// Each user has their own states, so a test for the local player always holds.
    own_player: Regex,
    set: Regex,
    each: Regex,
    teleport: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let pattern = |text: &str| Regex::new(text).expect("the pattern is well formed");
    let set = r"^(?:if\((\w+)(?:!=null)?\))?(\w+)\.SetActive\((true|false|!(\w+)\.active(?:Self|InHierarchy))\);";
    Patterns {
        comment: pattern(r#"//[^\n]*|(?s:/\*.*?\*/)|"(?:[^"\\\n]|\\.)*""#),
        method: pattern(r"(override\s+)?void\s+(\w+)\s*\(([^()]*)\)\s*(\{|=>)"),
        log: pattern(r"^Debug\.Log\(\$?\);"),
        own_player: pattern(
            r"^if\((?:!\w+\.isLocal|\w+!=Networking\.LocalPlayer)\)return;|^if\((?:\w+\.isLocal|\w+==Networking\.LocalPlayer)\)",
        ),
        set: pattern(set),
        each: pattern(r"^foreach\((?:var|GameObject):(\w+):in:(\w+)\)"),
        teleport: pattern(
            r"^(?:Networking\.LocalPlayer|player)\.TeleportTo\((\w+)(?:\.transform)?\.position,[\w.]+\);",
        ),
    }
});

pub(super) fn events(code: &str) -> BTreeMap<String, Event> {
    let code = PATTERNS.comment.replace_all(code, " ");
    let mut methods = PATTERNS.method.captures_iter(&code).peekable();
    let mut events = BTreeMap::new();
    while let Some(method) = methods.next() {
        let end = methods.peek().and_then(|next| next.get(0)).map_or(code.len(), |next| next.start());
        let after = &code[method.get(0).map_or(end, |whole| whole.end())..end];
        let body = if &method[4] == "{" { up_to_closing_brace(after) } else { after.split_inclusive(';').next() };
        let name = match &method[2] {
            "Interact" => INTERACT.to_owned(),
            name if method.get(1).is_some() || !method[3].trim().is_empty() || ENGINE_EVENTS.contains(&name) => {
                format!("_{name}")
            }
            name => name.to_owned(),
        };
        let steps = body.and_then(steps);
        events.insert(name, Event { is_whole: steps.is_some(), steps: steps.unwrap_or_default() });
    }
    events
}

fn up_to_closing_brace(text: &str) -> Option<&str> {
    let mut depth = 1;
    let end = text.find(|letter| {
        depth += i32::from(letter == '{') - i32::from(letter == '}');
        depth == 0
    });
    Some(&text[..end?])
}

/// Only the spaces between two words count, as colons. Braces do not: a block is only known if it guards against
/// null or goes through a list.
fn squeezed(body: &str) -> String {
    let mut text = String::new();
    for word in body.split(|letter: char| letter.is_whitespace() || "{}".contains(letter)).filter(|own| !own.is_empty())
    {
        let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
        text.extend((text.ends_with(is_letter) && word.starts_with(is_letter)).then_some(':'));
        text += word;
    }
    text
}

fn steps(body: &str) -> Option<Vec<Step>> {
    let (text, mut steps, mut lists) = (squeezed(body).replace("this.", ""), Vec::new(), BTreeMap::new());
    let mut rest = text.as_str();
    while !rest.is_empty() {
        let length = if let Some(found) = PATTERNS.each.captures(rest) {
            lists.insert(found[1].to_owned(), found[2].to_owned());
            found[0].len()
        } else if let Some(found) = PATTERNS.set.captures(rest) {
            steps.push(switching(&found, &lists)?);
            found[0].len()
        } else if let Some(found) = PATTERNS.teleport.captures(rest) {
            steps.push(Step::Teleport(found[1].into()));
            found[0].len()
        } else if rest.starts_with(SITTING) {
            steps.push(Step::Sit);
            SITTING.len()
        } else {
            PATTERNS.log.find(rest).or_else(|| PATTERNS.own_player.find(rest))?.len()
        };
        rest = &rest[length..];
    }
    Some(steps)
}

/// The groups are what is tested for null, the object, the value, and the object whose activity that negates.
fn switching(found: &Captures<'_>, lists: &BTreeMap<String, String>) -> Option<Step> {
    let object = &found[2];
    let is_same = |group| found.get(group).is_none_or(|other| other.as_str() == object);
    let variable = (object != "gameObject").then(|| lists.get(object).map_or(object, String::as_str).to_owned());
    let value = found.get(4).is_none().then(|| &found[3] == "true");
    (is_same(1) && is_same(4)).then_some(Step::SetActive { variable, value, is_shared: false })
}
