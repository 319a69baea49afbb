//! `moot plan`: what a run may ask, cost and do.

mod bounds;
mod text;
mod typical;

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;

use self::bounds::Spending;
use crate::external::model::{Limits, Models};
use crate::language::compiler::program::Ending;
use crate::language::expr::Count;
use crate::review::Secrets;
use crate::runtime::agent::Prospect;
use crate::runtime::exec::{Conversation, Forecast, Halt, Talk};
use crate::util::step_path::StepPath;

/// Serialized, it is what `--format json` prints. Steps stand without their indexes.
#[derive(Serialize)]
pub struct Plan {
    version: u32,
    workflow: String,
    total: Spending,
    steps: Vec<Asking>,
    unbounded: Vec<Unbounded>,
    effects: Vec<Effect>,
    questions: Vec<Question>,
    limits: Limits,
    /// Where the run stops, with the defaults in place of limits that were not given.
    enforced: Enforced,
    pub end: Option<End>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompts: Option<Vec<Prompt>>,
}

#[derive(Serialize)]
struct Enforced {
    cost: f64,
    tokens: Option<u64>,
}

#[derive(Serialize)]
struct Asking {
    step: StepPath,
    models: BTreeSet<String>,
    #[serde(flatten)]
    spending: Spending,
}

#[derive(Serialize)]
struct Unbounded {
    step: StepPath,
    /// What it goes over.
    sources: BTreeSet<Arc<str>>,
    /// Without the loops in it that are unbounded themselves.
    each_item: Spending,
}

#[derive(Serialize)]
struct Effect {
    step: StepPath,
    action: &'static str,
    effect: String,
    times: Count,
}

#[derive(Serialize)]
struct Question {
    step: StepPath,
    ask: String,
    times: Count,
    /// Whether it is a yes, where it is answered in advance.
    answer: Option<bool>,
}

/// Why the run does not get to its last step, whatever the answers.
#[derive(Serialize)]
pub struct End {
    by: &'static str,
    pub message: String,
    #[serde(skip)]
    pub halt: Halt,
}

#[derive(Serialize)]
struct Prompt {
    step: StepPath,
    times: Count,
    model: String,
    tools: Vec<String>,
    system: Arc<str>,
    evidence: Vec<Arc<str>>,
    instructions: String,
    schema: Option<serde_json::Value>,
}

/// What prices a forecast.
pub struct Planner<'a> {
    pub models: &'a Models,
    pub secrets: &'a Arc<Secrets>,
    pub limits: Limits,
    pub shows_prompts: bool,
}

