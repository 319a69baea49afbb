//! The provider for HTTP APIs. When a server rejects a request, it adapts the request and tries again.

use std::collections::HashMap;
use std::sync::Mutex;

use futures_util::future::BoxFuture;

use super::api_error::ApiError;
use super::dialect::{Call, Dialect};
use super::exchange::{Exchange, Failure};
use super::workarounds::{ApiFallback, Workarounds};
use super::{anthropic, bedrock, chat, gemini, ollama, responses, vertex};
use crate::external::config::{Api, ModelSettings};
use crate::external::model::endpoint::Endpoint;
use crate::external::model::spec::ModelSpec;
use crate::external::model::warming::MIN_CACHED_BYTES;
use crate::external::model::{ModelError, ModelErrorKind, Notice, Notify, Provider, ProviderCall, Reply, Request};
use crate::external::net::Http;
use crate::util::mutex::MutexExt;

/// About 4,096 tokens.
const MIN_GEMINI_CACHED_BYTES: usize = 4 * MIN_CACHED_BYTES;

pub struct Remote {
    endpoint: Endpoint,
    http: Http,
    settings: ModelSettings,
    learned: Mutex<Learned>,
}

/// What the server's errors have shown so far in this run.
#[derive(Default)]
struct Learned {
    workarounds: HashMap<String, Workarounds>,
    /// Permanent errors, keyed by model. The key `None` applies to every model.
    denials: HashMap<Option<String>, ModelError>,
}

impl Provider for Remote {
    fn complete<'a>(&'a self, call: ProviderCall<'a>) -> BoxFuture<'a, Result<Reply, ModelError>> {
        let ProviderCall { model, request, usage, notify } = call;
        Box::pin(async move {
            let name = self.name(model);
            loop {
                let mut call = self.prepare(model, request);
                let plain = call.workarounds.no_replayed_reasoning.then(|| request.without_reasoning());
                call.request = plain.as_ref().unwrap_or(request);
                let needs_responses = call.workarounds.api_fallback == ApiFallback::Responses;
                let dialect = dialect_for(if needs_responses { Api::Responses } else { self.endpoint.api });
                call.workarounds.no_breakpoints |= dialect.workarounds(model).no_breakpoints;
                let exchange = Exchange { endpoint: &self.endpoint, dialect, name: &name, call: &call };
                match exchange.run(&self.http, usage, notify).await {
                    Ok(reply) => return Ok(reply),
                    Err(Failure::Other(error)) => return Err(error),
                    Err(Failure::Api(rejection)) => self.learn(&call, &rejection.ignoring_name(model), notify)?,
                }
                self.check(model, request)?;
            }
        })
    }

    fn check(&self, model: &str, request: &Request) -> Result<(), ModelError> {
        let mut learned = self.learned.lock_unpoisoned();
        if let Some(denial) = learned.denials.get(&None).or(learned.denials.get(&Some(model.into()))) {
            return Err(denial.clone());
        }
        let workarounds = *self.workarounds(&mut learned, model);
        let has_tools = !request.tools.is_empty();
        let refuse = |kind, what: &str| Err(ModelError::new(kind, format!("{} takes no {what}", self.name(model))));
        if has_tools && workarounds.no_tools {
            refuse(ModelErrorKind::NoTools, "tools")
        } else if has_tools && workarounds.no_tools_with_schema && request.schema.is_some() {
            refuse(ModelErrorKind::ToolsWithSchema, "tools beside a schema")
        } else {
            Ok(())
        }
    }

