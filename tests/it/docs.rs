//! Runs the manual and the examples in `--help`. CONTRIBUTING.md says what each kind of block must be.

mod files;
mod help;
mod page;
mod reader;
mod released;

use std::path::Path;
use std::sync::Mutex;

use self::help::HELP;
use self::page::{Block, Page};
use self::reader::Reader;

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(repository().join(path)).unwrap()
}

#[track_caller]
fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "\n{}", faults.join("\n\n"));
}

/// Checks a few items at a time, and fails with all their faults.
#[track_caller]
fn check_each<T: Sync>(items: &[T], check: impl Fn(&T) -> Vec<String> + Sync) {
    assert!(!items.is_empty());
    let (queue, faults) = (Mutex::new(items.iter()), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                while let Some(item) = next() {
                    let found = check(item);
                    faults.lock().unwrap().extend(found);
                }
            });
        }
    });
    assert_none(&faults.into_inner().unwrap());
}

fn needs_blender(text: &str) -> bool {
    text.split_whitespace().any(|word| word.trim_matches('"').ends_with(".blend"))
}

fn is_slow(text: &str) -> bool {
    text.contains("bindings dump --")
}

fn is_ordinary(text: &str) -> bool {
    !needs_blender(text) && !is_slow(text)
}

/// Follows a page from top to bottom, in one folder and one world.
fn follow(page: &Page, wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let mut reader = Reader::new();
    let mut faults = Vec::new();
    for block in page.blocks.iter().filter(|block| wanted(&block.text)) {
        println!("block: {}:{} {}", page.path, block.line, block.kind);
        if let Err(fault) = follow_block(&mut reader, page, block) {
            faults.push(format!("{}:{}: {fault}", page.path, block.line));
        }
    }
    for command in page.spans.iter().filter(|span| span.starts_with("resobridge ") && wanted(span)) {
        faults.extend(reader.mention(command).err().map(|fault| format!("{}: {fault}", page.path)));
    }
    faults.extend(reader.unused_scripts().map(|script| format!("{}: no command runs {script}", page.path)));
    faults
}

fn follow_block(reader: &mut Reader, page: &Page, block: &Block) -> Result<(), String> {
    let text = &block.text;
    match block.kind.split_whitespace().collect::<Vec<_>>()[..] {
        ["sh"] => text.lines().try_for_each(|line| reader.run(line, "")),
        ["console"] => {
            let transcript = text.strip_prefix("$ ").ok_or("a console block starts with `$ `")?;
            transcript.split("\n$ ").try_for_each(|exchange| {
                let (line, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
                reader.run(line, shown)
            })
        }
        ["text"] => reader.printed(text),
        ["text", file] => reader.holds(file, text),
        ["toml"] => reader.scene_file(text),
        ["rhai"] => reader.script(text),
        ["rust" | "rust,no_run"] if read("src/lib.rs").contains(&format!("include_str!(\"../{}\")", page.path)) => {
            Ok(())
        }
        ["rust" | "rust,no_run"] => Err("src/lib.rs does not include this page as a doctest".to_owned()),
        _ => Err(format!("nothing runs a block of the kind {:?}", block.kind)),
    }
}

fn follow_help(wanted: impl Fn(&str) -> bool + Sync) {
    check_each(&HELP, |help| {
        let mut reader = Reader::new();
        let examples = help.examples().filter(|line| wanted(line));
        let faults = examples.filter_map(|line| reader.prepare(line).and_then(|()| reader.run(line, "")).err());
        faults.map(|fault| format!("{} --help: {fault}", help.command.join(" "))).collect()
    });
}

#[test]
fn every_block_and_command_runs() {
    check_each(&Page::all(), |page| follow(page, is_ordinary));
}

#[test]
fn every_example_in_the_help_runs() {
    follow_help(is_ordinary);
}

#[test]
#[ignore = "each dump takes half a minute in a debug build"]
fn every_dump_of_the_engines_types_runs() {
    std::thread::scope(|scope| {
        scope.spawn(|| follow_help(is_slow));
        check_each(&Page::all(), |page| follow(page, is_slow));
    });
}

mod blender {
    use super::{Page, check_each, follow, follow_help, needs_blender};

    #[test]
    #[ignore = "needs Blender"]
    fn every_example_with_a_blend_file_runs() {
        check_each(&Page::all(), |page| follow(page, needs_blender));
        follow_help(needs_blender);
    }
}

#[test]
fn every_flag_exists() {
    check_each(&Page::all(), |page| {
        let ours = page.spans.iter().filter(|span| span.starts_with("--") || help::starts_with_command(span));
        let flags = ours.flat_map(|span| span.split([' ', '=', '[', ']'])).filter(|word| word.starts_with("--"));
        let unknown = flags.filter(|flag| !HELP.iter().any(|help| help.has_flag(flag)));
        unknown.map(|flag| format!("{}: no command has {flag}", page.path)).collect()
    });
}

#[test]
fn every_link_resolves() {
    let mut pages = Page::all();
    pages.extend(["ARCHITECTURE.md", "CHANGELOG.md"].map(Page::open));
    check_each(&pages, |page| {
        let broken = page.links.iter().filter(|link| !page.resolves(link));
        broken.map(|link| format!("{}: {link} leads nowhere", page.path)).collect()
    });
}

/// Those that no console block can provoke are quoted in a table's first column.
#[test]
fn every_quoted_message_is_in_the_source() {
    let folders = [repository().to_owned(), repository().join("crates")].into_iter().flat_map(std::fs::read_dir);
    let crates = folders.flatten().map(|entry| entry.unwrap().path().join("src"));
    let files = crates.chain([repository().join("src")]).flat_map(walkdir::WalkDir::new).flatten();
    let files = files.filter(|file| file.path().extension().is_some_and(|extension| extension == "rs"));
    let source: String = files.map(|file| read(file.path())).collect();
    let page = read("docs/troubleshooting.md");
    let cells = page.lines().filter(|line| line.starts_with("| `")).filter_map(|row| row.split('|').nth(1));
    let messages: Vec<&str> = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    check_each(&messages, |message| {
        let missing = message.split("...").map(str::trim).filter(|part| !source.contains(part));
        missing.map(|part| format!("docs/troubleshooting.md: no message has {part:?}")).collect()
    });
}

#[test]
fn a_wrong_page_is_caught() {
    let wrong = [
        "```sh\nresobridge sync absent.glb\n```",
        "```sh\nresobridge sync absent.glb --watch\n```",
        "```sh\nresobridge sync chair.glb --no-such-flag\n```",
        "```sh\nmake install\n```",
        "```console\n$ resobridge inspect chair.glb\nTwo chairs\n```",
        "```text\nnever printed\n```",
        "```toml\n[[node]]\nsource = \"absent.glb\"\n```",
        "```rhai\n// converters/idle.rhai\nconst ENTRY = \"idle\";\n```",
        "```rust\nlet untested = 1;\n```",
        "```json\n{}\n```",
        "    resobridge sync chair.glb",
        "Run `resobridge snyc SCENE`.",
    ];
    check_each(&wrong, |text| match follow(&Page::parse("wrong.md", text), |_| true)[..] {
        [] => vec![format!("this passed:\n{text}")],
        _ => Vec::new(),
    });
    let readme = Page::open("README.md");
    assert!(!readme.resolves("docs/absent.md") && !readme.resolves("docs/unity.md#absent"));
}
