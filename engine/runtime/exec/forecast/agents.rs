//! `agent` and `vote`. The executor builds each conversation, from a copy of the step that holds only constants.

use super::scope::Scope;
use super::{Spot, Talk, Variant, Walk};
use crate::language::compiler::program::{Agent, Expr, Passage, RuleKind, Vote};
use crate::language::expr::{Count, Guess, Patch, Role, Stretch, Type, Typed, Value, value};
use crate::runtime::exec::evaluate::At;
use crate::runtime::exec::{Conversation, Halt, Tools};

type Setting = fn(&mut Agent) -> &mut Option<Expr>;

/// The most that `retries=` allows.
const MOST_RETRIES: usize = 10;

impl Walk<'_> {
    pub fn agent(&mut self, agent: &Agent, name: &str, scope: &Scope, spot: &Spot) -> Result<Guess, Halt> {
        let (count, edits) = self.talk(agent, scope, spot, false, |at, agent| at.opening(agent, name))?;
        let answer = Guess::of_type(agent.returns.as_ref().unwrap_or(&Type::String), name);
        let patch = ("patch".to_owned(), Guess::of_type(&Patch::ty(), &format!("{name}.patch")));
        let answer = match (edits, &agent.returns) {
            (false, _) => answer,
            (true, Some(_)) => answer.with(&[patch]),
            (true, None) => Guess::record([("text".to_owned(), answer), patch]),
        };
        Ok(match count.is_any() {
            Some(true) => answer,
            Some(false) => Guess::none(),
            None => answer.or_none(),
        })
    }

    pub fn vote(&mut self, vote: &Vote, name: &str, scope: &Scope, spot: &Spot) -> Result<Guess, Halt> {
        let lowered = vote.rules.iter().filter_map(|rule| match &rule.kind {
            RuleKind::Lower { field, .. } => Some([field.as_str(), "level"]),
            _ => None,
        });
        let changed = lowered.flatten().chain(["votes", "marks"]);
        let corrected = vote.corrections.iter().flat_map(|it| [it.field.clone(), it.original(), "level".into()]);
        let changed = changed.map(String::from).chain(corrected);
        let changed: Vec<_> = changed.map(|key| (key.clone(), Guess::unknown(&format!("{name}.{key}")))).collect();
        let mut judged = Vec::new();
        for (stretch, spot) in self.turns(&vote.list, scope, spot) {
            let spot = self.enter(&spot, stretch.count, &stretch.source);
            let inner = Scope::new(Some(scope), vec![stretch.item.clone()]);
            let shown = stretch.item.sketch();
            for voter in vote.voters.iter().filter(|_| spot.times != Count::NEVER) {
                // No voter is left out for its lanes.
                let agent = Agent { needs_lane: false, ..voter.agent.clone() };
                let poll = |at: At, agent: &Agent| at.poll(vote, agent, &voter.name, &shown).map(Some);
                let is_open = stretch.item.known().is_none();
                let Some(seats) = &voter.seats else {
                    self.talk(&agent, &inner, &spot.step(&voter.name), is_open, poll)?;
                    continue;
                };
                for (seat, spot) in self.turns(&seats.list, &inner, &spot.step(&seats.item)) {
                    let spot = self.enter(&spot, seat.count, &seat.source).step(&voter.name);
                    self.talk(&agent, &Scope::new(Some(&inner), vec![seat.item]), &spot, is_open, poll)?;
                }
            }
            judged.push(Stretch { item: stretch.item.with(&changed), ..stretch });
        }
        let some = Guess::list(judged.iter().map(|stretch| stretch.clone().times(Count::MOSTLY)));
        let (kept, dropped) = match vote.rules.iter().any(|rule| matches!(rule.kind, RuleKind::Drop)) {
            true => (some.clone(), some),
            false => (Guess::list(judged), Guess::list([])),
        };
        Ok(Guess::record([("kept".into(), kept), ("dropped".into(), dropped)]))
    }

    /// Notes what the agent may be asked. Gives whether it is asked at all, and whether it may edit.
    fn talk(
        &mut self,
        agent: &Agent,
        scope: &Scope,
        spot: &Spot,
        has_open_item: bool,
        open: impl Fn(At, &Agent) -> Result<Option<Conversation>, Halt>,
    ) -> Result<(Count, bool), Halt> {
        let own = agent.change.iter().map(|body| Passage { when: None, body: body.clone(), label: None });
        let change = self.told(&own.collect::<Vec<_>>(), scope);
        let evidence = self.told(&agent.evidence, scope);
        let prompts = self.told(&agent.prompts, scope);
        let has_holes = has_open_item || [&change, &evidence, &prompts].iter().any(|told| told.has_holes);
        let is_exact = !has_holes && [&evidence, &prompts].iter().all(|told| told.all.len() == told.sure.len());
        let body = |passages: &[Passage]| passages.first().map(|passage| passage.body.clone());
        let behind = agent.evidence.iter().flat_map(|passage| self.names(&passage.body, scope));
        let behind = behind.filter_map(|(_, input)| value::as_change(input.known()?)).next();

        let at = At { site: &spot.site, ..self.at };
        let mut variants = Vec::new();
        let mut counts = Vec::new();
        for settings in self.settings(agent, scope) {
            let barest = prompts.sure.clone();
            let prompts = prompts.all.clone();
            let full = Agent { change: body(&change.all), evidence: evidence.all.clone(), prompts, ..settings.clone() };
            let bare =
                Agent { change: body(&change.sure), evidence: evidence.sure.clone(), prompts: barest, ..settings };
            let Some(mut fullest) = open(at, &full)? else {
                counts.push(Count::NEVER);
                continue;
            };
            // A change that is not known may have no file for any of its lanes.
            let may_skip = agent.needs_lane && fullest.change.is_none() && (has_holes || behind.is_some());
            counts.push(if may_skip && at.lanes(&full)?.iter().all(|lane| !lane.paths.is_empty()) {
                Count::MAYBE
            } else {
                Count::ONCE
            });
            fullest.change = fullest.change.or(behind.clone());
            variants.push(Variant { fullest, barest: if is_exact { None } else { open(at, &bare)? } });
        }
        let count = counts.into_iter().reduce(Count::or).unwrap_or(Count::NEVER);
        let edits = variants.iter().any(|variant| matches!(variant.fullest.tools, Tools::Edit(_)));
        if !variants.is_empty() {
            let is_open = |model| self.guess(model, scope).cases().iter().any(|case| case.known().is_none());
            let has_open_model = agent.model.as_ref().is_some_and(is_open);
            let spot = spot.times(count);
            let step = spot.site.path.clone();
            let times = self.reached(&spot);
            let per_item = spot.per_item;
            self.found.agents.push(Talk { step, times, per_item, variants, has_holes, has_open_model });
            self.gaps += 1;
        }
        Ok((count, edits))
    }

    fn told(&self, passages: &[Passage], scope: &Scope) -> Told {
        let mut told = Told::default();
        for passage in passages {
            let holds = self.holds(passage.when.as_ref(), scope);
            if holds == Some(false) {
                continue;
            }
            let guess = self.guess(&passage.body, scope);
            let shown = guess.known().cloned().unwrap_or_else(|| self.sketch(&passage.body, scope));
            let passage =
                Passage { when: None, body: Expr::constant(shown, passage.body.span.clone()), ..passage.clone() };
            told.has_holes |= guess.known().is_none();
            told.sure.extend((holds.is_some() && guess.known().is_some()).then(|| passage.clone()));
            told.all.push(passage);
        }
        told
    }

    /// The agent without its passages, once for each way in which its settings may turn out.
    fn settings(&self, agent: &Agent, scope: &Scope) -> Vec<Agent> {
        let program = self.at.run.start.program;
        let members = |role| {
            let mut all: Vec<_> =
                program.reviewers.values().map(|it| &it.member).filter(|it| it.role == role).collect();
            all.sort_by_key(|member| &member.name);
            all.into_iter().map(|member| value::member(member.clone())).collect::<Vec<_>>()
        };
        let each_lane = members(Role::Lane).into_iter().map(|lane| Value::from(vec![lane]));
        let lanes = each_lane.chain((!agent.has_one_lane).then(|| members(Role::Lane).into())).collect();
        let none = Value::from(());
        // Each setting, with the values that stand for one that is not known.
        let settings: [(Setting, Vec<Value>); 7] = [
            (|agent| &mut agent.persona, members(Role::Persona).into_iter().chain([none.clone()]).collect()),
            (|agent| &mut agent.lanes, lanes),
            (|agent| &mut agent.model, vec![none.clone()]),
            (|agent| &mut agent.effort, vec![none.clone()]),
            (|agent| &mut agent.tools, vec!["none".into(), "read".into(), "run".into()]),
            (|agent| &mut agent.paths, vec![none]),
            (|agent| &mut agent.retries, vec![MOST_RETRIES.into()]),
        ];
        let mut all = vec![Agent { test_answer: None, ..agent.clone() }];
        for (setting, stand_ins) in settings {
            let Some(expr) = all.first_mut().and_then(|agent| setting(agent).clone()) else { continue };
            let values = known_cases(&self.guess(&expr, scope)).unwrap_or(stand_ins);
            let set = |mut agent: Agent, value: &Value| {
                *setting(&mut agent) = Some(Expr::constant(value.clone(), expr.span.clone()));
                agent
            };
            all = all.iter().flat_map(|agent| values.iter().map(|value| set(agent.clone(), value))).collect();
        }
        all
    }
}

/// All that it can be, where that is known.
fn known_cases(guess: &Guess) -> Option<Vec<Value>> {
    guess.cases().iter().map(|case| case.known().cloned()).collect()
}

/// Passages as constants.
#[derive(Default)]
struct Told {
    all: Vec<Passage>,
    /// Those that are certain to be there, just as they stand.
    sure: Vec<Passage>,
    has_holes: bool,
}
