//! What a Markdown page holds.

use std::path::Path;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::{read, repository};

pub struct Block {
    pub line: usize,
    /// What follows the opening fence.
    pub kind: String,
    pub text: String,
}

#[derive(Default)]
pub struct Page {
    /// From the repository's root, with forward slashes.
    pub path: String,
    pub blocks: Vec<Block>,
    /// Inline code.
    pub spans: Vec<String>,
    pub links: Vec<String>,
    anchors: Vec<String>,
}

impl Page {
    pub fn all() -> Vec<Self> {
        let mut paths = Vec::from(["README.md", "CONTRIBUTING.md"].map(String::from));
        for folder in ["docs", "tools/fuzz"] {
            // The published crate has no `tools/fuzz`.
            let entries = std::fs::read_dir(repository().join(folder)).into_iter().flatten();
            paths.extend(entries.map(|entry| format!("{folder}/{}", entry.unwrap().file_name().display())));
        }
        paths.sort();
        paths.iter().filter(|path| path.ends_with(".md")).map(|path| Self::open(path)).collect()
    }

    pub fn open(path: &str) -> Self {
        Self::parse(path, &read(path))
    }

    pub fn parse(path: &str, markdown: &str) -> Self {
        let mut page = Self { path: path.to_owned(), ..Self::default() };
        let (mut kind, mut text) = (String::new(), String::new());
        for (event, range) in Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                    (kind, text) = (info.into_string(), String::new());
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Indented) | Tag::Heading { .. }) => {
                    (kind, text) = Default::default();
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Text(more) => text.push_str(&more),
                Event::Code(span) => {
                    text.push_str(&span);
                    page.spans.push(span.into_string());
                }
                Event::End(TagEnd::CodeBlock) => {
                    let line = markdown[..range.start].lines().count() + 1;
                    page.blocks.push(Block { line, kind: kind.clone(), text: text.clone() });
                }
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&text)),
                _ => {}
            }
        }
        page
    }

    /// Links to other sites are not followed.
    pub fn resolves(&self, link: &str) -> bool {
        if link.starts_with("https://") {
            return true;
        }
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let target =
            if file.is_empty() { self.path.clone().into() } else { Path::new(&self.path).with_file_name(file) };
        repository().join(&target).exists()
            && (anchor.is_empty() || Self::open(target.to_str().unwrap()).anchors.iter().any(|known| known == anchor))
    }
}

/// By GitHub's rule.
fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|letter| letter.is_alphanumeric() || " -_".contains(*letter));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}
