//! Follows imports, gives every declaration its full name, and applies overrides.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;

use super::ast::{self, Declaration};
use super::decode;
use super::extend::extend;
use super::files::Library;
use crate::language::expr::Role;
use crate::language::expr::value::identifier;
use crate::language::syntax::{Diagnostics, Name, Source};
use crate::review::Scale;

const MAX_IMPORTS: usize = 1_000;

/// The declarations of a file and its imports, in written order.
#[derive(Default)]
pub struct Linked {
    pub scales: Table<Arc<Scale>>,
    pub shapes: Table<ast::Shape>,
    pub personas: Table<ast::Reviewer>,
    pub lanes: Table<ast::Reviewer>,
    pub formations: Table<ast::Formation>,
    /// The root file's, or the one that it extends. Those of imported files are left aside.
    pub workflow: Option<ast::Workflow>,
}

pub struct Table<T>(IndexMap<String, Declared<T>>);

pub struct Declared<T> {
    /// Behind its namespace: `team.security`.
    pub name: Name,
    /// The prefixes of the imports that brought it in: `team.`, or nothing.
    pub namespace: String,
    pub item: T,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(IndexMap::new())
    }
}

impl<T> Table<T> {
    /// What `name` means to a file in `namespace`.
    pub fn get(&self, namespace: &str, name: &str) -> Option<&Declared<T>> {
        self.0.get(&identifier(&format!("{namespace}{name}")))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Declared<T>> {
        self.0.values()
    }

    /// The names that a file in `namespace` can use.
    pub fn names(&self, namespace: &str) -> impl Iterator<Item = &str> {
        self.iter().filter_map(move |declared| declared.name.text.strip_prefix(namespace))
    }

    fn declare(&mut self, what: &str, namespace: &str, name: Name, item: T, diagnostics: &mut Diagnostics) {
        if let Some(first) = self.get(namespace, &name.text) {
            let advice = match what {
                _ if first.name.span.source == name.span.source => String::new(),
                "persona" | "lane" => format!(", write `override {what}`, or import that file with `as=NAME`"),
                _ => ", or import that file with `as=NAME`".into(),
            };
            diagnostics
                .error(&name.span, format!("{what} `{}` is declared twice", name.text))
                .hint(format!("the other is at {}; rename one{advice}", first.name.span));
            return;
        }
        let name = Name { text: format!("{namespace}{}", name.text), span: name.span };
        self.0.insert(identifier(&name.text), Declared { name, namespace: namespace.into(), item });
    }
}

impl ast::Reviewer {
    /// Takes what `new` gives, and keeps the rest. Prompts are replaced as a whole, and facts key by key.
    fn replace_with(&mut self, new: Self) {
        let Self { name: _, model, effort, tools, extends, persona, paths, facts, prompts } = new;
        self.model = model.or(self.model.take());
        self.effort = effort.or(self.effort.take());
        self.tools = tools.or(self.tools.take());
        self.extends = extends.or(self.extends.take());
        self.persona = persona.or(self.persona.take());
        self.paths = paths.or(self.paths.take());
        // Of two facts with one key, the later holds.
        self.facts.extend(facts);
        if !prompts.is_empty() {
            self.prompts = prompts;
        }
    }
}

/// `None` when a file could not be read or parsed, since every name from it would be reported as missing.
pub fn link(root: Arc<Source>, library: &Library, diagnostics: &mut Diagnostics) -> Option<Linked> {
    let mut linker = Linker { library, diagnostics, linked: Linked::default(), seen: HashSet::new(), open: Vec::new() };
    let workflow = linker.file(root, "")?;
    Some(Linked { workflow, ..linker.linked })
}

struct Linker<'a> {
    library: &'a Library<'a>,
    diagnostics: &'a mut Diagnostics,
    linked: Linked,
    /// Each file once for each namespace, however many import it.
    seen: HashSet<(Arc<str>, String)>,
    open: Vec<Arc<str>>,
}

enum Imported {
    Workflow(Box<ast::Workflow>),
    Library,
    Before,
}

