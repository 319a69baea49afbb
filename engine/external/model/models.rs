//! [`Models`], the entry point for every model call. It resolves tiers, tries fallbacks and reuses stored replies.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, Once, OnceLock};

use super::ledger::{Ledger, Limits};
use super::routes::Routes;
use super::tiers::Tiers;
use super::turn::Turn;
use super::{
    Bill, ModelError, ModelErrorKind, ModelInfo, Notice, Notify, Reply, Request, StoredReply, TurnKey, TurnStore,
};
use crate::external::config::Config;
use crate::language::model_name::TIERS;
use crate::util::mutex::MutexExt;

/// The models of one run, and its limits.
pub struct Models {
    tiers: Tiers,
    routes: Routes,
    pub ledger: Ledger,
    pub store: Arc<dyn TurnStore>,
    /// The warnings about each model. A provider gives a warning once per run, but it is stored with every reply.
    warnings: Arc<Mutex<HashMap<String, BTreeSet<String>>>>,
    tiers_announced: Once,
}

impl Models {
    /// Validates nothing, so a run that calls no model needs no model to be configured.
    pub fn new(config: &Config, limits: Limits, store: Arc<dyn TurnStore>) -> Self {
        Self {
            tiers: Tiers::new(config),
            routes: Routes::new(config),
            ledger: Ledger::new(limits, config.max_tokens, &store),
            store,
            warnings: Arc::default(),
            tiers_announced: Once::new(),
        }
    }

    /// Runs one turn. `model` is a tier or `provider/name`.
    pub async fn complete(
        &self,
        model: &str,
        request: &Request,
        key: &TurnKey,
        notify: &Notify,
    ) -> Result<Reply, ModelError> {
        if let Some(answer) = self.store.own(key) {
            return Ok(answer.reply);
        }
        if let Some(note) = self.tiers.note().filter(|_| TIERS.contains(&model)) {
            self.tiers_announced.call_once(|| notify(Notice::Note(note)));
        }
        let (mut name, fallbacks) = self.tiers.resolve(model)?;
        let mut fallbacks = fallbacks.iter();
        loop {
            let fallback = fallbacks.next();
            match (self.ask(name, request, key, notify, fallback.is_some()).await, fallback) {
                (Err(error), Some(fallback)) if error.allows_fallback() => {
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

    /// Runs the turn on a smaller model, if moot itself chose the model that turned out to be `unavailable` to the key.
    async fn substitute(
        &self,
        tier: &str,
        unavailable: &str,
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
                        "the key has no access to {unavailable}, or no quota for it, so {name} answered in its place. \
                         `--model` chooses another."
                    )));
                    return Some(Ok(reply));
                }
            }
        }
        None
    }

    /// The name `host` or `host/NAME`, if `model` resolves to the host.
    pub fn host<'a>(&'a self, model: &'a str) -> Option<&'a str> {
        self.tiers.resolve(model).ok().map(|(first, _)| first).filter(|name| self.routes.is_host(name))
    }

    /// How many bytes of diff fit in one request to `model`. `None` asks for a size that fits every tier.
    pub fn part_bytes(&self, model: Option<&str>) -> Option<usize> {
        let wanted = model.map_or(TIERS.to_vec(), |model| vec![model]);
        let choices = wanted.into_iter().filter_map(|model| self.tiers.resolve(model).ok());
        let names = choices.flat_map(|(first, fallbacks)| fallbacks.iter().map(String::as_str).chain([first]));
        names.filter_map(|name| self.routes.part_bytes(name)).min()
    }

    /// The models that a tier or name resolves to, fallbacks last. Needs no key and sends no request.
    pub fn candidates(&self, model: &str) -> Vec<ModelInfo> {
        let info = |name: &str| ModelInfo { model: name.into(), spec: self.routes.spec(name) };
        match self.tiers.resolve(model) {
            Ok((first, rest)) => [first].into_iter().chain(rest.iter().map(String::as_str)).map(info).collect(),
            Err(_) => vec![ModelInfo { model: model.into(), spec: None }],
        }
    }

    /// Runs the turn on one particular model, unless another run has stored the reply.
    async fn ask(
        &self,
        name: &str,
        request: &Request,
        key: &TurnKey,
        notify: &Notify,
        has_fallback: bool,
    ) -> Result<Reply, ModelError> {
        let route = self.routes.route(name, notify).await?;
        let source = format!("{} {}", route.name, route.connection.address);
        let answer = match self.store.shared(key, &source) {
            Some(answer) => {
                answer.warnings.iter().for_each(|warning| notify(Notice::Warning(warning.clone())));
                notify(Notice::Cached { model: route.name.clone(), bill: answer.bill.clone() });
                answer
            }
            None => {
                let bill = Arc::new(OnceLock::new());
                let notify = self.recording(&route.name, bill.clone(), notify.clone());
                let reply = Turn::begin(&route, request, &self.ledger, &notify).await?.run(has_fallback).await?;
                let warnings = self.warnings.lock_unpoisoned();
                let warnings = warnings.get(&route.name).into_iter().flatten().cloned().collect();
                StoredReply { reply, warnings, bill: bill.get().cloned() }
            }
        };
        self.store.keep(key, &source, &answer);
        Ok(answer.reply)
    }

    /// Wraps `notify` so that it saves the model's warnings, and the bill of a turn that starts now.
    fn recording(&self, model: &str, bill: Arc<OnceLock<Bill>>, notify: Notify) -> Notify {
        let warnings = self.warnings.clone();
        let model = model.to_owned();
        let now = || jiff::Timestamp::now().as_millisecond();
        let started = now();
        Arc::new(move |notice| {
            match &notice {
                Notice::Warning(text) => {
                    _ = warnings.lock_unpoisoned().entry(model.clone()).or_default().insert(text.clone())
                }
                &Notice::Spent { usage, cost, .. } => _ = bill.set(Bill { usage, cost, during: started..now() }),
                _ => {}
            }
            notify(notice);
        })
    }
}
