//! Asks the question of a `confirm` at a terminal.

use std::io::{self, BufRead, IsTerminal, Write};

use dialoguer::console::Term;
use dialoguer::{MultiSelect, Select};

use crate::runtime::exec::{Answer, Failure, FailureKind, Form, Question};
use crate::runtime::report::for_terminal;

/// Whether a person is there to see a question and to answer it.
pub fn can_ask() -> bool {
    io::stderr().is_terminal() && io::stdin().is_terminal()
}

/// Returns `None` at the end of input.
pub async fn ask(question: &Question) -> Result<Option<Answer>, Failure> {
    let text = for_terminal(&question.ask).into_owned();
    let form = question.form.clone();
    let answer = tokio::task::spawn_blocking(move || prompt(&text, &form)).await.map_err(io::Error::from).flatten();
    match answer {
        // Ctrl-C in raw mode has already raised the signal that ends the run.
        Err(error) if error.kind() == io::ErrorKind::Interrupted => std::future::pending().await,
        answer => answer.map_err(|error| Failure::new(FailureKind::Usage, format!("cannot ask: {error}"))),
    }
}

fn prompt(text: &str, form: &Form) -> io::Result<Option<Answer>> {
    writeln!(io::stderr(), "{text}")?;
    match form {
        Form::YesOrNo { yes, no } => loop {
            let Some(line) = read_line(&for_terminal(&format!("[y] {yes}  [n] {no}")))? else { return Ok(None) };
            match line.to_lowercase().as_str() {
                "y" | "yes" => return Ok(Some(Answer::Yes)),
                "n" | "no" | "" => return Ok(Some(Answer::No)),
                _ => {}
            }
        },
        Form::Text { preset } => {
            let shown = preset.as_ref().map(|preset| format!("[{preset}]")).unwrap_or_default();
            Ok(read_line(&for_terminal(&shown))?
                .map(|line| if line.is_empty() { Answer::Yes } else { Answer::Text(line) }))
        }
        Form::Pick { options, .. } if options.is_empty() => Ok(Some(Answer::No)),
        Form::Pick { many, options, preset } => {
            let options = options.iter().map(|option| for_terminal(option).replace('\n', " "));
            let picked = if *many {
                writeln!(io::stderr(), "Press Space to pick, Enter to go on, or Escape to pick none.")?;
                let checked = options.enumerate().map(|(index, option)| (option, preset.contains(&index)));
                MultiSelect::new().items_checked(checked).interact_opt()
            } else {
                let first = preset.first().copied().unwrap_or(0);
                Select::new().items(options).default(first).interact_opt().map(|picked| picked.map(|one| vec![one]))
            };
            Term::stderr().show_cursor()?;
            Ok(Some(picked?.map_or(Answer::No, Answer::Picked)))
        }
    }
}

fn read_line(hint: &str) -> io::Result<Option<String>> {
    write!(io::stderr(), "{}", format!("{hint} > ").trim_start())?;
    Ok(io::stdin().lock().lines().next().transpose()?.map(|line| line.trim().into()))
}
