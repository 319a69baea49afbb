//! Errors in a source file, each with a position, a message, a hint and sometimes a fix.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, MietteError, MietteSpanContents, Report,
    Severity, SourceCode, SourceSpan, SpanContents,
};

use super::{Cursor, Offer, Span};
use crate::util::suggest;

/// More diagnostics than this would hide the first ones.
const MAX_SHOWN: usize = 100;
/// A longer source line is not shown.
const MAX_SNIPPET_WIDTH: usize = 600;

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub span: Span,
    pub message: String,
    pub hint: Option<String>,
    pub kind: DiagnosticKind,
    pub fix: Option<Box<Fix>>,
    cursor: Option<Arc<Cursor>>,
}

/// The kind of a compile error. Each kind is a lint rule with its own name and page.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DiagnosticKind {
    #[default]
    Other,
    Syntax,
    Kdl1,
    Yaml,
    /// A value that can be `none`, where it must not be.
    Unguarded,
    /// A word that its scale, `one-of` or options do not have.
    UnknownValue,
}

/// A replacement that is certain to be what was meant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub span: Span,
    pub text: String,
    /// The label in an editor's menu, such as "write `#true`".
    pub title: String,
}

impl Fix {
    pub fn replacing(span: Span, text: impl Into<String>, title: impl Into<String>) -> Box<Self> {
        Box::new(Self { span, text: text.into(), title: title.into() })
    }
}

impl Diagnostic {
    pub fn new(span: Span, message: String, hint: Option<String>) -> Self {
        Self { span, message, hint, kind: DiagnosticKind::Other, fix: None, cursor: None }
    }

    pub fn hint(&mut self, hint: impl Into<String>) {
        self.hint = Some(hint.into());
    }

    pub fn of_kind(&mut self, kind: DiagnosticKind) -> &mut Self {
        self.kind = kind;
        self
    }

    /// Sets a hint that names the closest known name, or lists them all. Also offers them to an editor's cursor.
    pub fn suggest(&mut self, name: &str, known: impl IntoIterator<Item = impl AsRef<str>>) {
        let known: Vec<_> = known.into_iter().collect();
        self.cursor.iter().for_each(|cursor| cursor.offer(&self.span, || known.iter().map(Offer::word)));
        self.hint = suggest::hint(name, known);
    }

    /// Like [`Self::suggest`], with `fallback` as the hint if there is nothing to suggest.
    pub fn suggest_or(&mut self, name: &str, known: impl IntoIterator<Item = impl AsRef<str>>, fallback: &str) {
        self.suggest(name, known);
        self.hint.get_or_insert_with(|| fallback.into());
    }

    /// Renders `error: …` above the source line.
    pub fn render(&self, color: bool) -> String {
        self.render_as("error", Severity::Error, color)
    }

    /// Like [`Self::render`], with `title` in place of `error` and in the colour of `severity`.
    pub fn render_as(&self, title: &str, severity: Severity, color: bool) -> String {
        let range = &self.span.range;
        let line = self.span.line();
        let mut text = String::new();
        if (1..=MAX_SNIPPET_WIDTH).contains(&line.len()) {
            let mut diagnostic = MietteDiagnostic::new(&self.message)
                .with_severity(severity)
                .with_label(LabeledSpan::new_primary_with_span(None, range.start..range.end.min(line.end)));
            diagnostic.help.clone_from(&self.hint);
            let report = Report::new(diagnostic).with_source_code(Snippet(self.span.clone()));
            let mut theme = if color { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
            theme.characters.error = format!("{title}:");
            theme.characters.warning = format!("{title}:");
            let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false);
            if handler.render_report(&mut text, report.as_ref()).is_ok() {
                return text.trim_start().into();
            }
        }
        let hint = self.hint.as_ref().map(|hint| format!("  help: {hint}\n")).unwrap_or_default();
        format!("{}: {title}: {}\n{hint}", self.span, self.message)
    }
}

/// Makes `miette` draw exactly the line in which a span starts.
struct Snippet(Span);

impl SourceCode for Snippet {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let source = &self.0.source;
        let range = self.0.line();
        let (line, column) = self.0.position();
        let name = source.name.to_string();
        let text = source.text[range.clone()].as_bytes();
        Ok(Box::new(MietteSpanContents::new_named(name, text, range.into(), line - 1, column - 1, 1)))
    }
}

/// The errors found so far, without duplicates, sorted by file and position.
#[derive(Clone, Debug, Default, thiserror::Error)]
#[error("{}", self.render(false).trim_end())]
pub struct Diagnostics {
    found: BTreeMap<(Arc<str>, usize, String), Diagnostic>,
    cursor: Option<Arc<Cursor>>,
}

impl Diagnostics {
    pub fn with_cursor(cursor: Arc<Cursor>) -> Self {
        Self { cursor: Some(cursor), ..Self::default() }
    }

    pub fn cursor(&self) -> Option<&Arc<Cursor>> {
        self.cursor.as_ref()
    }

    /// Offers words to an editor's cursor, if there is one in `span`.
    pub fn offer<I: IntoIterator<Item = Offer>>(&self, span: &Span, offers: impl FnOnce() -> I) {
        if let Some(cursor) = &self.cursor {
            cursor.offer(span, offers);
        }
    }

    pub fn error(&mut self, span: &Span, message: impl Into<String>) -> &mut Diagnostic {
        let message = message.into();
        let key = (span.source.name.clone(), span.range.start, message.clone());
        let cursor = self.cursor.clone();
        self.found.entry(key).or_insert_with(|| Diagnostic { cursor, ..Diagnostic::new(span.clone(), message, None) })
    }

    pub fn append(&mut self, mut more: Self) {
        self.found.append(&mut more.found);
    }

    pub fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    pub fn len(&self) -> usize {
        self.found.len()
    }

    /// Whether further errors would no longer be shown.
    pub fn is_full(&self) -> bool {
        self.len() >= MAX_SHOWN
    }

    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.found.values()
    }

    /// Sets the kind of every error whose kind is [`DiagnosticKind::Other`].
    pub(super) fn of_kind(mut self, kind: DiagnosticKind) -> Self {
        self.found.values_mut().filter(|found| found.kind == DiagnosticKind::Other).for_each(|found| found.kind = kind);
        self
    }

    /// `Ok(value)` if there are no errors.
    pub fn or_ok<T>(self, value: T) -> Result<T, Self> {
        if self.is_empty() { Ok(value) } else { Err(self) }
    }

    pub fn render(&self, color: bool) -> String {
        join_rendered(self.found.values().map(|diagnostic| diagnostic.render(color)))
    }
}

/// Joins the first hundred rendered diagnostics, and says how many more there are.
pub fn join_rendered(rendered: impl ExactSizeIterator<Item = String>) -> String {
    let count = rendered.len();
    let mut text = rendered.take(MAX_SHOWN).collect::<Vec<_>>().join("\n");
    if count > MAX_SHOWN {
        let _ = writeln!(text, "\n… and {} more", count - MAX_SHOWN);
    }
    text
}
