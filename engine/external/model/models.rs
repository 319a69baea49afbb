//! [`Models`], the entry point for every model call. It resolves tiers, tries fallbacks and reuses stored replies.

use std::sync::{Arc, Once};

use super::cache::{Cache, StoredReply};
use super::ledger::{Ledger, Limits};
use super::routes::Routes;
use super::tiers::Tiers;
use super::{ModelError, ModelErrorKind, ModelInfo, Notice, Notify, Reply, Request, turn};
use crate::external::config::Config;
use crate::language::model_name::TIERS;

/// The models of one run, and its limits.
pub struct Models {
    tiers: Tiers,
    routes: Routes,
    pub ledger: Ledger,
    pub cache: Arc<Cache>,
    tiers_announced: Once,
}

impl Models {
    /// Validates nothing, so a run that calls no model needs no model to be configured.
    pub fn new(config: &Config, limits: Limits, cache: Cache) -> Self {
        let cache = Arc::new(cache);
        Self {
            tiers: Tiers::new(config),
            routes: Routes::new(config),
            ledger: Ledger::new(limits, config.max_tokens, &cache),
            cache,
            tiers_announced: Once::new(),
        }
    }

    /// Runs one turn. `model` is a tier or `provider/name`, and `key` comes from [`Request::key`].
    pub async fn complete(
        &self,
        model: &str,
        request: &Request,
        key: &str,
        notify: &Notify,
    ) -> Result<Reply, ModelError> {
        if let Some(answer) = self.cache.own(&request.step, key) {
            return Ok(answer.reply);
        }
        if TIERS.contains(&model) {
            self.tiers_announced.call_once(|| self.tiers.note().map(Notice::Note).into_iter().for_each(&**notify));
        }
        let ask = |name, has_fallback| self.ask(name, request, key, notify, has_fallback);
        let (mut name, fallbacks) = self.tiers.resolve(model)?;
        for fallback in fallbacks {
            match ask(name, true).await {
                Err(error) if error.allows_fallback() => {
                    notify(Notice::Note(format!("{error}; falling back to {fallback}")))
                }
                reply => return reply,
            }
            name = fallback;
        }
        let unavailable = match ask(name, false).await {
            Err(error) if error.kind == ModelErrorKind::Unavailable => error,
            reply => return reply,
        };
        // If moot itself chose the model that the key cannot use, a smaller one answers.
        for substitute in self.tiers.substitutes(model) {
            let warning = format!(
                "the key has no access to {name}, or no quota for it, so {substitute} answered in its place. \
                 `--model` chooses another."
            );
            match ask(substitute, false).await {
                Err(error) if error.kind == ModelErrorKind::Unavailable => {}
                reply => return reply.inspect(|_| notify(Notice::Warning(warning))),
            }
        }
        Err(unavailable)
    }

    /// The name `host` or `host/NAME`, if `model` resolves to the host.
    pub fn host<'a>(&'a self, model: &'a str) -> Option<&'a str> {
        self.tiers.resolve(model).ok().map(|(first, _)| first).filter(|name| self.routes.is_host(name))
    }

    /// How many bytes of diff fit in one request to `model`. `None` asks for a size that fits every tier.
    pub fn part_bytes(&self, model: Option<&str>) -> Option<usize> {
        let wanted = model.map_or(TIERS.to_vec(), |model| vec![model]);
        let candidates = wanted.into_iter().flat_map(|model| self.candidates(model));
        candidates.filter_map(|candidate| self.routes.part_bytes(&candidate.model)).min()
    }

    /// The models that a tier or name resolves to, fallbacks last. Needs no key and sends no request.
    pub fn candidates(&self, model: &str) -> Vec<ModelInfo> {
        let (first, fallbacks) = self.tiers.resolve(model).unwrap_or((model, &[]));
        let names = [first].into_iter().chain(fallbacks.iter().map(String::as_str));
        names.map(|name| ModelInfo { model: name.into(), spec: self.routes.spec(name) }).collect()
    }

    /// Runs the turn on one particular model, unless another run has stored the reply.
    async fn ask(
        &self,
        name: &str,
        request: &Request,
        key: &str,
        notify: &Notify,
        has_fallback: bool,
    ) -> Result<Reply, ModelError> {
        let route = self.routes.route(name, notify).await?;
        let source = format!("{} {}", route.name, route.connection.address);
        let answer = match self.cache.shared::<StoredReply>(key, &source) {
            Ok(Some(answer)) => {
                answer.warnings.iter().for_each(|warning| notify(Notice::Warning(warning.clone())));
                notify(Notice::Cached { model: route.name.clone(), bill: answer.bill.clone() });
                answer
            }
            _ => turn::run(&route, request, &self.ledger, notify, has_fallback).await?,
        };
        self.cache.keep(&request.step, key, &source, &answer);
        Ok(answer.reply)
    }
}