impl Planner<'_> {
    pub fn plan(&self, workflow: &str, forecast: Forecast) -> Plan {
        let Forecast { agents, effects, questions, open_loops, halt } = forecast;
        let mut steps = IndexMap::<StepPath, Asking>::new();
        let mut per_item = vec![Vec::new(); open_loops.len()];
        for talk in &agents {
            let (once, models) = self.price(talk);
            let step = talk.step.without_indexes();
            let nothing = Asking { step: step.clone(), models: BTreeSet::new(), spending: once.times(Count::NEVER) };
            let asking = steps.entry(step).or_insert(nothing);
            asking.spending = [asking.spending, once.times(talk.times)].into_iter().sum();
            asking.models.extend(models);
            talk.per_item.into_iter().for_each(|(open_loop, times)| per_item[open_loop].push(once.times(times)));
        }
        let open = open_loops.into_iter().zip(per_item).filter(|(_, spent)| !spent.is_empty()).map(|(open, spent)| {
            Unbounded {
                step: open.step.without_indexes(),
                sources: [open.source].into(),
                each_item: spent.into_iter().sum(),
            }
        });
        let effects = effects.into_iter().map(|it| {
            let effect = format!("{:?}", it.effect).to_lowercase();
            Effect { step: it.step.without_indexes(), action: it.action, effect, times: it.times }
        });
        let questions = questions.into_iter().map(|it| Question {
            step: it.step.without_indexes(),
            ask: self.secrets.redact(&it.ask).into(),
            times: it.times,
            answer: it.answer,
        });
        let enforced = Enforced { cost: self.models.most_dollars(), tokens: self.models.token_limit().most() };
        let mut total: Spending = steps.values().map(|step| step.spending).sum();
        total.first_turns = total.first_turns.within(self.limits.max_calls, enforced.cost);
        total.all_turns = total.all_turns.within(self.limits.max_calls, enforced.cost);
        Plan {
            version: 1,
            workflow: workflow.into(),
            total,
            steps: steps.into_values().collect(),
            unbounded: merged(
                open,
                |it| it.step.clone(),
                |all, more| {
                    all.sources.extend(more.sources);
                    all.each_item = all.each_item.or(more.each_item);
                },
            ),
            effects: merged(effects, |it| (it.step.clone(), it.action), |all, more| all.times = all.times + more.times),
            questions: merged(
                questions,
                |it| (it.step.clone(), it.answer),
                |all, more| all.times = all.times + more.times,
            ),
            limits: self.limits,
            enforced,
            end: halt.map(|halt| self.end(halt)),
            prompts: self.shows_prompts.then(|| agents.iter().filter_map(|talk| self.prompt(talk)).collect()),
        }
    }

    /// What one conversation takes, and the models that it may go to.
    fn price(&self, talk: &Talk) -> (Spending, BTreeSet<String>) {
        let mut models = BTreeSet::new();
        let each = talk.variants.iter().map(|variant| {
            let prospect = Prospect::of(&variant.fullest, self.secrets);
            let barest = variant.barest.as_ref().map(|barest| Prospect::of(barest, self.secrets));
            let least = barest.as_ref().unwrap_or(&prospect).request.least_tokens();
            let input = Count::between(least, (!talk.has_holes).then(|| prospect.request.most_tokens()));
            let quotes = self.models.quotes(self.model(talk, &variant.fullest));
            models.extend(quotes.iter().map(|quote| quote.model.clone()));
            Spending::of(&prospect, input, &quotes)
        });
        (each.reduce(Spending::or).into_iter().sum(), models)
    }

    fn model<'c>(&self, talk: &Talk, conversation: &'c Conversation) -> &'c str {
        if talk.has_open_model { "‹any›" } else { &conversation.model }
    }

    fn prompt(&self, talk: &Talk) -> Option<Prompt> {
        let conversation = &talk.variants.first()?.fullest;
        let request = Prospect::of(conversation, self.secrets).request;
        Some(Prompt {
            step: talk.step.clone(),
            times: talk.times,
            model: self.models.quotes(self.model(talk, conversation)).into_iter().next()?.model,
            tools: request.tools.into_iter().map(|tool| tool.name).collect(),
            system: request.preamble,
            evidence: request.evidence,
            instructions: request.instructions,
            schema: request.schema.map(|schema| schema.json),
        })
    }

    fn end(&self, halt: Halt) -> End {
        let (by, message) = match &halt {
            Halt::Ended(Ending::Stop, message) => ("stop", message.clone()),
            Halt::Ended(Ending::Reject, message) => ("reject", message.clone()),
            Halt::Ended(Ending::Fail, message) => ("fail", message.clone()),
            Halt::Failed { step, failure, .. } => ("error", format!("{step}: {failure}")),
            Halt::Deferred => ("shard", String::new()),
            Halt::Suspended(question) => ("question", question.ask.clone()),
            Halt::Unfetched(file) => ("error", file.to_string()),
        };
        End { by, message: self.secrets.redact(&message).into(), halt }
    }
}

fn merged<T, K: std::hash::Hash + Eq>(all: impl Iterator<Item = T>, key: fn(&T) -> K, add: fn(&mut T, T)) -> Vec<T> {
    let mut merged = IndexMap::new();
    for item in all {
        match merged.get_mut(&key(&item)) {
            Some(earlier) => add(earlier, item),
            None => _ = merged.insert(key(&item), item),
        }
    }
    merged.into_values().collect()
}
