//! Runs a `vote` step: each voter chooses an option for each item, and the rules count the choices.

use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::future::ready;
use indexmap::{IndexMap, IndexSet};

use super::correction::{corrected, lowered};
use super::ordered::{self, turns};
use super::{Conversation, EarlyExit, Event, Evidence, Failure, Frame, Location, Result, StepContext, agent, fetch};
use crate::language::compiler::program::{Agent, RuleKind, Vote, Voter};
use crate::language::expr::{Type, Value, value};
use crate::review::GapKind;

/// One voter on one item.
struct Seat<'v> {
    voter: &'v Voter,
    /// For a voter that is repeated over a list: the index in that list, and the value there.
    listed: Option<(usize, Value)>,
    name: String,
    /// How many equal seats come before it.
    duplicates: usize,
}

/// An item, and who votes on it.
struct Candidate<'v> {
    /// Counts from 1.
    number: usize,
    item: Value,
    seats: Vec<Seat<'v>>,
}

pub async fn run(ctx: StepContext<'_>, vote: &Vote) -> Result<Value> {
    let mut candidates = Vec::new();
    for (index, (location, item)) in turns(ctx.location, &vote.item, ctx.items(&vote.list)?)?.enumerate() {
        let seats = seats(ctx.at(&location), vote, &item)?;
        candidates.push((location, Candidate { number: index + 1, item, seats }));
    }
    let default =
        || format!("Checking {} {}{}", candidates.len(), vote.item, if candidates.len() == 1 { "" } else { "s" });
    let label = ctx.text(vote.label.as_ref())?.unwrap_or_else(default);
    let total: usize = candidates.iter().map(|(_, candidate)| candidate.seats.len()).sum();
    let cast = AtomicUsize::new(0);
    let count_ballots = &|more: usize| {
        let cast = cast.fetch_add(more, Ordering::Relaxed) + more;
        if total > 0 {
            let progress = format!("{label}, {cast} of {total}");
            ctx.emit(Event::Voting { step: ctx.location.path.clone(), progress });
        }
    };
    count_ballots(0);

    let judge =
        |location: Location, candidate| async move { judge(ctx.at(&location), vote, &candidate, count_ballots).await };
    let judged = ordered::map(ctx.location, candidates, ctx.run.window(), judge).await?;
    let (dropped, kept): (Vec<_>, Vec<_>) = judged.into_iter().partition(|(_, is_dropped)| *is_dropped);
    Ok(outcome(kept.into_iter().map(|(item, _)| item), dropped.into_iter().map(|(item, _)| item)))
}

/// What a skipped vote yields.
pub fn keep_all(ctx: StepContext<'_>, vote: &Vote) -> Result<Value> {
    let kept = ctx.items(&vote.list)?.into_iter().map(|item| annotated(item, vote, &[], &[], Vec::new()));
    Ok(outcome(kept, []))
}

fn seats<'v>(ctx: StepContext<'_>, vote: &'v Vote, item: &Value) -> Result<Vec<Seat<'v>>> {
    let frame = &Frame::with_locals(Some(ctx.frame), vec![item.clone()]);
    let mut seats = Vec::new();
    for voter in &vote.voters {
        let Some(list) = &voter.seats else {
            seats.push(Seat { voter, listed: None, name: voter.name.clone(), duplicates: 0 });
            continue;
        };
        let mut seen = IndexMap::new();
        for (index, (_, seat)) in turns(ctx.location, &list.item, ctx.in_frame(frame).items(&list.list)?)?.enumerate() {
            let frame = &Frame::with_locals(Some(frame), vec![seat.clone()]);
            let name = ctx.in_frame(frame).text(list.name.as_ref())?;
            let name = name.or_else(|| Some(value::as_member(&seat)?.name.clone()));
            let name = name.unwrap_or_else(|| format!("{} {}", voter.name, index + 1));
            let duplicates = *seen.entry(value::digest(&seat)).and_modify(|count| *count += 1).or_insert(0);
            seats.push(Seat { voter, listed: Some((index, seat)), name, duplicates });
        }
    }
    Ok(seats)
}

