//! Follows imports, and gives every declaration its full name.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;

use super::ast::{self, Declaration};
use super::decode;
use super::files::Library;
use crate::expr::value::identifier;
use crate::review::Scale;
use crate::syntax::{self, Diagnostics, Name, Source};

const MAX_IMPORTS: usize = 1_000;

/// The declarations of a file and its imports, in written order.
#[derive(Default)]
pub struct Linked {
    pub scales: Table<Arc<Scale>>,
    pub shapes: Table<ast::Shape>,
    pub personas: Table<ast::Reviewer>,
    pub lanes: Table<ast::Reviewer>,
    pub formations: Table<ast::Formation>,
    /// The root file's. Those of imported files are left aside.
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
            let advice =
                if first.name.span.source == name.span.source { "" } else { ", or import that file with `as=NAME`" };
            diagnostics
                .error(&name.span, format!("{what} `{}` is declared twice", name.text))
                .hint(format!("the other is at {}; rename one{advice}", first.name.span));
            return;
        }
        let name = Name { text: format!("{namespace}{}", name.text), span: name.span };
        self.0.insert(identifier(&name.text), Declared { name, namespace: namespace.into(), item });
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

impl Linker<'_> {
    fn file(&mut self, source: Arc<Source>, namespace: &str) -> Option<Option<ast::Workflow>> {
        let nodes = syntax::parse(&source).map_err(|errors| self.diagnostics.append(errors)).ok()?;
        let file = decode::file(&nodes, self.diagnostics);
        self.open.push(source.name.clone());
        let mut is_whole = true;
        for declaration in file.declarations {
            match declaration {
                Declaration::Import { path, prefix } => is_whole &= self.import(&path, prefix, namespace).is_some(),
                other => self.declare(other, namespace),
            }
        }
        self.open.pop();
        is_whole.then_some(file.workflow)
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

    fn import(&mut self, path: &Name, prefix: Option<Name>, namespace: &str) -> Option<()> {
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
        if self.seen.insert((source.name.clone(), namespace.clone())) {
            self.file(source, &namespace)?;
        }
        Some(())
    }
}
