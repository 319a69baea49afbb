//! Forecasts `agent` and `vote` steps. The executor builds each conversation, from a copy of the step that holds only
//! constants, so a planned prompt is the real one.

use super::outcome::{AgentForecast, Variant};
use super::position::Position;
use super::scope::Scope;
use super::state::State;
use crate::language::compiler::program::{Agent, Expr, Passage, RuleKind, Vote};
use crate::language::expr::{Count, Guess, Patch, Role, Segment, Type, Typed, Value, value};
use crate::runtime::exec::context::StepContext;
use crate::runtime::exec::{Conversation, Result, Tools, agent, vote};

type Setting = fn(&mut Agent) -> &mut Option<Expr>;

/// The largest value that `retries=` allows.
const MAX_RETRIES: usize = 10;

pub fn agent(state: &mut State, agent: &Agent, scope: &Scope, position: &Position) -> Result<Guess> {
    let name = position.location.path.name();
    let (count, edits) = record_conversations(state, agent, scope, position, false, agent::prepare)?;
    let answer = Guess::of_type(agent.returns.as_ref().unwrap_or(&Type::String), name);
    let patch = ("patch".to_owned(), Guess::of_type(&Patch::ty(), &format!("{name}.patch")));
    let answer = match (edits, &agent.returns) {
        (false, _) => answer,
        (true, Some(_)) => answer.with(&[patch]),
        (true, None) => Guess::record([("text".to_owned(), answer), patch]),
    };
    Ok(match count.is_positive() {
        Some(true) => answer,
        Some(false) => Guess::none(),
        None => answer.or_none(),
    })
}

pub fn vote(state: &mut State, vote: &Vote, scope: &Scope, position: &Position) -> Result<Guess> {
    let name = position.location.path.name();
    let changed = fields_set_by(vote, name);
    let mut judged = Vec::new();
    for (segment, position) in position.items(&scope.guess(&vote.list)) {
        let position = state.enter_loop(&position, segment.count, &segment.source);
        let inner = scope.inner(vec![segment.item.clone()]);
        let shown = segment.item.preview();
        for voter in vote.voters.iter().filter(|_| position.times != Count::NEVER) {
            // Unlike an agent, a voter is never skipped because its lanes have no files.
            let agent = Agent { needs_lane: false, ..voter.agent.clone() };
            let poll = |ctx: StepContext, agent: &Agent| vote::voter_conversation(ctx, vote, agent, &shown).map(Some);
            let is_unknown = segment.item.known().is_none();
            let Some(seats) = &voter.seats else {
                record_conversations(state, &agent, &inner, &position.step(&voter.name), is_unknown, poll)?;
                continue;
            };
            for (seat, position) in position.step(&seats.item).items(&inner.guess(&seats.list)) {
                let position = state.enter_loop(&position, seat.count, &seat.source).step(&voter.name);
                record_conversations(state, &agent, &inner.inner(vec![seat.item]), &position, is_unknown, poll)?;
            }
        }
        judged.push(Segment { item: segment.item.with(&changed), ..segment });
    }
    let some = Guess::list(judged.iter().map(|segment| segment.clone().times(Count::MOSTLY)));
    let (kept, dropped) = match vote.rules.iter().any(|rule| matches!(rule.kind, RuleKind::Drop)) {
        true => (some.clone(), some),
        false => (Guess::list(judged), Guess::list([])),
    };
    Ok(Guess::record([("kept".into(), kept), ("dropped".into(), dropped)]))
}

/// The fields that a vote may set in each of its items, whose values are all unknown.
fn fields_set_by(vote: &Vote, name: &str) -> Vec<(String, Guess)> {
    let lowered = vote.rules.iter().filter_map(|rule| match &rule.kind {
        RuleKind::Lower { field, .. } => Some([field.as_str(), "level"]),
        _ => None,
    });
    let corrected = vote.corrections.iter().flat_map(|it| [it.field.clone(), it.original(), "level".into()]);
    let keys = lowered.flatten().chain(["votes", "marks"]).map(String::from).chain(corrected);
    keys.map(|key| (key.clone(), Guess::unknown(&format!("{name}.{key}")))).collect()
}

