//! All that is written to stdout and stderr. A closed pipe is no error, and no text can act on the terminal.

use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;

use dialoguer::console::{colors_enabled, colors_enabled_stderr, style};
use termimad::MadSkin;

use super::Exit;
use crate::language::syntax::{Diagnostic, Diagnostics};
use crate::review::markdown::{escaped_at, literal_stars};
use crate::runtime::app::Error;
use crate::runtime::report::{Cause, Problem, Report, Waiting, for_terminal};

const WIDEST_REPORT: usize = 120;
/// For a terminal that does not know its size.
const USUAL_WIDTH: usize = 80;

/// The first output that could not be written, and why.
static LOST: OnceLock<String> = OnceLock::new();

/// The command goes on, so that a run still ends up in the store, and then fails.
pub fn check_written(what: &str, written: io::Result<()>) {
    if let Some(error) = written.err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        LOST.get_or_init(|| format!("cannot write {what}: {error}"));
    }
}

fn check_stdout(written: io::Result<()>) {
    check_written("to standard output", written.and_then(|()| io::stdout().flush()));
}

/// What a command exits with, given what became of its output.
pub fn finish(exit: Exit) -> Exit {
    let Some(lost) = LOST.get() else { return exit };
    error(lost, Some("make room, or write somewhere else; `moot show last` prints a run's report again"));
    if matches!(exit, Exit::Usage | Exit::Interrupted) { exit } else { Exit::Failed }
}

/// A report: laid out on a terminal, and as it is in a pipe.
pub fn markdown(text: &str) {
    let text = for_terminal(text);
    let written = if io::stdout().is_terminal() {
        let mut skin = if colors_enabled() { MadSkin::default() } else { MadSkin::no_style() };
        skin.headers.iter_mut().for_each(|header| header.align = termimad::Alignment::Left);
        let width = match termimad::terminal_size().0 {
            0 => USUAL_WIDTH,
            columns => usize::from(columns).clamp(20, WIDEST_REPORT),
        };
        write!(io::stdout(), "{}", skin.text(&escaped_at(&text, &literal_stars(&text)), Some(width)))
    } else {
        write!(io::stdout(), "{text}")
    };
    check_stdout(written);
}

/// Output for a program to read, which its format has escaped already.
pub fn data(text: &str) {
    check_stdout(writeln!(io::stdout(), "{text}"));
}

/// JSON that is of no use unless all of it arrives.
pub fn whole_data(data: &impl serde::Serialize) -> io::Result<()> {
    let mut stdout = io::BufWriter::new(io::stdout().lock());
    serde_json::to_writer(&mut stdout, data)?;
    writeln!(stdout).and_then(|()| stdout.flush())
}

pub fn note(text: &str) {
    // Stderr has no buffer, so a line in pieces is a system call for each.
    let _ = io::stderr().write_all(format!("{}\n", for_terminal(text)).as_bytes());
}

/// What a yes would publish.
pub fn preview(text: &str) {
    note(&format!("\n{}\n", text.trim_end()));
}

pub fn warn(text: &str) {
    let _ = writeln!(io::stderr(), "{} {}", style("warning:").for_stderr().yellow().bold(), for_terminal(text));
}

pub fn error(message: &str, hint: Option<&str>) {
    let _ = writeln!(io::stderr(), "{} {}", style("error:").for_stderr().red().bold(), for_terminal(message));
    if let Some(hint) = hint {
        let _ = writeln!(io::stderr(), "  {} {}", style("help:").for_stderr().cyan(), for_terminal(hint));
    }
}

pub fn mistakes(mistakes: &Diagnostics) {
    if !mistakes.is_empty() {
        rendered(&|color| mistakes.render(color));
    }
}

/// A snippet holds the file's own text, so it gets colours only if that text needs no escaping.
pub fn rendered(render: &dyn Fn(bool) -> String) {
    let plain = render(false);
    let escaped = for_terminal(&plain);
    let text = if colors_enabled_stderr() && escaped == plain { render(true).into() } else { escaped };
    let _ = writeln!(io::stderr(), "{text}");
}

/// Says why nothing was run.
pub fn refuse(refusal: Error) -> Exit {
    match refusal {
        Error::Mistakes(found) => mistakes(&found),
        Error::Usage { message, hint } => error(&message, hint.as_deref()),
        Error::CommandLine(complaint) => {
            let printed = complaint.print();
            if !complaint.use_stderr() {
                check_stdout(printed);
                return Exit::Finished;
            }
        }
    }
    Exit::Usage
}

/// Says why a run did not finish.
pub fn explain(report: &Report) {
    if let Some(Problem { cause, message, hint, step, span, resume }) = report.error.clone() {
        let message = step.map_or(message.clone(), |step| format!("{step}: {message}"));
        match span {
            Some(span) => {
                let diagnostic = Diagnostic::new(span, message, hint);
                rendered(&|color| diagnostic.render(color).trim_end().into());
            }
            None => error(&message, hint.as_deref()),
        }
        // Wrong usage is mended by another command line, which a run cannot be resumed with.
        resume
            .filter(|_| cause != Cause::Usage)
            .inspect(|resume| note(&format!("To go on from where it stood: {resume}")));
    }
    if let Some(Waiting { name, ask, kind, options, resume, .. }) = &report.question {
        note(ask);
        if matches!(kind.as_str(), "one" | "many") {
            options.iter().zip(1..).for_each(|(option, number)| note(&format!("  #{number} {option}")));
            note(match kind.as_str() {
                "one" => "VALUE is the number of one of these.",
                _ => "VALUE is `all`, or their numbers with commas between them.",
            });
        }
        note(&format!("\nThe run is suspended. To go on:\n  {resume}\n  moot resume {} --deny {name}", report.run));
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
