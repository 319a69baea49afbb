//! Runs an `agent` step: builds a conversation from its properties and passages, and has it answered.

use std::sync::Arc;
use std::time::Duration;

use super::{
    Conversation, Event, Evidence, Failure, FailureKind, Frame, Result, StepContext, Tools, Work, coverage, lanes, leaf,
};
use crate::external::model::Effort;
use crate::language::compiler::program::{Agent, Input, Passage, Reviewer};
use crate::language::expr::{Member, Role, Value, value};
use crate::review::{Change, Globs};
use crate::util::digest::Digest;

const DEFAULT_TIER: &str = "medium";

pub async fn run(ctx: StepContext<'_>, agent: &Agent, timeout: Option<Duration>) -> Result<Value> {
    let Some(conversation) = prepare(ctx, agent)? else { return Ok(Value::from(())) };
    let answer = converse(ctx, &conversation, timeout).await?;
    coverage::note_printed(ctx, agent, &conversation);
    Ok(answer)
}

/// Builds the agent's conversation. Returns `None` if none of its lanes applies to the change.
pub fn prepare(ctx: StepContext<'_>, agent: &Agent) -> Result<Option<Conversation>> {
    let (mut evidence, mut change) = collect_evidence(ctx, agent)?;
    coverage::note_assigned(ctx, change.as_ref());
    let mut lanes = lanes(ctx, agent)?;
    if let Some(whole) = change.clone().filter(|_| !lanes.is_empty()) {
        let narrowed = lanes::narrow(&whole, &mut lanes);
        if lanes.is_empty() && agent.needs_lane {
            return Ok(None);
        }
        let is_whole = |shown: &&mut Evidence| value::as_change(&shown.value).is_some_and(|it| it.id == whole.id);
        evidence.iter_mut().filter(is_whole).for_each(|shown| shown.value = value::change(narrowed.clone()));
        change = Some(narrowed);
    }
    build_conversation(ctx, agent, &lanes, evidence, change).map(Some)
}

pub async fn converse(ctx: StepContext<'_>, conversation: &Conversation, timeout: Option<Duration>) -> Result<Value> {
    let mut digest = Digest::default();
    digest.add(&conversation.model).add(conversation.change.as_ref().map_or("", |change| &change.id));
    conversation.evidence.iter().for_each(|evidence| _ = digest.add(value::digest(&evidence.value)));
    conversation.instructions.iter().for_each(|instruction| _ = digest.add(instruction));
    let answer = leaf::run(ctx, Work::Agent(conversation), digest.hex(), timeout).await?;
    coverage::note_shown(ctx, conversation);
    let step = ctx.location.path.clone();
    let author = conversation.author.clone();
    let lanes = conversation.lanes.clone();
    ctx.emit(Event::Answered { step, author, lanes, answer: answer.clone() });
    Ok(answer)
}

pub fn lanes(ctx: StepContext<'_>, agent: &Agent) -> Result<Vec<Arc<Member>>> {
    let lanes = agent.lanes.as_ref().map(|lanes| ctx.items(lanes)).transpose()?;
    Ok(lanes.iter().flatten().filter_map(value::as_member).collect())
}

/// Returns the agent's evidence, and the change to use for tools and grounding.
pub fn collect_evidence(ctx: StepContext<'_>, agent: &Agent) -> Result<(Vec<Evidence>, Option<Arc<Change>>)> {
    let own = ctx.optional(agent.change.as_ref())?;
    let mut evidence: Vec<Evidence> =
        own.iter().map(|own| Evidence { label: Some("change".into()), value: own.clone() }).collect();
    for (passage, value) in ctx.passages(&agent.evidence)? {
        let is_repeat = own.as_ref().is_some_and(|own| value::as_change(&value).is_some() && *own == value);
        evidence.extend((!is_repeat).then(|| Evidence { label: passage.label.clone(), value }));
    }
    let shown = evidence.iter().find_map(|evidence| {
        value::as_change(&evidence.value).or_else(|| Some(value::as_excerpt(&evidence.value)?.change.clone()))
    });
    let change = shown.or_else(|| change_named_in(ctx, &agent.evidence));
    Ok((evidence, change))
}

