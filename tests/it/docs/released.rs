//! The commands, scene files and scripts that an earlier release's manual showed.

use super::{Page, check_each, follow, repository};

const FOLDER: &str = "tests/stored/0.1-manual";

#[test]
fn what_the_first_manual_showed_still_runs() {
    let names = std::fs::read_dir(repository().join(FOLDER)).unwrap().map(|entry| entry.unwrap().file_name());
    let paths = names.map(|name| format!("{FOLDER}/{}", name.display())).filter(|path| path.ends_with(".md"));
    let pages: Vec<Page> = paths.map(|path| Page::open(&path)).collect();
    assert!(pages.iter().flat_map(|page| &page.blocks).any(|block| block.kind == "rhai"));
    check_each(&pages, |page| follow(page, |_| true));
}
