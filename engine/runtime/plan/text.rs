//! A plan as the text that `moot plan` prints.

use std::fmt::{self, Display, Formatter};

use super::bounds::MICROS_PER_DOLLAR;
use super::report::{Enforced, Plan, Prompt};
use super::typical::Typical;
use crate::language::expr::Count;
use crate::runtime::report::{dollars, short_count};

impl Display for Plan {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.prompts.iter().flatten().try_for_each(|prompt| writeln!(f, "{prompt}"))?;
        if self.steps.is_empty() {
            writeln!(f, "No model is asked.")?;
        } else {
            self.spending(f)?;
        }
        let effects = self.effects.iter().map(|it| {
            let kind = format!("{:?}", it.effect).to_lowercase();
            vec![it.step.to_string(), it.action.into(), kind, range(it.times)]
        });
        section(
            f,
            &["Effects", "action", "kind", "times"],
            effects,
            "Nothing is run, edited, committed or published.",
        )?;
        let questions = self.questions.iter().map(|it| {
            let answer = it.answer.map_or("asked", |is_yes| if is_yes { "yes" } else { "no" });
            vec![it.step.to_string(), range(it.times), answer.into(), it.ask.lines().next().unwrap_or_default().into()]
        });
        section(f, &["Questions", "times", "answer", "asks"], questions, "There is no question.")?;
        self.end.iter().try_for_each(|end| writeln!(f, "\nThe run ends early ({}): {}", end.by, end.message.trim()))
    }
}

impl Plan {
    fn spending(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Typically {}.\n{}\n", summary(self.total.typical), self.upper_bound())?;
        let steps = self.steps.iter().map(|it| {
            let models = it.models.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
            let Typical { calls, input_tokens, output_tokens, cost } = it.spending.typical;
            let calls = format!("{calls:.1}");
            let cost = cost.map_or("unknown".into(), dollars);
            vec![
                it.step.to_string(),
                models,
                range(it.spending.agents),
                calls,
                tokens(input_tokens + output_tokens),
                cost,
            ]
        });
        table(f, &["Agents", "model", "times", "typical calls", "tokens", "cost"], steps)?;
        if !self.unbounded.is_empty() {
            writeln!(f)?;
        }
        self.unbounded.iter().try_for_each(|open| {
            let sources: Vec<_> = open.sources.iter().map(|source| format!("`{source}`")).collect();
            writeln!(
                f,
                "`{}` grows with {}: for each item, {}.",
                open.step,
                sources.join(", "),
                summary(open.each_item.typical)
            )
        })
    }

    fn upper_bound(&self) -> String {
        let Enforced { cost: limit, tokens: max_tokens } = self.enforced;
        let Some(max) = self.total.all_turns.cost.and_then(|cost| cost.max).map(|max| max as f64 / MICROS_PER_DOLLAR)
        else {
            let bound = match max_tokens {
                Some(max) if self.limits.budget.is_none() => {
                    format!("At most about {} tokens: the run goes past that only if you allow it.", short_count(max))
                }
                _ => "--budget refuses a model of unknown price.".into(),
            };
            return format!(
                "{bound}\nA price is unknown: choose a model with --model, or give its price in config.kdl."
            );
        };
        match self.limits.budget {
            _ if max < limit => format!("At most {}, whatever the models answer.", dollars(max)),
            Some(_) => format!("At most {}: --budget ends the run before it passes that.", dollars(limit)),
            None => format!(
                "At most {}: the run goes past that only if you allow it. --budget sets another bound.",
                dollars(limit)
            ),
        }
    }
}

impl Display for Prompt {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let tools = if self.tools.is_empty() { String::new() } else { format!(" · tools: {}", self.tools.join(", ")) };
        writeln!(f, "=== {} · {} · times: {}{tools}", self.step, self.model, range(self.times))?;
        let parts = [&*self.system].into_iter().chain(self.evidence.iter().map(|block| &**block));
        parts.chain([self.instructions.as_str()]).try_for_each(|part| writeln!(f, "\n{part}"))
    }
}

fn summary(Typical { calls, input_tokens, output_tokens, cost }: Typical) -> String {
    let calls = if calls < 1.5 { "1 call".into() } else { format!("{calls:.0} calls") };
    let work = format!("{calls}, {} tokens in and {} out", tokens(input_tokens), tokens(output_tokens));
    cost.map_or(work.clone(), |cost| format!("{} ({work})", dollars(cost)))
}

fn tokens(count: f64) -> String {
    short_count(count.round() as u64)
}

fn range(count: Count) -> String {
    match count.max {
        Some(max) if max == count.min => max.to_string(),
        Some(max) => format!("{} to {max}", count.min),
        None => format!("{} or more", count.min),
    }
}

fn section(
    f: &mut Formatter<'_>,
    header: &[&str],
    rows: impl ExactSizeIterator<Item = Vec<String>>,
    none: &str,
) -> fmt::Result {
    writeln!(f)?;
    if rows.len() == 0 { writeln!(f, "{none}") } else { table(f, header, rows) }
}

fn table(f: &mut Formatter<'_>, header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> fmt::Result {
    let mut rows: Vec<_> = rows.into_iter().collect();
    rows.iter_mut().filter_map(|row| row.first_mut()).for_each(|first| first.insert_str(0, "  "));
    rows.insert(0, header.iter().map(|title| title.to_string()).collect());
    let width = |column| rows.iter().filter_map(|row| row.get(column)).map(|cell: &String| cell.chars().count()).max();
    let widths: Vec<_> = (0..header.len()).filter_map(width).collect();
    rows.iter().try_for_each(|row| {
        let line: String = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}   ")).collect();
        writeln!(f, "{}", line.trim_end())
    })
}