/// Polls the voters on one item. Returns the item with its votes and marks, and whether it is dropped.
async fn judge(
    ctx: StepContext<'_>,
    vote: &Vote,
    candidate: &Candidate<'_>,
    count_ballots: &(dyn Fn(usize) + Sync),
) -> Result<(Value, bool)> {
    let Candidate { item, seats, .. } = candidate;
    let frame = &Frame::with_locals(Some(ctx.frame), vec![item.clone()]);
    let locations: Vec<_> = seats.iter().map(|seat| (seat.location(ctx.location), seat)).collect();
    let voters = locations.iter().map(|(location, _)| location.path.clone()).collect();
    let ask = |location: Location, seat| async move {
        let ballot = ballot(ctx.at(&location).in_frame(frame), vote, seat, candidate).await?;
        count_ballots(1);
        Ok(ballot)
    };
    let ballots = ordered::map(ctx.location, locations, usize::MAX, ask).await?;

    let choices: Vec<Value> = ballots.iter().map(|ballot| value::field(ballot, "choice")).collect();
    let majority = choices.len() / 2 + 1;
    let by_voter = vote.voters.iter().map(|voter| {
        let mut own = seats.iter().zip(&choices).filter(|(seat, _)| seat.is(voter)).map(|(_, it)| it.clone());
        if voter.seats.is_some() { own.collect() } else { Value::from(own.next()) }
    });
    let tally = choices.clone();
    let count = Value::from_function(move |option: Value| tally.iter().filter(|choice| **choice == option).count());
    let locals = [item.clone()].into_iter().chain(by_voter).chain([count, majority.into()]).collect();
    let rules = StepContext { frame: &Frame::with_locals(Some(ctx.frame), locals), ..ctx };

    let mut judged = item.clone();
    let mut marks = Vec::new();
    let mut is_dropped = false;
    for rule in &vote.rules {
        match &rule.kind {
            _ if !rules.decide(&rule.when)? => {}
            RuleKind::Drop => is_dropped = true,
            RuleKind::Mark(mark) => marks.push(mark.as_str().into()),
            RuleKind::Lower { field, ty } => judged = lowered(judged, item, field, ty),
        }
    }
    for correction in vote.corrections.iter().filter(|_| !is_dropped) {
        let default = if correction.ty == Type::String { 1 } else { majority };
        let needs = correction.needs.as_ref().map_or(Ok(default), |needs| rules.count(needs, 1))?;
        judged = corrected(judged, vote, correction, &ballots, needs);
    }
    marks.extend((choices.is_empty() || choices.iter().any(Value::is_none)).then(|| "unverified".into()));
    let item = annotated(judged, vote, seats, &ballots, marks);
    ctx.emit(Event::Voted { step: ctx.location.path.clone(), item: item.clone(), is_dropped, voters });
    Ok((item, is_dropped))
}

/// The conversation that asks a voter about an item.
pub fn voter_conversation(ctx: StepContext<'_>, vote: &Vote, agent: &Agent, item: &Value) -> Result<Conversation> {
    let (mut evidence, change) = agent::collect_evidence(ctx, agent)?;
    if !evidence.iter().any(|shown| shown.value == *item) {
        evidence.push(Evidence { label: Some(vote.item.clone()), value: item.clone() });
    }
    let mut conversation = agent::build_conversation(ctx, agent, &agent::lanes(ctx, agent)?, evidence, change)?;
    conversation.instructions.push(voting_instructions(vote, conversation.change.is_some()));
    Ok(Conversation { must_cite: vote.cite.clone(), ..conversation })
}

/// Asks one voter. A voter that fails abstains, and its choice is `none`.
async fn ballot(ctx: StepContext<'_>, vote: &Vote, seat: &Seat<'_>, candidate: &Candidate<'_>) -> Result<Value> {
    ctx.count_step().await?;
    let inner = seat.listed.as_ref().map(|(_, it)| Frame::with_locals(Some(ctx.frame), vec![it.clone()]));
    let voter_ctx = StepContext { frame: inner.as_ref().unwrap_or(ctx.frame), ..ctx };
    let build = || ready(voter_conversation(voter_ctx, vote, &seat.voter.agent, &candidate.item));
    let conversation = fetch::retry_after_fetch(voter_ctx, None, build).await?;
    let answer = agent::converse(voter_ctx, &conversation, voter_ctx.duration(seat.voter.timeout.as_ref())?).await;
    let answer = answer.and_then(|answer| match cites_the_claim(vote, &answer, &candidate.item) {
        true => Err(ctx.failed(Failure::of_answer("its citation only repeats the claim"))),
        false => Ok(answer),
    });
    let answer = answer.or_else(|exit| abstain(ctx, exit, &seat.name, &candidate.title(vote)))?;
    let corrected = vote.corrections.iter().map(|correction| correction.field.as_str());
    let fields = ["choice", "reason", "citation"].into_iter().chain(corrected);
    let fields = fields.chain(value::field(&answer, "failed").is_true().then_some("failed"));
    let fields = fields.map(|name| (name, value::field(&answer, name)));
    Ok(value::record([("voter", seat.name.as_str().into())].into_iter().chain(fields)))
}

