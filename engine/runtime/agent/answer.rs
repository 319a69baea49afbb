//! Asks the model until its answer is valid and grounded, or until no repairs are left.

use std::sync::Arc;

use minijinja::value::Serde;
use serde_json::Value as Json;
use tokio::task::spawn_blocking;

use super::chat::Chat;
use super::draft::Draft;
use super::error::Error;
use super::form::AnswerForm;
use super::validate::validate;
use super::{extract, revise};
use crate::language::expr::{RecordKind, Type, Value};
use crate::review::ground::QuoteLocator;
use crate::review::{Gap, GapKind, Level};
use crate::runtime::exec::{Detail, Discard, Failure, Outcome};

/// How many times an invalid or overlong answer is sent back for repair.
pub const REPAIRS: usize = 2;
/// How many faults of an answer are listed for the model, and how many for the user.
const MAX_FAULTS_SENT: usize = 30;
const MAX_FAULTS_REPORTED: usize = 3;

pub async fn text(chat: &mut Chat<'_>) -> Result<Outcome, Error> {
    match extract::text(&chat.answer().await?) {
        // An empty text is fine if the agent made edits.
        "" if chat.overlay.as_ref().is_none_or(|overlay| overlay.edits() == 0) => Err(Error::Empty),
        text => Ok(Value::from(text).into()),
    }
}

pub async fn record(chat: &mut Chat<'_>, form: &Arc<AnswerForm>, mut grounds: QuoteLocator) -> Result<Outcome, Error> {
    let mut repairs = REPAIRS;
    let mut may_requote = true;
    let mut best: Option<Draft> = None;
    let error = loop {
        let reply = match chat.answer().await {
            Ok(reply) => reply,
            Err(error) => break error,
        };
        let read;
        (read, grounds) = check(chat, form, reply, grounds).await?;
        let mut faults = Vec::new();
        match read {
            Err(invalid) if repairs == 0 => break Error::Invalid(listed(&invalid, MAX_FAULTS_REPORTED, "; ")),
            Err(invalid) => {
                faults = invalid;
                repairs -= 1;
            }
            Ok(mut draft) => {
                if repairs > 0 && !draft.overlong.is_empty() {
                    faults.append(&mut draft.overlong);
                    repairs -= 1;
                }
                if may_requote && !draft.misquoted.is_empty() {
                    faults.append(&mut draft.misquoted);
                    may_requote = false;
                }
                let draft = match best.take() {
                    Some(earlier) => revise::merge(earlier, draft, form),
                    None => draft,
                };
                if faults.is_empty() {
                    return outcome(chat, draft);
                }
                best = Some(draft);
            }
        }
        chat.send_message(format!(
            "Correct this, and give the whole JSON answer again:\n{}",
            listed(&faults, MAX_FAULTS_SENT, "\n")
        ));
    };

    // The repair failed, so fall back on the usable part of an earlier answer.
    let Some(draft) = best.filter(|draft| draft.unusable.is_none()) else { return Err(error) };
    let mut outcome = outcome(chat, draft)?;
    if !matches!(error, Error::Invalid(_)) {
        let gap = chat.context.gap(GapKind::Failed, format!("the answer could not be corrected: {error}"));
        outcome.gaps.push(Gap { hint: Failure::from(error).hint, ..gap });
    }
    Ok(outcome)
}

/// If an agent made edits but its final answer is unusable, returns an empty answer with a gap that says so.
pub fn only_edits(chat: &Chat, error: &Error) -> Option<Outcome> {
    chat.overlay.as_ref().filter(|overlay| error.is_bad_answer() && !overlay.patch().files.is_empty())?;
    let shape = chat.conversation.returns.as_ref()?;
    let value = shape.conform(Serde(&empty(shape)).into()).ok()?;
    let gap = chat.context.gap(GapKind::Failed, format!("{error}; its edits are kept"));
    Some(Outcome { gaps: vec![gap], ..value.into() })
}

/// The empty value of a type. It is null where any value would be a claim, as with a choice.
fn empty(ty: &Type) -> Json {
    match ty {
        Type::Bool => false.into(),
        Type::Int | Type::Number => 0.into(),
        Type::String => "".into(),
        Type::List(_) => Json::Array(Vec::new()),
        Type::Record(record) if record.kind == RecordKind::default() => {
            record.fields.iter().map(|(name, field)| (name.clone(), empty(&field.ty))).collect()
        }
        _ => Json::Null,
    }
}

async fn check(
    chat: &Chat<'_>,
    form: &Arc<AnswerForm>,
    reply: String,
    mut grounds: QuoteLocator,
) -> Result<(Result<Draft, Vec<String>>, QuoteLocator), Error> {
    let form = form.clone();
    let author = chat.conversation.author.clone();
    let must_cite = chat.conversation.must_cite.clone();
    let work = spawn_blocking(move || {
        let valid = extract::json(&reply, &form).map_err(|fault| vec![fault]).and_then(|json| validate(&form, &json));
        (valid.map(|valid| Draft::new(&form, valid, &mut grounds, &author, must_cite.as_deref())), grounds)
    });
    Ok(work.await?)
}

fn outcome(chat: &Chat, draft: Draft) -> Result<Outcome, Error> {
    if let Some(fault) = draft.unusable {
        return Err(Error::Ungrounded(fault));
    }
    let shape = chat.conversation.returns.as_ref().unwrap_or(&Type::Any);
    let value = shape.conform(Serde(&draft.json).into()).map_err(|mismatch| Error::Invalid(mismatch.to_string()))?;
    for dropped in &draft.dropped {
        let mut claim = *dropped.claim.clone();
        let why = format!("Its quote {}.", dropped.miss);
        if let Some(fields) = claim.as_object_mut() {
            fields.insert("by".into(), chat.conversation.author.as_str().into());
        }
        chat.context.report(Detail::Discarded(Discard { claim, level: dropped.level, why }));
    }
    // A gap is printed and posted, so it does not repeat what the finding claimed.
    let gaps = draft.dropped.iter().filter(|dropped| dropped.level == Some(Level::Error)).map(|dropped| {
        let about = dropped.path.as_ref().map(|path| format!(" about {path}")).unwrap_or_default();
        let message = format!("an error-level finding{about} was dropped: its quote {}", dropped.miss);
        chat.context.gap(GapKind::Ungrounded, message)
    });
    Ok(Outcome { gaps: gaps.collect(), ungrounded: draft.dropped.len(), ..value.into() })
}

fn listed(faults: &[String], max: usize, separator: &str) -> String {
    match faults.split_at_checked(max) {
        Some((shown, rest @ [_, ..])) => format!("{}{separator}and {} more", shown.join(separator), rest.len()),
        _ => faults.join(separator),
    }
}