/// Records the conversations that the agent may have, which `open` builds. Returns whether the agent is asked at all,
/// and whether it may edit.
fn record_conversations(
    state: &mut State,
    agent: &Agent,
    scope: &Scope,
    position: &Position,
    has_unknown_item: bool,
    open: impl Fn(StepContext, &Agent) -> Result<Option<Conversation>>,
) -> Result<(Count, bool)> {
    let own = agent.change.iter().map(|body| Passage { when: None, body: body.clone(), label: None });
    let change = evaluate_passages(&own.collect::<Vec<_>>(), scope);
    let evidence = evaluate_passages(&agent.evidence, scope);
    let prompts = evaluate_passages(&agent.prompts, scope);
    let has_placeholders =
        has_unknown_item || [&change, &evidence, &prompts].iter().any(|evaluated| evaluated.has_placeholders);
    let is_exact = !has_placeholders
        && [&evidence, &prompts].iter().all(|evaluated| evaluated.all.len() == evaluated.certain.len());
    // Without `change=`, the agent's change is the first one that its evidence uses.
    let implied_change = agent.evidence.iter().flat_map(|passage| scope.names(&passage.body));
    let implied_change = implied_change.filter_map(|(_, input)| value::as_change(input.known()?)).next();

    let ctx = scope.ctx.at(&position.location);
    let mut variants = Vec::new();
    let mut counts = Vec::new();
    for settings in possible_settings(agent, scope) {
        let with = |pick: fn(&Passages) -> &Vec<Passage>| Agent {
            change: pick(&change).first().map(|passage| passage.body.clone()),
            evidence: pick(&evidence).clone(),
            prompts: pick(&prompts).clone(),
            ..settings.clone()
        };
        let full = with(|evaluated| &evaluated.all);
        let Some(mut largest) = open(ctx, &full)? else {
            counts.push(Count::NEVER);
            continue;
        };
        // If the change is not known, it may have no file for any of the agent's lanes.
        let may_skip = agent.needs_lane && largest.change.is_none() && (has_placeholders || implied_change.is_some());
        let may_skip = may_skip && agent::lanes(ctx, &full)?.iter().all(|lane| !lane.paths.is_empty());
        counts.push(if may_skip { Count::MAYBE } else { Count::ONCE });
        largest.change = largest.change.or(implied_change.clone());
        variants.push(Variant {
            largest,
            smallest: if is_exact { None } else { open(ctx, &with(|evaluated| &evaluated.certain))? },
        });
    }
    let count = counts.into_iter().reduce(Count::or).unwrap_or(Count::NEVER);
    let edits = variants.iter().any(|variant| matches!(variant.largest.tools, Tools::Edit(_)));
    if !variants.is_empty() {
        let has_unknown_model = agent.model.as_ref().is_some_and(|model| known_cases(&scope.guess(model)).is_none());
        let position = position.times(count);
        let step = position.location.path.clone();
        let times = state.times_reached(&position);
        let per_item = position.per_item;
        state.found.agents.push(AgentForecast { step, times, per_item, variants, has_placeholders, has_unknown_model });
        state.gaps += 1;
    }
    Ok((count, edits))
}

fn evaluate_passages(passages: &[Passage], scope: &Scope) -> Passages {
    let mut evaluated = Passages::default();
    for passage in passages {
        let holds = scope.holds(passage.when.as_ref());
        if holds == Some(false) {
            continue;
        }
        let guess = scope.guess(&passage.body);
        let shown = guess.known().cloned().unwrap_or_else(|| scope.preview(&passage.body));
        let passage = Passage { when: None, body: Expr::constant(shown, passage.body.span.clone()), ..passage.clone() };
        evaluated.has_placeholders |= guess.known().is_none();
        evaluated.certain.extend((holds.is_some() && guess.known().is_some()).then(|| passage.clone()));
        evaluated.all.push(passage);
    }
    evaluated
}

/// A copy of the agent for each possible combination of its settings, which are constants in each copy.
fn possible_settings(agent: &Agent, scope: &Scope) -> Vec<Agent> {
    let program = scope.ctx.run.inputs.program;
    let members = |role| {
        let mut all: Vec<_> = program.reviewers.values().map(|it| &it.member).filter(|it| it.role == role).collect();
        all.sort_by_key(|member| &member.name);
        all.into_iter().map(|member| value::member(member.clone())).collect::<Vec<_>>()
    };
    let each_lane = members(Role::Lane).into_iter().map(|lane| Value::from(vec![lane]));
    let lanes = each_lane.chain((!agent.has_one_lane).then(|| members(Role::Lane).into())).collect();
    let none = Value::from(());
    // Each setting, with the values to try if it is not known.
    let settings: [(Setting, Vec<Value>); 7] = [
        (|agent| &mut agent.persona, members(Role::Persona).into_iter().chain([none.clone()]).collect()),
        (|agent| &mut agent.lanes, lanes),
        (|agent| &mut agent.model, vec![none.clone()]),
        (|agent| &mut agent.effort, vec![none.clone()]),
        (|agent| &mut agent.tools, vec!["none".into(), "read".into(), "run".into()]),
        (|agent| &mut agent.paths, vec![none]),
        (|agent| &mut agent.retries, vec![MAX_RETRIES.into()]),
    ];
    let mut all = vec![Agent { test_answer: None, ..agent.clone() }];
    for (setting, fallbacks) in settings {
        let Some(expr) = all.first_mut().and_then(|agent| setting(agent).clone()) else { continue };
        let values = known_cases(&scope.guess(&expr)).unwrap_or(fallbacks);
        let set = |mut agent: Agent, value: &Value| {
            *setting(&mut agent) = Some(Expr::constant(value.clone(), expr.span.clone()));
            agent
        };
        all = all.iter().flat_map(|agent| values.iter().map(|value| set(agent.clone(), value))).collect();
    }
    all
}

/// Every possible value, if they are all known.
fn known_cases(guess: &Guess) -> Option<Vec<Value>> {
    guess.cases().iter().map(|case| case.known().cloned()).collect()
}

/// Passages whose bodies have been replaced with constants.
#[derive(Default)]
struct Passages {
    /// Every passage that may be there.
    all: Vec<Passage>,
    /// The passages that are certain to be there, and whose text is fully known.
    certain: Vec<Passage>,
    has_placeholders: bool,
}
