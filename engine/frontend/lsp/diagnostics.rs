//! Turns lint's findings into diagnostics and quick fixes. A workflow is rechecked when one of its files changes.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, DiagnosticSeverity, NumberOrString, PublishDiagnosticsParams,
    Range, WorkspaceEdit,
};

use super::documents::{Documents, is_kdl, is_workflow};
use super::template_users::likely_users;
use crate::external::config::Env;
use crate::language::compiler::{Cache, Catalog, Files};
use crate::language::syntax::{self, Diagnostic, Source, SourceError};
use crate::review::Level;
use crate::tools::lint::{self, Finding};

const MAX_PER_FILE: usize = 500;

#[derive(Default)]
pub struct Findings {
    /// The workspace folders, which are searched for the workflows that use a template.
    folders: Vec<PathBuf>,
    /// The results of those searches, by template.
    users: HashMap<String, BTreeSet<String>>,
    /// Lint's results, by the file that it started from.
    checked: HashMap<String, Checked>,
    /// The findings that were last published, by file.
    shown: BTreeMap<String, Vec<Finding>>,
    is_stale: bool,
}

struct Checked {
    read: BTreeSet<String>,
    findings: Vec<Finding>,
}

impl Findings {
    pub fn new(folders: Vec<PathBuf>) -> Self {
        Self { folders, ..Self::default() }
    }

    pub fn invalidate(&mut self, changed: &str) {
        self.checked.retain(|_, checked| !checked.read.contains(changed));
        self.is_stale = true;
    }

    /// For when any file on disk may have changed.
    pub fn invalidate_all(&mut self) {
        self.checked.clear();
        self.users.clear();
        self.is_stale = true;
    }

    /// The workflows through which a file is checked. A template can be checked only through a workflow that uses it.
    pub fn roots_of(&mut self, name: &str, documents: &Documents, catalog: &Catalog) -> Vec<String> {
        if is_kdl(name) {
            return is_workflow(name).then(|| name.into()).into_iter().collect();
        }
        let found =
            self.users.entry(name.into()).or_insert_with(|| likely_users(name, &self.folders, documents)).iter();
        let open = documents.open_names().filter(|name| is_workflow(name));
        let candidates: BTreeSet<String> = found.chain(open).cloned().collect();
        candidates.into_iter().filter(|root| self.check(root, documents, catalog).read.contains(name)).collect()
    }

    fn check(&mut self, root: &str, documents: &Documents, catalog: &Catalog) -> &Checked {
        self.checked.entry(root.into()).or_insert_with(|| {
            let files = TrackedFiles { documents, read: RefCell::default() };
            let findings = match files.read(root) {
                Ok(source) if is_workflow(root) => {
                    lint::check(source, &files, &Cache::default(), catalog, &levels(root))
                }
                Ok(source) => syntax::parse(&source).err().unwrap_or_default().iter().map(Finding::of_error).collect(),
                Err(error) => {
                    let message = format!("cannot read this file: {error}");
                    vec![Finding::of_error(&Diagnostic::new(Source::new(root, "").span(0..0), message, None))]
                }
            };
            Checked { read: files.read.into_inner(), findings }
        })
    }

    /// If anything has changed: the diagnostics of every open file, and of every file that has or had a finding.
    pub fn updates(&mut self, documents: &Documents, catalog: &Catalog) -> Vec<PublishDiagnosticsParams> {
        if !std::mem::take(&mut self.is_stale) {
            return Vec::new();
        }
        let mut roots = BTreeSet::new();
        let mut shown = BTreeMap::<String, Vec<Finding>>::new();
        for name in documents.open_names() {
            roots.extend(if is_kdl(name) { vec![name.clone()] } else { self.roots_of(name, documents, catalog) });
            shown.insert(name.clone(), Vec::new());
        }
        for root in &roots {
            for finding in &self.check(root, documents, catalog).findings {
                let all = shown.entry(finding.span.source.name.to_string()).or_default();
                let is_same = |it: &Finding| it.span.range == finding.span.range && it.message == finding.message;
                if all.len() < MAX_PER_FILE && !all.iter().any(is_same) {
                    all.push(finding.clone());
                }
            }
        }
        let before = std::mem::replace(&mut self.shown, shown);
        let names: BTreeSet<&String> = before.keys().chain(self.shown.keys()).collect();
        let updates = names.into_iter().filter_map(|name| {
            let diagnostics = self.shown.get(name).into_iter().flatten().map(|it| diagnostic(it, documents)).collect();
            Some(PublishDiagnosticsParams::new(documents.uri(name)?, diagnostics, documents.version(name)))
        });
        updates.collect()
    }

    /// The quick fixes of the findings on the lines of `range`.
    pub fn fixes(&self, name: &str, range: Range, documents: &Documents) -> Vec<CodeActionOrCommand> {
        let action = |finding: &Finding| {
            let fix = finding.fix.as_ref()?;
            let shown = diagnostic(finding, documents);
            let uri = documents.uri(&fix.span.source.name)?;
            let edits = vec![documents.edit(&fix.span, &fix.text)];
            (shown.range.start.line <= range.end.line && range.start.line <= shown.range.end.line).then(|| CodeAction {
                title: fix.title.clone(),
                kind: Some(CodeActionKind::QUICKFIX),
                diagnostics: Some(vec![shown]),
                edit: Some(WorkspaceEdit::new([(uri, edits)].into())),
                is_preferred: Some(true),
                ..CodeAction::default()
            })
        };
        self.shown.get(name).into_iter().flatten().filter_map(action).map(Into::into).collect()
    }
}

fn diagnostic(finding: &Finding, documents: &Documents) -> lsp_types::Diagnostic {
    let hint = finding.hint.as_ref().map(|hint| format!("\nhelp: {hint}")).unwrap_or_default();
    lsp_types::Diagnostic {
        range: documents.range(&finding.span),
        severity: Some(match finding.level {
            Level::Error => DiagnosticSeverity::ERROR,
            Level::Warning => DiagnosticSeverity::WARNING,
            Level::Note => DiagnosticSeverity::INFORMATION,
        }),
        code: Some(NumberOrString::String(finding.rule.into())),
        source: Some("moot".into()),
        message: format!("{}{hint}", finding.message),
        ..lsp_types::Diagnostic::default()
    }
}

/// While the configuration has an error, the rules have their default levels.
fn levels(root: &str) -> lint::Levels {
    let folder = Path::new(root).parent().unwrap_or(Path::new("."));
    lint::Levels::load(&Env::current(), folder).unwrap_or_default()
}

/// Notes which files a check reads.
struct TrackedFiles<'a> {
    documents: &'a Documents,
    /// Includes missing files, because creating one changes the findings.
    read: RefCell<BTreeSet<String>>,
}

impl Files for TrackedFiles<'_> {
    fn read(&self, name: &str) -> Result<Arc<Source>, SourceError> {
        self.read.borrow_mut().insert(name.into());
        self.documents.read(name)
    }

    fn siblings(&self, name: &str) -> Vec<String> {
        self.documents.siblings(name)
    }
}