/// Leaves a gap that says who abstained on which item, and returns an answer with no choice.
fn abstain(ctx: StepContext<'_>, mut exit: EarlyExit, voter: &str, item: &str) -> Result<Value> {
    let Some(cause) = exit.catchable().map(|(_, failure)| failure.clone()) else { return Err(exit) };
    let reason = cause.message.as_str();
    if let EarlyExit::Failed { failure, .. } = &mut exit {
        failure.message = format!("{} gave no vote on {item}: {reason}", code(voter));
    }
    ctx.catch(exit, GapKind::Abstained)?;
    Ok(value::record([("reason", reason.into()), ("failed", (!cause.is_of_answer()).into())]))
}

impl Seat<'_> {
    fn is(&self, voter: &Voter) -> bool {
        std::ptr::eq(self.voter, voter)
    }

    fn location(&self, item: &Location) -> Location {
        let location = match self.voter.seats.as_ref().zip(self.listed.as_ref()) {
            Some((seats, (index, _))) => item.step(&seats.item).turn(*index, self.duplicates).step(&self.voter.name),
            None => item.step(&self.voter.name),
        };
        Location { catches_failures: true, ..location }
    }
}

impl Candidate<'_> {
    /// Names the item by its location and not by its words, since a gap is printed and posted.
    fn title(&self, vote: &Vote) -> String {
        let line = value::field(&self.item, "line").as_usize().map(|line| format!(":{line}")).unwrap_or_default();
        match value::field(&self.item, "path").as_str() {
            Some(path) => format!("the {} at {}", vote.item, code(&format!("{path}{line}"))),
            None => format!("{} {}", vote.item, self.number),
        }
    }
}

fn code(text: &str) -> String {
    format!("`{}`", text.replace('`', "'"))
}

/// Whether a citation merely repeats the item's `message`. Without a change, any other evidence may be cited.
fn cites_the_claim(vote: &Vote, answer: &Value, item: &Value) -> bool {
    let citation = value::field(answer, "citation");
    let letters = |text: &str| text.chars().filter(|it| it.is_alphanumeric()).collect::<String>();
    let message = value::field(item, "message");
    let Some(claim) = message.as_str().or(item.as_str()) else { return false };
    let quote = letters(value::field(&citation, "quote").as_str().unwrap_or_default());
    // Grounding widens a quote to its whole line, and the item was shown as JSON, so both spellings are compared.
    let claims = [letters(claim), letters(&serde_json::Value::from(claim).to_string())];
    vote.cite.is_some()
        && value::field(answer, "choice").as_str() == vote.cite.as_deref()
        && value::field(&citation, "path").is_none()
        && claims.iter().any(|claim| !claim.is_empty() && (claim.contains(&quote) || quote.contains(claim)))
}

/// The last instruction of every voter.
fn voting_instructions(vote: &Vote, has_files: bool) -> String {
    let mut instructions =
        format!("Judge `{}`. Give your reason, then choose one of: {}.", vote.item, vote.options.join(", "));
    if let Some(option) = &vote.cite {
        let source = if has_files { " from a file" } else { "" };
        instructions += &format!(" {option} counts only with a citation{source} that proves it.");
    }
    if !vote.corrections.is_empty() {
        let fields: Vec<_> = vote.corrections.iter().map(|correction| code(&correction.field)).collect();
        instructions +=
            &format!(" Leave {} null, unless you must correct what `{}` says.", fields.join(" and "), vote.item);
        instructions +=
            if vote.cite.is_some() { " A correction too counts only with a citation from a file." } else { "" };
    }
    instructions
}

/// Adds `votes` and `marks` to an item. Marks from an earlier vote are kept.
fn annotated(item: Value, vote: &Vote, seats: &[Seat], ballots: &[Value], marks: Vec<Value>) -> Value {
    let item = if value::is_record(&item) { item } else { value::record([("item", item)]) };
    let ballot = |voter| seats.iter().zip(ballots).find(|(seat, _)| seat.is(voter)).map(|(_, it)| it.clone());
    let single = vote.voters.iter().filter(|voter| voter.seats.is_none());
    let by_voter = single.map(|voter| (value::identifier(&voter.name), Value::from(ballot(voter)))).collect();
    let marks: IndexSet<Value> = value::iter(&value::field(&item, "marks")).chain(marks).collect();
    value::with(&item, [("votes", value::indexed(ballots.to_vec(), by_voter)), ("marks", marks.into_iter().collect())])
}

fn outcome(kept: impl IntoIterator<Item = Value>, dropped: impl IntoIterator<Item = Value>) -> Value {
    value::record([("kept", kept.into_iter().collect()), ("dropped", dropped.into_iter().collect())])
}
