//! Merges a corrected answer with the previous answer. A model that is asked to fix one finding often returns only that
//! finding, or none, so a correction can add to what was grounded but never removes from it.

use std::collections::HashMap;
use std::hash::Hash;

use serde_json::{Value as Json, json};

use super::draft::{Draft, Dropped};
use super::form::AnswerForm;
use crate::language::expr::RecordKind;
use crate::review::Level;

pub fn merge(earlier: Draft, mut later: Draft, form: &AnswerForm) -> Draft {
    let fits = restore(form, &earlier.json, &mut later.json);
    if earlier.unusable.is_none() && (later.unusable.is_some() || !fits) {
        return earlier;
    }
    let before = citations(form, &earlier.json);
    let after = citations(form, &later.json);
    let fresh = after.iter().zip(counterparts(&after, &before)).filter(|(_, is_known)| !is_known);
    let mut successors: Vec<_> = fresh.map(|(citation, _)| Successor::of(citation)).collect();
    let grounded = successors.len();
    successors.extend(
        later.dropped.iter().map(|dropped| Successor { level: dropped.level, message: dropped.message.clone() }),
    );

    for (dropped, successor) in match_successors(earlier.dropped, &successors) {
        match successor.map(|successor| successor.checked_sub(grounded)) {
            None => later.dropped.push(dropped),
            // A finding that is dropped again counts once, at the worse of its two levels.
            Some(Some(again)) => later.dropped[again].level = later.dropped[again].level.min(dropped.level),
            Some(None) => {}
        }
    }
    later
}

/// A new item in the later answer, which may be the corrected version of a dropped finding.
struct Successor {
    level: Option<Level>,
    message: Option<String>,
}

impl Successor {
    fn of(citation: &Json) -> Self {
        let message = citation["message"].as_str().map(String::from);
        Self { level: citation["level"].as_str().and_then(Level::named), message }
    }
}

/// Pairs each dropped finding with its successor: one with the same message, or else one with the same level.
fn match_successors(dropped: Vec<Dropped>, successors: &[Successor]) -> Vec<(Dropped, Option<usize>)> {
    let mut pairs = Pairs::new(dropped.len(), successors.len());
    pairs.by(|index| dropped[index].message.as_ref(), |index| successors[index].message.as_ref());
    pairs.by(|index| Some(dropped[index].level), |index| Some(successors[index].level));
    dropped.into_iter().zip(pairs.partners).collect()
}

/// For each of `these`, whether one of `those` is the same citation. Each of `those` counts once.
fn counterparts(these: &[&Json], those: &[&Json]) -> Vec<bool> {
    let place = |citation: &Json| json!(["path", "line", "side", "quote"].map(|name| &citation[name])).to_string();
    let whole = |citation: &Json| (place(citation), citation["message"].to_string());
    let mut pairs = Pairs::new(these.len(), those.len());
    pairs.by(|index| Some(whole(these[index])), |index| Some(whole(those[index])));
    pairs.by(|index| Some(place(these[index])), |index| Some(place(those[index])));
    pairs.partners.iter().map(Option::is_some).collect()
}

/// Matches the items of two lists in pairs, trying one key after another.
struct Pairs {
    partners: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl Pairs {
    fn new(left: usize, right: usize) -> Self {
        Self { partners: vec![None; left], is_taken: vec![false; right] }
    }

    fn by<K: Eq + Hash>(&mut self, left: impl Fn(usize) -> Option<K>, right: impl Fn(usize) -> Option<K>) {
        let mut free: HashMap<K, Vec<usize>> = HashMap::new();
        for index in (0..self.is_taken.len()).rev().filter(|&index| !self.is_taken[index]) {
            if let Some(key) = right(index) {
                free.entry(key).or_default().push(index);
            }
        }
        for (index, partner) in self.partners.iter_mut().enumerate().filter(|(_, partner)| partner.is_none()) {
            *partner = left(index).and_then(|key| free.get_mut(&key)?.pop());
            if let Some(taken) = *partner {
                self.is_taken[taken] = true;
            }
        }
    }
}

/// Puts back the citations that `later` left out. Returns false if a list then has too many items.
fn restore(form: &AnswerForm, earlier: &Json, later: &mut Json) -> bool {
    match (form, earlier, later) {
        (_, Json::Null, _) => true,
        (AnswerForm::Optional(inner), _, later @ Json::Null) => {
            if citations(inner, earlier).iter().any(|citation| citation.get("id").is_some()) {
                earlier.clone_into(later);
            }
            true
        }
        (AnswerForm::Optional(inner), _, later) => restore(inner, earlier, later),
        (AnswerForm::List { item, max }, Json::Array(earlier), Json::Array(later)) => {
            let cited: Vec<_> = earlier.iter().map(|earlier| citations(item, earlier)).collect();
            let now: Vec<_> = later.iter().flat_map(|later| citations(item, later)).collect();
            let mut is_kept = counterparts(&cited.concat(), &now).into_iter();
            for (earlier, cited) in earlier.iter().zip(&cited) {
                if is_kept.by_ref().take(cited.len()).filter(|is_kept| !is_kept).count() > 0 {
                    later.push(earlier.clone());
                }
            }
            max.is_none_or(|max| later.len() <= max)
        }
        (_, _, later) => {
            form.asked_fields().iter().all(|asked| restore(&asked.form, &earlier[&asked.name], &mut later[&asked.name]))
        }
    }
}

/// The outermost citations and findings in a value.
fn citations<'a>(form: &AnswerForm, json: &'a Json) -> Vec<&'a Json> {
    match (form, json) {
        (_, Json::Null) => Vec::new(),
        (AnswerForm::Optional(inner), _) => citations(inner, json),
        (AnswerForm::List { item, .. }, Json::Array(items)) => {
            items.iter().flat_map(|json| citations(item, json)).collect()
        }
        _ if form.kind() != RecordKind::Plain => vec![json],
        _ => form.asked_fields().iter().flat_map(|asked| citations(&asked.form, &json[&asked.name])).collect(),
    }
}
