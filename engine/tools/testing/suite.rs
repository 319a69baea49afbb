//! Reads test files, and compiles each workflow that they test once.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::expect::{self, Expectation};
use super::known_steps::KnownSteps;
use super::setup::{self, Block, Givens, Setup};
use crate::language::compiler::{self, Disk, Files, Program};
use crate::language::syntax::{self, Diagnostics, Name, Node, Reader, Source, Span};
use crate::runtime::app::{self, Error};

pub const SUFFIX: &str = ".test.kdl";
const TOP_LEVEL: [&str; 4] = ["workflow", "import", "given", "test"];

pub struct Test {
    pub name: String,
    pub span: Span,
    pub program: Arc<Program>,
    pub(super) setup: Setup,
    pub(super) expectations: Vec<Expectation>,
}

/// The tests in these files, or every error in them and in their workflows.
pub fn load(files: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Vec<Test>, Error> {
    let mut loader = Loader::default();
    let mut tests = Vec::new();
    for file in files {
        let name = compiler::resolve("", &file.as_ref().to_string_lossy());
        let source = Disk.read(&name).map_err(|error| Error::usage(format!("cannot read `{name}`: {error}"), None))?;
        tests.extend(loader.file(&source).unwrap_or_default());
    }
    Ok(loader.diagnostics.or_ok(tests)?)
}

/// A workflow under test.
type Subject = (Arc<Program>, Arc<KnownSteps>);

#[derive(Default)]
struct Loader {
    /// The compiled workflows by file name. `None` if the workflow does not compile.
    workflows: HashMap<String, Option<Subject>>,
    diagnostics: Diagnostics,
}

/// What a file and its imports hold outside tests.
#[derive(Default)]
struct Shared {
    block: Block,
    givens: Givens,
    files: HashSet<String>,
}

impl Loader {
    fn file(&mut self, source: &Arc<Source>) -> Option<Vec<Test>> {
        let nodes = self.parse(source)?;
        let mut shared = Shared { files: [source.name.to_string()].into(), ..Shared::default() };
        self.share(&nodes, &mut shared);
        let named = |keyword| nodes.iter().filter(move |node| node.name.text == keyword);
        // A file without tests is fine: it may exist only to be imported.
        named("test").next()?;
        let (program, known_steps) = self.workflow(source, named("workflow").collect())?;

        // An imported script may be meant for another workflow.
        let check = |block: &Block, diagnostics: &mut Diagnostics| {
            for script in block.scripts.iter().filter(|script| script.pattern.span.source.name == source.name) {
                known_steps.check(script.kind, &script.pattern, diagnostics);
                script.by.iter().for_each(|by| known_steps.check_author(by, diagnostics));
            }
        };
        shared.givens.values().chain([&shared.block]).for_each(|block| check(block, &mut self.diagnostics));
        let default = shared.block.applied_to(Setup::default());

        let mut tests = Vec::new();
        let mut names = HashSet::new();
        for node in named("test") {
            let reader = &mut Reader::new(node, &mut self.diagnostics);
            let mut block = Block::default();
            let mut expectations = Vec::new();
            for child in reader.children_among(&[&setup::NODES[..], &expect::NODES].concat()) {
                match setup::NODES.contains(&child.name.text.as_str()) {
                    true => block.read(child, &shared.givens, reader.diagnostics),
                    false => expectations.extend(Expectation::read(child, &program, &known_steps, reader.diagnostics)),
                }
            }
            check(&block, reader.diagnostics);
            let Some(Name { text: name, span }) = reader.name("a name") else { continue };
            if !names.insert(name.clone()) {
                reader.diagnostics.error(&span, "another test has this name").hint("name each after what it shows");
            }
            let setup = block.applied_to(default.clone());
            tests.push(Test { name, span, program: program.clone(), setup, expectations });
        }
        Some(tests)
    }

    fn parse(&mut self, source: &Arc<Source>) -> Option<Vec<Node>> {
        syntax::parse(source).map_err(|errors| self.diagnostics.append(errors)).ok()
    }

    fn share(&mut self, nodes: &[Node], shared: &mut Shared) {
        for node in nodes {
            match node.name.text.as_str() {
                "workflow" | "test" => {}
                "import" => {
                    // No sequence of scripts reaches into an import, or out of it.
                    shared.block.sequences.clear();
                    self.import(node, shared);
                    shared.block.sequences.clear();
                }
                "given" => self.given(node, &mut shared.givens),
                word if setup::NODES.contains(&word) => shared.block.read(node, &shared.givens, &mut self.diagnostics),
                word => {
                    let error = self.diagnostics.error(&node.name.span, format!("`{word}` cannot stand here"));
                    match expect::NODES.contains(&word) {
                        true => error.hint("an expectation belongs in a `test`"),
                        false => error.suggest(word, TOP_LEVEL.iter().chain(&setup::NODES)),
                    }
                }
            }
        }
    }

    fn import(&mut self, node: &Node, shared: &mut Shared) -> Option<()> {
        let Name { text, span } = Reader::new(node, &mut self.diagnostics).name("a path")?;
        let name = compiler::resolve(&span.source.name, &text);
        shared.files.insert(name.clone()).then_some(())?;
        let source = Disk.read(&name);
        let source = source.map_err(|error| self.diagnostics.error(&span, format!("cannot read `{name}`: {error}")));
        let source = source.ok()?;
        let nodes = self.parse(&source)?;
        if nodes.iter().any(|node| node.name.text == "test") {
            let hint = "move the set-up that both need into a file of its own";
            self.diagnostics.error(&span, "a file with tests cannot be imported").hint(hint);
        }
        self.share(&nodes, shared);
        Some(())
    }

    fn given(&mut self, node: &Node, givens: &mut Givens) {
        let reader = &mut Reader::new(node, &mut self.diagnostics);
        let mut block = Block::default();
        for child in reader.children_among(&setup::NODES) {
            block.read(child, givens, reader.diagnostics);
        }
        if let Some(Name { text, span }) = reader.name("a name")
            && givens.insert(text, block).is_some()
        {
            reader.diagnostics.error(&span, "another `given` has this name").hint("rename one of them");
        }
    }

    fn workflow(&mut self, tests: &Arc<Source>, named: Vec<&Node>) -> Option<Subject> {
        if let Some(second) = named.get(1) {
            self.diagnostics.error(&second.name.span, "a file tests one workflow").hint("give each its own file");
        }
        let (name, span) = match named.first() {
            Some(node) => {
                let Name { text, span } = Reader::new(node, &mut self.diagnostics).name("a path")?;
                (compiler::resolve(&tests.name, &text), span)
            }
            None => (format!("{}.kdl", tests.name.trim_end_matches(SUFFIX)), tests.span(0..0)),
        };
        let compile = |name: &String| {
            let source = Disk.read(name).map_err(|error| {
                let hint = "say which workflow this file tests, with `workflow \"PATH\"`".to_owned();
                Error::usage(format!("cannot read `{name}`: {error}"), hint)
            });
            match source.and_then(|source| app::compile(source, &Disk)) {
                Ok(program) => {
                    let known_steps = Arc::new(KnownSteps::of(&program));
                    return Some((Arc::new(program), known_steps));
                }
                Err(Error::Diagnostics(errors)) => self.diagnostics.append(errors),
                Err(Error::Usage { message, hint }) => self.diagnostics.error(&span, message).hint = hint,
                Err(error) => _ = self.diagnostics.error(&span, error.to_string()),
            }
            None
        };
        self.workflows.entry(name).or_insert_with_key(compile).clone()
    }
}
