//! Writes to stdout and stderr. A closed pipe is not an error, and text is escaped so that it cannot control the terminal.

use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;

use dialoguer::console::{colors_enabled, colors_enabled_stderr, style};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use serde::Serialize;
use termimad::MadSkin;

use super::Exit;
use crate::language::syntax::Diagnostic;
use crate::review::markdown::{escaped_at, literal_stars};
use crate::runtime::app::Error;
use crate::runtime::report::{
    Cause, Problem, QuestionKind, Report, Waiting, answer_commands, for_terminal, inert_json,
};
use crate::util::error::indent_hint;

const MAX_WIDTH: usize = 120;
/// The width for a terminal that does not report its size.
const DEFAULT_WIDTH: usize = 80;

/// The message for the first write that failed.
static WRITE_ERROR: OnceLock<String> = OnceLock::new();

/// Remembers a failed write for `finish`. The command continues, so that its run is still stored.
pub fn check_written(what: &str, written: io::Result<()>) {
    if let Some(error) = written.err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        WRITE_ERROR.get_or_init(|| format!("cannot write {what}: {error}"));
    }
}

fn check_stdout(written: io::Result<()>) {
    check_written("to standard output", written.and_then(|()| io::stdout().flush()));
}

/// The final exit code: a command whose output could not be written has failed.
pub fn finish(exit: Exit) -> Exit {
    let Some(message) = WRITE_ERROR.get() else { return exit };
    error(message, Some("make room, or write somewhere else; `moot show last` prints a run's report again"));
    if matches!(exit, Exit::Usage | Exit::Interrupted) { exit } else { Exit::Failed }
}

/// Prints Markdown: formatted on a terminal, and unchanged in a pipe.
pub fn markdown(text: &str) {
    let text = for_terminal(text);
    let written = if io::stdout().is_terminal() {
        let mut skin = if colors_enabled() { MadSkin::default() } else { MadSkin::no_style() };
        skin.headers.iter_mut().for_each(|header| header.align = termimad::Alignment::Left);
        let width = match termimad::terminal_size().0 {
            0 => DEFAULT_WIDTH,
            columns => usize::from(columns).clamp(20, MAX_WIDTH),
        };
        let text = indent_code_blocks(&escaped_at(&text, &literal_stars(&text)));
        write!(io::stdout(), "{}", skin.text(&text, Some(width)))
    } else {
        write!(io::stdout(), "{text}")
    };
    check_stdout(written);
}

/// Rewrites fenced code blocks as indented ones. termimad does not recognize a fence inside a list item, and it ends a
/// longer fence at the first line with three backticks.
fn indent_code_blocks(markdown: &str) -> String {
    let mut rewritten = String::new();
    let mut copied = 0;
    let mut events = Parser::new(markdown).into_offset_iter();
    while let Some((event, range)) = events.next() {
        if !matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_)))) {
            continue;
        }
        let before = markdown[..range.start].trim_end_matches(' ');
        if !before.is_empty() && !before.ends_with('\n') {
            continue;
        }
        let mut code = String::new();
        while let Some((Event::Text(text), _)) = events.next() {
            code += &text;
        }
        let lines: Vec<String> = code.lines().map(|line| format!("    {}", line.replace('\t', "    "))).collect();
        rewritten.extend([&before[copied..], lines.join("\n").as_str()]);
        copied = markdown[..range.end].trim_end_matches('\n').len();
    }
    rewritten + &markdown[copied..]
}

/// Prints a line to stdout without escaping it. The caller's format must have done that.
pub fn raw(text: &str) {
    check_stdout(writeln!(io::stdout(), "{text}"));
}

/// Prints a line of text to stdout.
pub fn text(text: &str) {
    raw(&for_terminal(text));
}

pub fn json(value: &impl Serialize) {
    raw(&inert_json(value));
}

/// Prints a line to stderr.
pub fn note(text: &str) {
    // Stderr is unbuffered, so the line is built first and written with one system call.
    let _ = io::stderr().write_all(format!("{}\n", for_terminal(text)).as_bytes());
}

/// Shows what a yes would publish.
pub fn preview(text: &str) {
    note(&format!("\n{}\n", text.trim_end()));
}

pub fn warn(text: &str) {
    let _ = writeln!(io::stderr(), "{} {}", style("warning:").for_stderr().yellow().bold(), for_terminal(text));
}

pub fn error(message: &str, hint: Option<&str>) {
    let _ = writeln!(io::stderr(), "{} {}", style("error:").for_stderr().red().bold(), for_terminal(message));
    if let Some(hint) = hint {
        let hint = indent_hint(&for_terminal(hint));
        let _ = writeln!(io::stderr(), "  {} {hint}", style("help:").for_stderr().cyan());
    }
}

/// Prints diagnostics. They quote the user's file, so they are coloured only if that text needs no escaping.
pub fn diagnostics(render: &dyn Fn(bool) -> String) {
    let plain = render(false);
    let escaped = for_terminal(&plain);
    let text = if colors_enabled_stderr() && escaped == plain { render(true).into() } else { escaped };
    let _ = writeln!(io::stderr(), "{text}");
}

/// Prints the error that kept a command from running, or the help that was asked for. Returns the exit code.
pub fn report_error(cause: Error) -> Exit {
    match cause {
        Error::Diagnostics(found) if found.is_empty() => {}
        Error::Diagnostics(found) => diagnostics(&|color| found.render(color)),
        Error::Usage { message, hint } => error(&message, hint.as_deref()),
        Error::CommandLine(clap_error) => {
            let printed = clap_error.print();
            if !clap_error.use_stderr() {
                check_stdout(printed);
                return Exit::Finished;
            }
        }
    }
    Exit::Usage
}

/// Says why a run failed or is suspended, and how to go on.
pub fn explain_ending(report: &Report) {
    if let Some(problem @ Problem { cause, message, hint, span, resume, .. }) = &report.error {
        let message = problem.step_label().map_or(message.clone(), |step| format!("{step}: {message}"));
        match span {
            Some(span) => {
                let diagnostic = Diagnostic::new(span.clone(), message, hint.clone());
                diagnostics(&|color| diagnostic.render(color).trim_end().into());
            }
            None => error(&message, hint.as_deref()),
        }
        // Wrong usage needs a different command line, and a run cannot be resumed with one.
        if let Some(resume) = resume.as_ref().filter(|_| *cause != Cause::Usage) {
            note(&format!("To go on from where it stood: {resume}"));
        }
    }
    if let Some(question @ Waiting { ask, kind, options, preset, .. }) = &report.question {
        note(ask);
        if matches!(kind, QuestionKind::One | QuestionKind::Many) {
            options.iter().zip(1..).for_each(|(option, number)| note(&format!("  #{number} {option}")));
        }
        match (kind, preset.first()) {
            (QuestionKind::Many, _) => note("To pick several, give their numbers with commas between them."),
            (QuestionKind::Text, Some(preset)) => note(&format!("`--approve` answers with the preset: {preset}")),
            _ => {}
        }
        let commands = answer_commands(&report.run, question).join("\n  ");
        note(&format!("\nThe run is suspended. To go on, run one of these commands:\n  {commands}"));
    }
}