    fn min_cached_bytes(&self, model: &str) -> Option<usize> {
        let has_discount = || self.spec(model).price.is_some_and(|price| price.rates.cached < price.rates.input);
        match self.endpoint.api {
            Api::Anthropic | Api::Responses | Api::Azure => Some(MIN_CACHED_BYTES),
            Api::Bedrock => (!bedrock::Bedrock.workarounds(model).no_breakpoints).then_some(MIN_CACHED_BYTES),
            Api::Vertex if vertex::is_claude(model) => Some(MIN_CACHED_BYTES),
            Api::Vertex | Api::Gemini => Some(MIN_GEMINI_CACHED_BYTES),
            // Any server may be behind this API, so only the price shows whether it caches.
            Api::Chat => has_discount().then_some(MIN_CACHED_BYTES),
            Api::Ollama => None,
        }
    }
}

impl Remote {
    pub fn new(endpoint: Endpoint, http: Http, settings: ModelSettings) -> Self {
        Self { endpoint, http, settings, learned: Mutex::default() }
    }

    fn name(&self, model: &str) -> String {
        format!("{}/{model}", self.endpoint.name)
    }

    fn spec(&self, model: &str) -> ModelSpec {
        ModelSpec::of(&self.settings, &self.endpoint.name, model)
    }

    fn workarounds<'m>(&self, learned: &'m mut Learned, model: &str) -> &'m mut Workarounds {
        learned.workarounds.entry(model.into()).or_insert_with(|| {
            let usual = dialect_for(self.endpoint.api).workarounds(model);
            let together = self.spec(model).tools_with_schema.unwrap_or(!usual.no_tools_with_schema);
            Workarounds { no_tools_with_schema: !together, ..usual }
        })
    }

    fn prepare<'a>(&self, model: &'a str, request: &'a Request) -> Call<'a> {
        let mut learned = self.learned.lock_unpoisoned();
        let mut spec = self.spec(model);
        let workarounds = self.workarounds(&mut learned, model);
        spec.window = spec.window.into_iter().chain(workarounds.window).min();
        let answer_tokens = spec.answer_tokens(request).min(workarounds.max_answer.unwrap_or(u64::MAX));
        if self.endpoint.api == Api::Ollama {
            let needed = spec.window.unwrap_or_else(|| ollama::context_for(request, answer_tokens));
            // The context never shrinks, because every change makes Ollama reload the model.
            workarounds.context = workarounds.context.max(needed);
        }
        Call { model, request, workarounds: *workarounds, answer_tokens }
    }

    /// Adapts to a server's error. Returns `Ok` if the call should be repeated in its adapted form.
    fn learn(&self, call: &Call, rejection: &ApiError, notify: &Notify) -> Result<(), ModelError> {
        let name = self.name(call.model);
        let mut learned = self.learned.lock_unpoisoned();
        let workarounds = self.workarounds(&mut learned, call.model);
        let before = *workarounds;
        let uses_chat = matches!(self.endpoint.api, Api::Chat | Api::Azure);
        let api_fallback = if uses_chat { workarounds.learn_api_fallback(call, rejection) } else { None };
        if let Some(remedy) = api_fallback.or_else(|| workarounds.learn(call, rejection)) {
            if *workarounds != before {
                drop(learned);
                notify(Notice::Note(format!("{}; {remedy}", rejection.describe(&name, &self.endpoint))));
            }
            return Ok(());
        }
        let error = rejection.to_error(&name, &self.endpoint);
        match error.kind {
            ModelErrorKind::Denied => learned.denials.insert(None, error.clone()),
            ModelErrorKind::Unavailable => learned.denials.insert(Some(call.model.into()), error.clone()),
            _ => None,
        };
        Err(error)
    }
}

pub fn dialect_for(api: Api) -> &'static dyn Dialect {
    match api {
        Api::Chat => &chat::Chat { azure: false },
        Api::Azure => &chat::Chat { azure: true },
        Api::Responses => &responses::Responses,
        Api::Anthropic => &anthropic::Anthropic,
        Api::Gemini => &gemini::Gemini,
        Api::Ollama => &ollama::Ollama,
        Api::Bedrock => &bedrock::Bedrock,
        Api::Vertex => &vertex::Vertex,
    }
}
