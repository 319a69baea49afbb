//! Asks until an answer is valid and grounded, or until asking again is not worth it.

use std::sync::Arc;

use minijinja::value::Serde;
use serde_json::Value as Json;

use super::draft::Draft;
use super::error::{Error, blocking};
use super::extract;
use super::form::Form;
use super::session::Session;
use super::validate::validate;
use crate::language::expr::{RecordKind, Type, Value};
use crate::review::ground::Grounds;
use crate::review::{Gap, GapKind, Level};
use crate::runtime::exec::{Detail, Discard, Failure, Outcome};

/// How often an invalid or overlong answer goes back.
pub const REPAIRS: usize = 2;
/// How many faults a model is told of at once, and a user.
const MOST_SENT: usize = 30;
const MOST_REPORTED: usize = 3;

pub async fn text(session: &mut Session<'_>) -> Result<Outcome, Error> {
    match extract::text(&session.answer().await?) {
        // Edits are an answer too.
        "" if session.overlay.as_ref().is_none_or(|overlay| overlay.edits() == 0) => Err(Error::Empty),
        text => Ok(Value::from(text).into()),
    }
}

pub async fn record(session: &mut Session<'_>, form: &Arc<Form>, mut grounds: Grounds) -> Result<Outcome, Error> {
    let mut repairs = REPAIRS;
    let mut may_requote = true;
    let mut held: Option<Draft> = None;
    let error = loop {
        let reply = match session.answer().await {
            Ok(reply) => reply,
            Err(error) => break error,
        };
        let read;
        (read, grounds) = check(session, form, reply, grounds).await?;
        let mut faults = Vec::new();
        match read {
            Err(invalid) if repairs == 0 => break Error::Invalid(listed(&invalid, MOST_REPORTED, "; ")),
            Err(invalid) => (faults, repairs) = (invalid, repairs - 1),
            Ok(mut draft) => {
                if repairs > 0 && !draft.overlong.is_empty() {
                    faults.append(&mut draft.overlong);
                    repairs -= 1;
                }
                if may_requote && !draft.misquoted.is_empty() {
                    faults.append(&mut draft.misquoted);
                    may_requote = false;
                }
                let draft = match held.take() {
                    Some(earlier) => earlier.revised(draft, form),
                    None => draft,
                };
                if faults.is_empty() {
                    return outcome(session, draft);
                }
                held = Some(draft);
            }
        }
        session
            .say(format!("Correct this, and give the whole JSON answer again:\n{}", listed(&faults, MOST_SENT, "\n")));
    };

    // What was sound in an earlier answer stands.
    let Some(draft) = held.filter(|draft| draft.unusable.is_none()) else { return Err(error) };
    let mut outcome = outcome(session, draft)?;
    if !matches!(error, Error::Invalid(_)) {
        let gap = session.context.gap(GapKind::Failed, format!("the answer could not be corrected: {error}"));
        outcome.gaps.push(Gap { hint: Failure::from(error).hint, ..gap });
    }
    Ok(outcome)
}

/// For an agent whose edits are done and whose closing answer is unusable: an empty answer, and a gap that says so.
pub fn only_edits(session: &Session, error: &Error) -> Option<Outcome> {
    session.overlay.as_ref().filter(|overlay| error.blames_the_answers() && !overlay.patch().files.is_empty())?;
    let shape = session.conversation.returns.as_ref()?;
    let value = shape.conform(Serde(&empty(shape)).into()).ok()?;
    let gap = session.context.gap(GapKind::Failed, format!("{error}; its edits are kept"));
    Some(Outcome { gaps: vec![gap], ..value.into() })
}

/// Null where any value would be a claim, as for one of several choices.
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
    session: &Session<'_>,
    form: &Arc<Form>,
    reply: String,
    mut grounds: Grounds,
) -> Result<(Result<Draft, Vec<String>>, Grounds), Error> {
    let form = form.clone();
    let author = session.conversation.author.clone();
    let must_cite = session.conversation.must_cite.clone();
    blocking(move || {
        let valid = extract::json(&reply, &form).map_err(|fault| vec![fault]).and_then(|json| validate(&form, &json));
        (valid.map(|valid| Draft::new(&form, valid, &mut grounds, &author, must_cite.as_deref())), grounds)
    })
    .await
}

fn outcome(session: &Session, draft: Draft) -> Result<Outcome, Error> {
    if let Some(fault) = draft.unusable {
        return Err(Error::Ungrounded(fault));
    }
    let shape = session.conversation.returns.as_ref().unwrap_or(&Type::Any);
    let value = shape.conform(Serde(&draft.json).into()).map_err(|mismatch| Error::Invalid(mismatch.to_string()))?;
    for dropped in &draft.dropped {
        let mut claim = *dropped.claim.clone();
        let why = format!("Its quote {}.", dropped.miss);
        if let Some(fields) = claim.as_object_mut() {
            fields.insert("by".into(), session.conversation.author.as_str().into());
        }
        session.context.tell(Detail::Discarded(Discard { claim, level: dropped.level, why }));
    }
    // A gap is printed and posted, so it does not repeat what the finding claimed.
    let gaps = draft.dropped.iter().filter(|dropped| dropped.level == Some(Level::Error)).map(|dropped| {
        let about = dropped.path.as_ref().map(|path| format!(" about {path}")).unwrap_or_default();
        let message = format!("an error-level finding{about} was dropped: its quote {}", dropped.miss);
        session.context.gap(GapKind::Ungrounded, message)
    });
    Ok(Outcome { gaps: gaps.collect(), ungrounded: draft.dropped.len(), ..value.into() })
}

fn listed(faults: &[String], most: usize, separator: &str) -> String {
    match faults.split_at_checked(most) {
        Some((shown, rest @ [_, ..])) => format!("{}{separator}and {} more", shown.join(separator), rest.len()),
        _ => faults.join(separator),
    }
}
