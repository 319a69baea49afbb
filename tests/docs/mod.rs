//! The manual and the examples, held to what moot does.

mod blocks;
#[cfg(unix)]
mod ci;
#[cfg(unix)]
mod jobs;
mod links;
#[cfg(unix)]
mod release;
mod tutorial;

use std::path::{Path, PathBuf};
use std::{env, fs};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

use crate::support::{RunResult, Sandbox};

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Runs a script with `moot` on the path.
fn shell(sandbox: &Sandbox, script: &str) -> RunResult {
    let folder = Path::new(env!("CARGO_BIN_EXE_moot")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), env::var("PATH").unwrap());
    sandbox.program("bash").env("PATH", path).args(["-ec", script]).output().unwrap().into()
}

struct Page {
    /// From the project's root.
    name: String,
    text: String,
}

/// A fenced block.
struct Block {
    /// `PAGE:LINE`
    place: String,
    /// The words after the fence.
    info: String,
    text: String,
}

impl Page {
    fn read(name: &str) -> Self {
        Self { name: name.into(), text: fs::read_to_string(in_project(name)).unwrap() }
    }

    /// All Markdown that is written for people.
    fn all() -> Vec<Self> {
        let root = in_project("");
        let paths = ignore::Walk::new(&root).map(|entry| entry.unwrap().into_path());
        let names = paths.map(|path| path.strip_prefix(&root).unwrap().to_str().unwrap().to_owned());
        let is_page = |name: &String| {
            name.ends_with(".md") && (name.starts_with("docs/") || !name.contains('/') || name.ends_with("/README.md"))
        };
        let pages: Vec<_> = names.filter(is_page).map(|name| Self::read(&name)).collect();
        assert!(pages.len() > 20);
        pages
    }

    /// Each with its place.
    fn events(&self) -> impl Iterator<Item = (Event<'_>, impl Fn() -> String)> {
        let place = |offset: usize| format!("{}:{}", self.name, self.text[..offset].matches('\n').count() + 1);
        let events = Parser::new_ext(&self.text, Options::ENABLE_TABLES).into_offset_iter();
        events.map(move |(event, range)| (event, move || place(range.start)))
    }

    fn blocks(&self) -> Vec<Block> {
        let mut events = self.events();
        let mut blocks = Vec::new();
        while let Some((event, place)) = events.next() {
            if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) = event {
                let text = events.by_ref().map_while(|(event, _)| match event {
                    Event::Text(text) => Some(text.to_string()),
                    _ => None,
                });
                blocks.push(Block { place: place(), info: info.to_string(), text: text.collect() });
            }
        }
        blocks
    }
}

#[test]
fn the_references_are_what_the_registries_say() {
    for topic in ["actions", "filters"] {
        let printed = Sandbox::new().moot(&["reference", topic]).exits(0).stdout;
        let page = format!("docs/{topic}.md");
        assert!(Page::read(&page).text == printed, "run `moot reference {topic} > {page}`");
    }
}

#[test]
fn the_examples_are_listed_and_clean_and_their_tests_reach_every_branch() {
    let sandbox = Sandbox::new();
    let index = Page::read("examples/README.md").text;
    let paths = fs::read_dir(in_project("examples")).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = paths.map(|path| path.to_str().unwrap().to_owned()).filter(|it| it.ends_with(".kdl")).collect();
    let (tests, workflows): (Vec<&str>, Vec<&str>) =
        files.iter().map(String::as_str).partition(|file| file.ends_with(".test.kdl"));
    assert!(workflows.len() >= 8);
    for workflow in &workflows {
        assert!(index.contains(&format!("]({})", workflow.rsplit('/').next().unwrap())), "{workflow} is not listed");
        assert!(tests.contains(&&*workflow.replace(".kdl", ".test.kdl")), "{workflow} has no tests");
    }
    sandbox.moot(&[&["lint", "--deny", "warnings"], &workflows[..]].concat()).exits(0);
    sandbox.moot(&["fmt", "--check", in_project("examples").to_str().unwrap()]).exits(0);
    let ran = sandbox.moot(&[&["test"], &tests[..]].concat()).exits(0);
    assert!(!ran.stdout.contains("no test reached"), "{ran}");
}
