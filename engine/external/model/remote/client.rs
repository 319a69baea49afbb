//! A provider behind an HTTP API, and what its refusals have taught.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};

use futures_util::future::BoxFuture;

use super::dialect::{self, Call, Dialect};
use super::exchange::{Exchange, Failure};
use super::quirks::{Detour, Quirks};
use super::refusal::{Denies, Refusal};
use super::{ollama, vertex};
use crate::external::config::{Api, ModelSettings};
use crate::external::model::facts::Facts;
use crate::external::model::prefix::LEAST_CACHED_BYTES;
use crate::external::model::services::Endpoint;
use crate::external::model::{ModelError, ModelErrorKind, Notice, Notify, Provider, Reply, Request, Usage};
use crate::external::net::Http;
use crate::util::locked::Locked;

/// About 4,096 tokens.
const LEAST_CACHED_BY_GEMINI: usize = 4 * LEAST_CACHED_BYTES;

pub struct Remote {
    endpoint: Endpoint,
    dialect: &'static dyn Dialect,
    http: Http,
    settings: ModelSettings,
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    quirks: HashMap<String, Quirks>,
    /// By model; under `None` what holds for all.
    denials: HashMap<Option<String>, ModelError>,
}

impl Provider for Remote {
    fn complete<'a>(
        &'a self,
        model: &'a str,
        request: &'a Request,
        usage: &'a mut Usage,
        notify: &'a Notify,
    ) -> BoxFuture<'a, Result<Reply, ModelError>> {
        Box::pin(async move {
            let name = self.name(model);
            loop {
                let mut call = self.prepare(model, request);
                let plain = call.quirks.no_replayed_reasoning.then(|| request.without_reasoning());
                call.request = plain.as_ref().unwrap_or(request);
                let dialect = self.responses(call.quirks).unwrap_or(self.dialect);
                call.quirks.no_breakpoints |= dialect.quirks(model).no_breakpoints;
                let exchange = Exchange { endpoint: &self.endpoint, dialect, name: &name, call: &call };
                match exchange.run(&self.http, usage, notify).await {
                    Ok(reply) => return Ok(reply),
                    Err(Failure::Other(error)) => return Err(error),
                    Err(Failure::Refused(refusal)) => self.learn(&call, &refusal, notify)?,
                }
                self.check(model, request)?;
            }
        })
    }

    fn check(&self, model: &str, request: &Request) -> Result<(), ModelError> {
        let mut memory = self.memory();
        if let Some(denial) = memory.denials.get(&None).or(memory.denials.get(&Some(model.into()))) {
            return Err(denial.clone());
        }
        let name = self.name(model);
        let quirks = self.quirks(&mut memory, model);
        if request.tools.is_empty() {
            Ok(())
        } else if quirks.no_tools {
            Err(ModelError::new(ModelErrorKind::NoTools, format!("{name} takes no tools")))
        } else if quirks.no_tools_with_schema && request.schema.is_some() {
            Err(ModelError::new(ModelErrorKind::ToolsWithSchema, format!("{name} takes no tools beside a schema")))
        } else {
            Ok(())
        }
    }

    fn discounts_from(&self, model: &str) -> Option<usize> {
        let has_discount = || self.facts(model).price.is_some_and(|price| price.rates.cached < price.rates.input);
        match self.endpoint.api {
            Api::Anthropic | Api::Responses | Api::Azure => Some(LEAST_CACHED_BYTES),
            Api::Bedrock => (!self.dialect.quirks(model).no_breakpoints).then_some(LEAST_CACHED_BYTES),
            Api::Vertex if vertex::is_claude(model) => Some(LEAST_CACHED_BYTES),
            Api::Vertex | Api::Gemini => Some(LEAST_CACHED_BY_GEMINI),
            // Anything may be behind this API, so only a price tells.
            Api::Chat => has_discount().then_some(LEAST_CACHED_BYTES),
            Api::Ollama => None,
        }
    }
}

impl Remote {
    pub fn new(endpoint: Endpoint, http: Http, settings: ModelSettings) -> Self {
        Self { dialect: dialect::of(endpoint.api), endpoint, http, settings, memory: Mutex::default() }
    }

    fn name(&self, model: &str) -> String {
        format!("{}/{model}", self.endpoint.name)
    }

    /// The dialect for a model that has turned out to need it.
    fn responses(&self, quirks: Quirks) -> Option<&'static dyn Dialect> {
        dialect::responses_beside(self.endpoint.api).filter(|_| quirks.detour == Detour::Responses)
    }

    fn facts(&self, model: &str) -> Facts {
        Facts::of(&self.settings, &self.endpoint.name, model)
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.locked()
    }

    fn quirks<'m>(&self, memory: &'m mut Memory, model: &str) -> &'m mut Quirks {
        memory.quirks.entry(model.into()).or_insert_with(|| {
            let usual = self.dialect.quirks(model);
            let together = self.facts(model).tools_with_schema.unwrap_or(!usual.no_tools_with_schema);
            Quirks { no_tools_with_schema: !together, ..usual }
        })
    }

    fn prepare<'a>(&self, model: &'a str, request: &'a Request) -> Call<'a> {
        let mut memory = self.memory();
        let mut facts = self.facts(model);
        let quirks = self.quirks(&mut memory, model);
        facts.window = facts.window.into_iter().chain(quirks.window).min();
        let answer_tokens = facts.answer_tokens(request).min(quirks.most_answer.unwrap_or(u64::MAX));
        if self.endpoint.api == Api::Ollama {
            let needed = facts.window.unwrap_or_else(|| ollama::context_for(request, answer_tokens));
            // It never shrinks, since each change loads the model again.
            quirks.context = quirks.context.max(needed);
        }
        Call { model, request, quirks: *quirks, answer_tokens }
    }

    /// `Ok` when the call is worth making again, in another form.
    fn learn(&self, call: &Call, refusal: &Refusal, notify: &Notify) -> Result<(), ModelError> {
        let name = self.name(call.model);
        let mut memory = self.memory();
        let quirks = self.quirks(&mut memory, call.model);
        let before = *quirks;
        let detour = dialect::responses_beside(self.endpoint.api).and_then(|_| quirks.learn_detour(call, refusal));
        if let Some(remedy) = detour.or_else(|| quirks.learn(call, refusal)) {
            if *quirks != before {
                drop(memory);
                notify(Notice::Note(format!("{}; {remedy}", refusal.describe(&name, &self.endpoint))));
            }
            return Ok(());
        }
        let error = refusal.to_error(&name, &self.endpoint);
        if let Some((denies, _)) = refusal.denial(&self.endpoint).filter(|_| !refusal.is_malformed()) {
            memory.denials.insert((denies == Denies::Model).then(|| call.model.into()), error.clone());
        }
        Err(error)
    }
}