impl Linker<'_> {
    fn file(&mut self, source: Arc<Source>, namespace: &str) -> Option<Option<ast::Workflow>> {
        let nodes = self.library.files.parse(&source).map_err(|errors| self.diagnostics.append(errors)).ok()?;
        let file = decode::file(&nodes, self.diagnostics);
        self.open.push(source.name.clone());
        // What is extended comes first wherever it is named, so that added lanes follow its own.
        let workflow = file.workflow.map_or(Some(None), |workflow| self.extended(workflow, namespace));
        let mut is_whole = workflow.is_some();
        for declaration in file.declarations {
            match declaration {
                Declaration::Import { path, prefix } => is_whole &= self.import(&path, prefix, namespace).is_some(),
                other => self.declare(other, namespace),
            }
        }
        self.open.pop();
        is_whole.then_some(())?;
        file.overrides.into_iter().for_each(|(role, new)| self.apply_override(role, new, namespace));
        workflow
    }

    /// The workflow itself, or the one that it extends under its name.
    fn extended(&mut self, own: ast::Workflow, namespace: &str) -> Option<Option<ast::Workflow>> {
        let Some(path) = &own.extends else { return Some(Some(own)) };
        match self.import(path, None, namespace)? {
            Imported::Workflow(base) => Some(Some(extend(*base, own, self.diagnostics))),
            // Only in an imported file, whose workflow is left aside.
            Imported::Before => Some(None),
            Imported::Library => {
                self.diagnostics
                    .error(&path.span, format!("`{}` has no workflow to extend", path.text))
                    .hint("`import` it instead, and write the workflow's steps here");
                None
            }
        }
    }

    fn apply_override(&mut self, role: Role, new: ast::Reviewer, namespace: &str) {
        let Linked { personas, lanes, .. } = &mut self.linked;
        let (table, others, other) = match role {
            Role::Persona => (personas, lanes, Role::Lane),
            Role::Lane => (lanes, personas, Role::Persona),
        };
        let Name { text, span } = &new.name;
        // Names in an override are read in its declaration's namespace, so the two must share one.
        let known = table.0.get_mut(&identifier(&format!("{namespace}{text}")));
        if let Some(declared) = known.filter(|declared| declared.namespace == namespace) {
            return declared.item.replace_with(new);
        }
        let diagnostic = self.diagnostics.error(span, format!("there is no {} `{text}` to override", role.name()));
        diagnostic.suggest(text, table.names(namespace).filter(|name| !name.contains('.')));
        if others.get(namespace, text).is_some() {
            diagnostic.hint(format!("it is a {0}: write `override {0} {text}`", other.name()));
        }
        diagnostic.hint.get_or_insert_with(|| "to declare a new one, remove `override`".into());
    }

    fn declare(&mut self, declaration: Declaration, namespace: &str) {
        let Linked { scales, shapes, personas, lanes, formations, .. } = &mut self.linked;
        let report = &mut *self.diagnostics;
        match declaration {
            Declaration::Scale(name, scale) => scales.declare("scale", namespace, name, Arc::new(scale), report),
            Declaration::Shape(it) => shapes.declare("shape", namespace, it.name.clone(), it, report),
            Declaration::Persona(it) => personas.declare("persona", namespace, it.name.clone(), it, report),
            Declaration::Lane(it) => lanes.declare("lane", namespace, it.name.clone(), it, report),
            Declaration::Formation(it) => formations.declare("formation", namespace, it.name.clone(), it, report),
            Declaration::Import { .. } => {}
        }
    }

    fn import(&mut self, path: &Name, prefix: Option<Name>, namespace: &str) -> Option<Imported> {
        let loaded = self.library.load(&path.span.source.name, &path.text);
        let source = loaded.map_err(|error| self.diagnostics.error(&path.span, error.message).hint(error.hint)).ok()?;
        if let Some(start) = self.open.iter().position(|open| *open == source.name) {
            self.diagnostics
                .error(&path.span, format!("import cycle: {} → {}", self.open[start..].join(" → "), source.name))
                .hint("move what they share into a file of its own");
            return None;
        }
        if self.seen.len() >= MAX_IMPORTS {
            let message = format!("there are more imports than the limit of {MAX_IMPORTS}");
            self.diagnostics.error(&path.span, message).hint("join some of the files");
            return None;
        }
        let namespace = prefix.map_or(namespace.into(), |prefix| format!("{namespace}{}.", prefix.text));
        if !self.seen.insert((source.name.clone(), namespace.clone())) {
            return Some(Imported::Before);
        }
        Some(self.file(source, &namespace)?.map_or(Imported::Library, |workflow| Imported::Workflow(workflow.into())))
    }
}
