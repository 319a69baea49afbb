//! The commands that answer the question of a suspended run.

use super::outcome::{QuestionKind, Waiting};

/// Stands for the answer to a question that takes any text.
const TEXT_PLACEHOLDER: &str = "'your answer'";

/// Commands that can be pasted into a shell as they are. The first says yes or takes the preset, and the last says no.
pub fn answer_commands(run: &str, question: &Waiting) -> Vec<String> {
    let Waiting { name, kind, options, preset, .. } = question;
    let approve = format!("--approve {name}");
    let answer = |value: &str| format!("--answer {name}={value}");
    let pick = |index: usize| pick_word(options, index);
    let (preferred, others): (Vec<usize>, Vec<usize>) =
        (0..options.len()).partition(|index| preset.contains(&options[*index]));

    let mut answers: Vec<String> = match kind {
        QuestionKind::Text if preset.is_empty() => vec![answer(TEXT_PLACEHOLDER)],
        QuestionKind::Text => vec![approve, answer(TEXT_PLACEHOLDER)],
        QuestionKind::One if !options.is_empty() => {
            preferred.into_iter().chain(others).map(|index| answer(&pick(index))).collect()
        }
        QuestionKind::Many if !options.is_empty() => {
            let preset = preferred.into_iter().map(pick).collect::<Vec<_>>().join(",");
            let all = options.iter().all(|option| option != "all").then(|| "all".to_owned());
            [preset].into_iter().chain(all).chain([pick(0)]).filter(|it| !it.is_empty()).map(|it| answer(&it)).collect()
        }
        _ => vec![approve],
    };
    answers.push(format!("--deny {name}"));
    let answers: indexmap::IndexSet<String> = answers.into_iter().collect();
    answers.iter().map(|answer| format!("moot resume {run} {answer}")).collect()
}

/// The option's own text if it is unique and needs no quotes, and otherwise its number.
fn pick_word(options: &[String], index: usize) -> String {
    let option = &options[index];
    let is_word = !option.is_empty() && option.chars().all(|it| it.is_ascii_alphanumeric() || "-_./".contains(it));
    if is_word && options.iter().filter(|other| *other == option).count() == 1 {
        option.clone()
    } else if options.iter().any(|other| other.parse::<f64>().is_ok()) {
        // A bare number would be read as the text of an option.
        format!("'#{}'", index + 1)
    } else {
        (index + 1).to_string()
    }
}
