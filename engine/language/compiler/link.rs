//! The second pass of the compiler: it follows imports, gives every declaration its full name, and applies overrides.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;

use super::ast::{self, Declaration};
use super::decode;
use super::extend::extend;
use super::files::Loader;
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
    /// The root file's workflow, merged with any that it extends. The workflows of imported files are ignored.
    pub workflow: Option<ast::Workflow>,
}

pub type Formation = Declared<ast::Formation>;

/// The declarations of one kind, by full name.
pub struct Table<T>(IndexMap<String, Declared<T>>);

pub struct Declared<T> {
    /// The full name, such as `team.security`.
    pub name: Name,
    /// The `as=` prefixes of the imports that led to the declaration, such as `team.`. Often empty.
    pub namespace: String,
    pub item: T,
}

impl Linked {
    pub fn reviewers(&self, role: Role) -> &Table<ast::Reviewer> {
        match role {
            Role::Persona => &self.personas,
            Role::Lane => &self.lanes,
        }
    }

    /// The declared scales, and the scale of the common levels.
    pub fn all_scales(&self) -> impl Iterator<Item = Arc<Scale>> {
        self.scales.iter().map(|scale| scale.item.clone()).chain([Arc::new(Scale::common())])
    }

    /// The workflow's shared part, and its commands.
    pub fn commands(&self) -> impl Iterator<Item = &ast::Command> {
        self.workflow.iter().flat_map(|workflow| [&workflow.shared].into_iter().chain(&workflow.commands))
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(IndexMap::new())
    }
}

impl<T> Table<T> {
    /// Looks up `name` as written in a file of `namespace`.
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

/// Overrides the settings that `new` gives, and keeps the rest. Prompts are replaced as a whole, and facts key by key.
fn override_reviewer(old: &mut ast::Reviewer, new: ast::Reviewer) {
    let ast::Reviewer { name: _, model, effort, tools, extends, persona, paths, facts, prompts } = new;
    old.model = model.or(old.model.take());
    old.effort = effort.or(old.effort.take());
    old.tools = tools.or(old.tools.take());
    old.extends = extends.or(old.extends.take());
    old.persona = persona.or(old.persona.take());
    old.paths = paths.or(old.paths.take());
    // If two facts have the same key, the later one wins.
    old.facts.extend(facts);
    if !prompts.is_empty() {
        old.prompts = prompts;
    }
}

/// Returns `None` if a file could not be read or parsed. Checking would then report every name from it as unknown.
pub fn link(loader: &Loader, diagnostics: &mut Diagnostics) -> Option<Linked> {
    let mut linker = Linker { loader, diagnostics, linked: Linked::default(), seen: HashSet::new(), open: Vec::new() };
    let workflow = match linker.file(loader.root.clone(), "")? {
        Imported::Workflow(workflow) => Some(*workflow),
        Imported::Library | Imported::Repeated => None,
    };
    Some(Linked { workflow, ..linker.linked })
}

struct Linker<'a> {
    loader: &'a Loader<'a>,
    diagnostics: &'a mut Diagnostics,
    linked: Linked,
    /// The files imported so far, with their namespaces. A file is linked once for each namespace.
    seen: HashSet<(Arc<str>, String)>,
    /// The chain of imports that leads to the current file.
    open: Vec<Arc<str>>,
}

/// What a linked file holds besides its declarations.
enum Imported {
    Workflow(Box<ast::Workflow>),
    Library,
    /// The file had already been imported.
    Repeated,
}

impl Linker<'_> {
    fn file(&mut self, source: Arc<Source>, namespace: &str) -> Option<Imported> {
        let nodes = self.loader.cache.parse(&source).map_err(|errors| self.diagnostics.append(errors)).ok()?;
        let file = decode::file(&nodes, self.diagnostics);
        self.open.push(source.name.clone());
        // The extended file is linked before any import, so that its lanes come before the added ones.
        let workflow = file.workflow.map_or(Some(Imported::Library), |workflow| self.extended(workflow, namespace));
        let mut is_complete = workflow.is_some();
        for declaration in file.declarations {
            is_complete &= self.declare(declaration, namespace);
        }
        self.open.pop();
        if !is_complete {
            return None;
        }
        file.overrides.into_iter().for_each(|(role, new)| self.apply_override(role, new, namespace));
        workflow
    }

    /// The workflow `own`, merged with the one that it extends, if any.
    fn extended(&mut self, own: ast::Workflow, namespace: &str) -> Option<Imported> {
        let Some(path) = &own.extends else { return Some(Imported::Workflow(own.into())) };
        match self.import(path, None, namespace)? {
            Imported::Workflow(base) => Some(Imported::Workflow(extend(*base, own, self.diagnostics).into())),
            // This happens only in an imported file, which then counts as having no workflow.
            Imported::Repeated => Some(Imported::Library),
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
        // Names in an override are resolved in the declaration's namespace, so both must be in the same one.
        let known = table.0.get_mut(&identifier(&format!("{namespace}{text}")));
        if let Some(declared) = known.filter(|declared| declared.namespace == namespace) {
            return override_reviewer(&mut declared.item, new);
        }
        let diagnostic = self.diagnostics.error(span, format!("there is no {} `{text}` to override", role.name()));
        let known = table.names(namespace).filter(|name| !name.contains('.'));
        diagnostic.suggest_or(text, known, "to declare a new one, remove `override`");
        if others.get(namespace, text).is_some() {
            diagnostic.hint(format!("it is a {0}: write `override {0} {text}`", other.name()));
        }
    }

    /// Returns false for an import that could not be linked.
    fn declare(&mut self, declaration: Declaration, namespace: &str) -> bool {
        let Linked { scales, shapes, personas, lanes, formations, .. } = &mut self.linked;
        let report = &mut *self.diagnostics;
        match declaration {
            Declaration::Scale(name, scale) => scales.declare("scale", namespace, name, Arc::new(scale), report),
            Declaration::Shape(it) => shapes.declare("shape", namespace, it.name.clone(), it, report),
            Declaration::Persona(it) => personas.declare("persona", namespace, it.name.clone(), it, report),
            Declaration::Lane(it) => lanes.declare("lane", namespace, it.name.clone(), it, report),
            Declaration::Formation(it) => formations.declare("formation", namespace, it.name.clone(), it, report),
            Declaration::Import { path, prefix } => return self.import(&path, prefix, namespace).is_some(),
        }
        true
    }

    fn import(&mut self, path: &Name, prefix: Option<Name>, namespace: &str) -> Option<Imported> {
        let loaded = self.loader.load(&path.span.source.name, &path.text);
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
            return Some(Imported::Repeated);
        }
        self.file(source, &namespace)
    }
}
