//! A scripted Chat Completions server.

use serde_json::{Value, json};

use super::{Request, Response, Server};

pub struct Model(Server);

/// One request to the model.
#[derive(Debug)]
pub struct ModelRequest {
    /// The path of the workflow step that sent the request.
    pub step: String,
    pub body: Value,
}

impl Model {
    pub fn start(script: impl Fn(&ModelRequest) -> Response + Send + Sync + 'static) -> Self {
        Self(Server::start(move |request| script(&request.into())))
    }

    /// Gives every request the same answer.
    pub fn saying(text: impl ToString) -> Self {
        let response = answer(text);
        Self::start(move |_| response.clone())
    }

    pub fn url(&self) -> String {
        format!("{}/v1", self.0.url())
    }

    pub fn close(&self) {
        self.0.close();
    }

    pub fn asked(&self) -> Vec<ModelRequest> {
        self.0.requests().iter().map(ModelRequest::from).collect()
    }

    /// The step of each request, sorted.
    pub fn steps(&self) -> Vec<String> {
        let mut steps: Vec<_> = self.asked().into_iter().map(|asked| asked.step).collect();
        steps.sort();
        steps
    }
}

impl From<&Request> for ModelRequest {
    fn from(request: &Request) -> Self {
        Self { step: request.header("x-moot-step").unwrap_or_default().into(), body: request.json() }
    }
}

impl ModelRequest {
    pub fn messages(&self) -> &[Value] {
        self.body["messages"].as_array().unwrap()
    }

    /// The text of all messages, joined.
    pub fn text(&self) -> String {
        self.messages().iter().filter_map(|message| message["content"].as_str()).collect::<Vec<_>>().join("\n")
    }
}

/// A finished answer that used 100 tokens of input and 10 of output.
pub fn answer(text: impl ToString) -> Response {
    Response::events([
        json!({"choices": [{"index": 0, "delta": {"role": "assistant", "content": text.to_string()}}]}).to_string(),
        json!({"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}).to_string(),
        json!({"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}).to_string(),
        "[DONE]".into(),
    ])
}
