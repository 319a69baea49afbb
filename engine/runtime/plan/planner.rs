//! Turns a forecast into a plan, by pricing its conversations and adding them up for each step.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::sync::Arc;

use indexmap::IndexMap;

use super::bounds::Spending;
use super::report::{AgentStep, End, Enforced, Plan, Prompt, Unbounded};
use crate::external::model::{Limits, Models};
use crate::language::compiler::program::Ending;
use crate::language::expr::Count;
use crate::review::Secrets;
use crate::runtime::agent::Estimate;
use crate::runtime::exec::{AgentForecast, Conversation, EarlyExit, EffectForecast, Forecast, QuestionForecast};
use crate::util::step_path::StepPath;

pub struct Planner<'a> {
    pub models: &'a Models,
    pub secrets: &'a Arc<Secrets>,
    pub limits: Limits,
    pub shows_prompts: bool,
}

impl Planner<'_> {
    pub fn plan(&self, workflow: &str, forecast: Forecast) -> Plan {
        let Forecast { agents, effects, questions, unbounded_loops, early_exit } = forecast;
        let mut steps = IndexMap::<StepPath, AgentStep>::new();
        let mut per_item = vec![Vec::new(); unbounded_loops.len()];
        for agent in &agents {
            let (once, models) = self.price(agent);
            let step = agent.step.without_indexes();
            let nothing = AgentStep { step: step.clone(), models: BTreeSet::new(), spending: once.times(Count::NEVER) };
            let agent_step = steps.entry(step).or_insert(nothing);
            agent_step.spending = [agent_step.spending, once.times(agent.times)].into_iter().sum();
            agent_step.models.extend(models);
            if let Some((index, times)) = agent.per_item {
                per_item[index].push(once.times(times));
            }
        }
        let mut unbounded = IndexMap::<StepPath, Unbounded>::new();
        for (found, spent) in unbounded_loops.into_iter().zip(per_item).filter(|(_, spent)| !spent.is_empty()) {
            let step = found.step.without_indexes();
            let each_item: Spending = spent.into_iter().sum();
            let entry = unbounded.entry(step.clone()).and_modify(|all| all.each_item = all.each_item.or(each_item));
            entry.or_insert(Unbounded { step, sources: BTreeSet::new(), each_item }).sources.insert(found.source);
        }
        let effects = effects.into_iter().map(|it| EffectForecast { step: it.step.without_indexes(), ..it });
        let questions = questions.into_iter().map(|it| QuestionForecast {
            step: it.step.without_indexes(),
            ask: self.secrets.redact_with_pieces(&it.ask).into(),
            ..it
        });
        let enforced =
            Enforced { cost: self.models.ledger.max_dollars(), tokens: self.models.ledger.tokens.max_tokens() };
        let mut total: Spending = steps.values().map(|step| step.spending).sum();
        total.first_turns = total.first_turns.within(self.limits.max_calls, enforced.cost);
        total.all_turns = total.all_turns.within(self.limits.max_calls, enforced.cost);
        Plan {
            version: 1,
            workflow: workflow.into(),
            total,
            steps: steps.into_values().collect(),
            unbounded: unbounded.into_values().collect(),
            effects: summed(effects, |it| (it.step.clone(), it.action), |it| &mut it.times),
            questions: summed(questions, |it| (it.step.clone(), it.answer), |it| &mut it.times),
            limits: self.limits,
            enforced,
            end: early_exit.map(|early_exit| self.end(early_exit)),
            prompts: self.shows_prompts.then(|| agents.iter().filter_map(|agent| self.prompt(agent)).collect()),
        }
    }

    /// The spending of one conversation, and the models that it may be sent to.
    fn price(&self, agent: &AgentForecast) -> (Spending, BTreeSet<String>) {
        let mut models = BTreeSet::new();
        let each = agent.variants.iter().map(|variant| {
            let estimate = Estimate::of(&variant.largest, self.secrets);
            let smallest = variant.smallest.as_ref().map(|smallest| Estimate::of(smallest, self.secrets));
            let min = smallest.as_ref().unwrap_or(&estimate).request.min_tokens();
            let input = Count::between(min, (!agent.has_placeholders).then(|| estimate.request.max_tokens()));
            let candidates = self.models.candidates(self.model(agent, &variant.largest));
            models.extend(candidates.iter().map(|info| info.model.clone()));
            Spending::of(&estimate, input, &candidates)
        });
        (each.reduce(Spending::or).into_iter().sum(), models)
    }

    fn model<'c>(&self, agent: &AgentForecast, conversation: &'c Conversation) -> &'c str {
        if agent.has_unknown_model { "‹any›" } else { &conversation.model }
    }

    fn prompt(&self, agent: &AgentForecast) -> Option<Prompt> {
        let conversation = &agent.variants.first()?.largest;
        let request = Estimate::of(conversation, self.secrets).request;
        Some(Prompt {
            step: agent.step.clone(),
            times: agent.times,
            model: self.models.candidates(self.model(agent, conversation)).into_iter().next()?.model,
            tools: request.tools.into_iter().map(|tool| tool.name).collect(),
            system: request.preamble,
            evidence: request.evidence,
            instructions: request.instructions,
            schema: request.schema.map(|schema| schema.json),
        })
    }

    fn end(&self, early_exit: EarlyExit) -> End {
        let (by, message) = match &early_exit {
            EarlyExit::Ended(Ending::Stop, message) => ("stop", message.clone()),
            EarlyExit::Ended(Ending::Reject, message) => ("reject", message.clone()),
            EarlyExit::Ended(Ending::Fail, message) => ("fail", message.clone()),
            EarlyExit::Failed { step, failure, .. } => ("error", format!("{step}: {failure}")),
            EarlyExit::Deferred => ("shard", String::new()),
            EarlyExit::Suspended(question) => ("question", question.ask.clone()),
            EarlyExit::Unfetched(file) => ("error", file.to_string()),
        };
        End { by, message: self.secrets.redact_with_pieces(&message).into(), early_exit }
    }
}

/// Keeps the first item for each `key`, with the `times` of all that have the key added up.
fn summed<T, K: Hash + Eq>(all: impl Iterator<Item = T>, key: fn(&T) -> K, times: fn(&mut T) -> &mut Count) -> Vec<T> {
    let mut summed = IndexMap::new();
    for mut item in all {
        match summed.get_mut(&key(&item)).map(times) {
            Some(total) => *total = *total + *times(&mut item),
            None => _ = summed.insert(key(&item), item),
        }
    }
    summed.into_values().collect()
}
