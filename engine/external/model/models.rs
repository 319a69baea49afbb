//! The one door to every model.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, Once, OnceLock};

use super::ledger::{Ledger, Limits};
use super::routes::Routes;
use super::tiers::Tiers;
use super::tokens::TokenLimit;
use super::turn::Turn;
use super::{Bill, Memory, ModelError, ModelErrorKind, Notice, Notify, Quote, Remembered, Reply, Request, TurnKey};
use crate::external::config::Config;
use crate::language::model_name::TIERS;
use crate::util::locked::Locked;

/// The models of one run, and its limits.
pub struct Models {
    tiers: Tiers,
    routes: Routes,
    ledger: Ledger,
    pub memory: Arc<dyn Memory>,
    /// By model. Each is given once a run, yet belongs with all of that model's answers.
    warnings: Arc<Mutex<HashMap<String, BTreeSet<String>>>>,
    introduced: Once,
}

impl Models {
    /// Checks nothing, so that a run which asks no model needs none.
    pub fn new(config: &Config, limits: Limits, memory: Arc<dyn Memory>) -> Self {
        Self {
            tiers: Tiers::new(config),
            routes: Routes::new(config),
            ledger: Ledger::new(limits, config.max_tokens, &memory),
            memory,
            warnings: Arc::default(),
            introduced: Once::new(),
        }
    }

    /// One turn. `model` is a tier or `provider/name`.
    pub async fn complete(
        &self,
        model: &str,
        request: &Request,
        key: &TurnKey,
        notify: &Notify,
    ) -> Result<Reply, ModelError> {
        if let Some(answer) = self.memory.own(key) {
            return Ok(answer.reply);
        }
        if let Some(note) = self.tiers.note.as_ref().filter(|_| TIERS.contains(&model)) {
            self.introduced.call_once(|| notify(Notice::Note(note.clone())));
        }
        let (mut name, mut fallbacks) = self.tiers.resolve(model).map(|(first, rest)| (first, rest.iter()))?;
        loop {
            let fallback = fallbacks.next();
            match (self.ask(name, request, key, notify, fallback.is_some()).await, fallback) {
                (Err(error), Some(fallback)) if error.is_worth_a_fallback() => {
                    notify(Notice::Note(format!("{error}; falling back to {fallback}")));
                    name = fallback;
                }
                (Err(error), None) if error.kind == ModelErrorKind::Unavailable => {
                    return self.substitute(model, name, request, key, notify).await.unwrap_or(Err(error));
                }
                (reply, _) => return reply,
            }
        }
    }

    /// Takes the turn with a smaller model, where it was moot that chose the one which the key lacks.
    async fn substitute(
        &self,
        tier: &str,
        lacking: &str,
        request: &Request,
        key: &TurnKey,
        notify: &Notify,
    ) -> Option<Result<Reply, ModelError>> {
        for name in self.tiers.substitutes(tier) {
            match self.ask(name, request, key, notify, false).await {
                Err(error) if error.kind == ModelErrorKind::Unavailable => {}
                Err(error) => return Some(Err(error)),
                Ok(reply) => {
                    notify(Notice::Warning(format!(
                        "the key has no access to {lacking}, or no quota for it, so {name} answered in its place. \
                         `--model` chooses another."
                    )));
                    return Some(Ok(reply));
                }
            }
        }
        None
    }

    /// `host` or `host/NAME`, if that is the model for a tier or a name.
    pub fn host<'a>(&'a self, model: &'a str) -> Option<&'a str> {
        self.tiers.resolve(model).ok().map(|(first, _)| first).filter(|name| self.routes.is_host(name))
    }

    /// Whether `--max-calls` leaves room for so many turns of the host.
    pub fn check_calls(&self, calls: usize) -> Result<(), ModelError> {
        self.ledger.check_calls(calls)
    }

    /// For turns that the host has taken.
    pub fn count_calls(&self, calls: usize) -> Result<(), ModelError> {
        self.ledger.count_calls(calls)
    }

    /// Where the run stops, unless its user lets it go on.
    pub fn most_dollars(&self) -> f64 {
        self.ledger.most_dollars()
    }

    pub fn token_limit(&self) -> &TokenLimit {
        &self.ledger.tokens
    }

    /// How many bytes of diff fit in one request, with room for the prompt and the answer. For `None`, in every tier.
    pub fn part_bytes(&self, model: Option<&str>) -> Option<usize> {
        let wanted = model.map_or(TIERS.to_vec(), |model| vec![model]);
        let choices = wanted.into_iter().filter_map(|model| self.tiers.resolve(model).ok());
        let names = choices.flat_map(|(first, fallbacks)| fallbacks.iter().map(String::as_str).chain([first]));
        names.filter_map(|name| self.routes.part_bytes(name)).min()
    }

    /// What is known of the model for a tier or a name, and of its fallbacks. It asks nobody, and needs no key.
    pub fn quotes(&self, model: &str) -> Vec<Quote> {
        let quote = |name: &str| Quote { model: name.into(), facts: self.routes.facts(name) };
        match self.tiers.resolve(model) {
            Ok((first, rest)) => [first].into_iter().chain(rest.iter().map(String::as_str)).map(quote).collect(),
            Err(_) => vec![Quote { model: model.into(), facts: None }],
        }
    }

    /// Every turn passes here once its model is settled, and before anything is counted.
    async fn ask(
        &self,
        name: &str,
        request: &Request,
        key: &TurnKey,
        notify: &Notify,
        has_fallback: bool,
    ) -> Result<Reply, ModelError> {
        let route = self.routes.route(name, notify).await?;
        let source = format!("{} {}", route.name, route.line.address);
        let answer = match self.memory.shared(key, &source) {
            Some(answer) => {
                answer.warnings.iter().for_each(|warning| notify(Notice::Warning(warning.clone())));
                notify(Notice::Cached { model: route.name.clone(), bill: answer.bill.clone() });
                answer
            }
            None => {
                let bill = Arc::default();
                let notify = noting_bill(&bill, self.noting_warnings(&route.name, notify));
                let reply = Turn::begin(&route, request, &self.ledger, &notify).await?.run(has_fallback).await?;
                let warnings = self.warnings.locked();
                let warnings = warnings.get(&route.name).into_iter().flatten().cloned().collect();
                Remembered { reply, warnings, bill: bill.get().cloned() }
            }
        };
        self.memory.keep(key, &source, &answer);
        Ok(answer.reply)
    }

    fn noting_warnings(&self, model: &str, notify: &Notify) -> Notify {
        let warnings = self.warnings.clone();
        let model = model.to_owned();
        let notify = notify.clone();
        Arc::new(move |notice| {
            if let Notice::Warning(warning) = &notice {
                let mut warnings = warnings.locked();
                warnings.entry(model.clone()).or_default().insert(warning.clone());
            }
            notify(notice);
        })
    }
}

/// For one turn, which starts now.
fn noting_bill(bill: &Arc<OnceLock<Bill>>, notify: Notify) -> Notify {
    let bill = bill.clone();
    let started = jiff::Timestamp::now().as_millisecond();
    Arc::new(move |notice| {
        if let Notice::Spent { usage, cost, .. } = notice {
            let _ = bill.set(Bill { usage, cost, during: started..jiff::Timestamp::now().as_millisecond() });
        }
        notify(notice);
    })
}