/// The first change that these passages name, as `{{ change.files }}` does.
fn change_named_in(ctx: StepContext<'_>, passages: &[Passage]) -> Option<Arc<Change>> {
    passages.iter().flat_map(|passage| &passage.body.inputs).find_map(|(_, input)| match input {
        Input::Place(place) => value::as_change(&ctx.frame.value(place)),
        _ => None,
    })
}

/// Each setting comes from the step, or else from its single lane, or else from its persona.
pub fn build_conversation(
    ctx: StepContext<'_>,
    agent: &Agent,
    lanes: &[Arc<Member>],
    evidence: Vec<Evidence>,
    change: Option<Arc<Change>>,
) -> Result<Conversation> {
    let lane = lanes.first().filter(|_| agent.has_one_lane);
    let named = ctx.optional(agent.persona.as_ref())?.as_ref().and_then(value::as_member);
    let persona = named.as_ref().map(|persona| &persona.name).or(lane.and_then(|lane| lane.persona.as_ref()));
    let persona = persona.and_then(|name| reviewer(ctx, Role::Persona, name));
    let mut members = lane.into_iter().chain(persona.map(|persona| &persona.member));

    let mut instructions = prompts_of(ctx, persona)?;
    for lane in lanes {
        instructions.push(lanes::instructions_for(lane, &prompts_of(ctx, reviewer(ctx, Role::Lane, &lane.name))?));
    }
    instructions.extend(ctx.passages(&agent.prompts)?.iter().map(|(_, prompt)| value::to_text(prompt)));

    let effort = ctx.optional(agent.effort.as_ref())?.or(persona.and_then(|persona| persona.effort.clone()));
    let tools = ctx.optional(agent.tools.as_ref())?.or(persona.and_then(|persona| persona.tools.clone()));
    Ok(Conversation {
        author: members.clone().next().map_or(ctx.location.path.name(), |member| &member.name).into(),
        model: (ctx.text(agent.model.as_ref())?)
            .or_else(|| members.find_map(|member| member.model.clone()))
            .unwrap_or_else(|| DEFAULT_TIER.into()),
        effort: effort.as_ref().and_then(Value::as_str).map(|effort| match effort {
            "low" => Effort::Low,
            "high" => Effort::High,
            _ => Effort::Medium,
        }),
        change,
        evidence,
        instructions,
        lanes: lanes.iter().map(|lane| lane.name.clone()).collect(),
        returns: agent.returns.clone(),
        must_cite: None,
        test_answer: ctx.optional(agent.test_answer.as_ref())?,
        tools: match tools.as_ref().and_then(Value::as_str) {
            Some("read") => Tools::Read,
            Some("run") => Tools::Run,
            Some("edit") => Tools::Edit(editable_paths(ctx, agent)?),
            _ => Tools::None,
        },
        retries: agent.retries.as_ref().map_or(Ok(0), |retries| ctx.count(retries, 0))?,
    })
}

fn editable_paths(ctx: StepContext<'_>, agent: &Agent) -> Result<Globs> {
    let paths = agent.paths.as_ref().map_or_else(|| Ok(vec!["**".into()]), |paths| ctx.items(paths))?;
    Globs::of_paths(&paths.iter().map(value::to_text).collect::<Vec<_>>())
        .map_err(|error| ctx.failed(Failure::new(FailureKind::Usage, error.to_string())))
}

fn reviewer<'a>(ctx: StepContext<'a>, role: Role, name: &str) -> Option<&'a Reviewer> {
    ctx.run.inputs.program.reviewers.get(&(role, name.into()))
}

fn prompts_of(ctx: StepContext<'_>, reviewer: Option<&Reviewer>) -> Result<Vec<String>> {
    let frame = Frame::with_locals(None, Vec::new());
    let prompts = reviewer.map_or(&[][..], |it| &it.prompts);
    Ok(ctx.in_frame(&frame).passages(prompts)?.iter().map(|(_, prompt)| value::to_text(prompt)).collect())
}
