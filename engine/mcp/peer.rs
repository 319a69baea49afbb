//! JSON-RPC with the client, a message to a line, in both eras of the protocol: one shakes hands first, and in the
//! other each request says who sends it.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};

use serde_json::{Value as Json, json};
use tokio::sync::oneshot;

use crate::locked::Locked;

/// Newest first.
pub const HANDSHAKE_VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
pub const STATELESS_VERSION: &str = "2026-07-28";

#[derive(Default)]
pub struct Peer {
    /// As it said in the handshake.
    shows_forms: AtomicBool,
    requests_sent: AtomicU64,
    awaited: Mutex<HashMap<u64, oneshot::Sender<Json>>>,
}

pub enum Message {
    Request(Request),
    /// The id of a request whose answer is no longer wanted.
    Cancelled(Json),
    /// Nothing is left to do about it.
    Handled,
}

pub struct Request {
    pub id: Json,
    pub method: String,
    pub params: Json,
    pub is_stateless: bool,
    /// Whether its sender can put a form to the user.
    pub shows_forms: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("this line is not JSON: {0}")]
    NotJson(serde_json::Error),
    #[error("expected one JSON-RPC message")]
    NoMessage,
    #[error("there is no method `{0}`")]
    UnknownMethod(String),
    #[error("{0}")]
    InvalidParams(String),
    #[error("this version of the protocol is not supported")]
    UnknownVersion(Json),
}

impl Peer {
    pub fn introduce(&self, capabilities: &Json) {
        self.shows_forms.store(shows_forms(capabilities), Ordering::Relaxed);
    }

    pub fn read(&self, line: &[u8]) -> Message {
        let line = line.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(line).trim_ascii();
        let message: Json = match serde_json::from_slice(line) {
            Ok(message) => message,
            Err(_) if line.is_empty() => return Message::Handled,
            Err(error) => return refuse(&Json::Null, &Fault::NotJson(error)),
        };
        let params = &message["params"];
        match (message["method"].as_str(), message.get("id")) {
            (Some(method), Some(id)) => self.request(id, method, params),
            (Some("notifications/cancelled"), None) => Message::Cancelled(params["requestId"].clone()),
            (Some(_), None) => Message::Handled,
            (None, Some(id)) => {
                let waiting = id.as_u64().and_then(|id| self.awaited().remove(&id));
                let _ = waiting.map(|waiting| waiting.send(message["result"].clone()));
                Message::Handled
            }
            (None, None) => refuse(&Json::Null, &Fault::NoMessage),
        }
    }

    fn request(&self, id: &Json, method: &str, params: &Json) -> Message {
        let about = |key: &str| &params["_meta"][format!("io.modelcontextprotocol/{key}")];
        let (is_stateless, shows_forms) = match about("protocolVersion") {
            Json::Null => (false, self.shows_forms.load(Ordering::Relaxed)),
            version if version == STATELESS_VERSION => (true, shows_forms(about("clientCapabilities"))),
            other => return refuse(id, &Fault::UnknownVersion(other.clone())),
        };
        let (id, method, params) = (id.clone(), method.into(), params.clone());
        Message::Request(Request { id, method, params, is_stateless, shows_forms })
    }

    pub fn reply(&self, request: &Request, outcome: Result<Json, Fault>) {
        match outcome {
            Err(fault) => _ = refuse(&request.id, &fault),
            Ok(mut result) => {
                if request.is_stateless {
                    result["resultType"] = result.get("resultType").cloned().unwrap_or("complete".into());
                    result["_meta"] = json!({ "io.modelcontextprotocol/serverInfo": identity() });
                }
                send(json!({ "id": request.id, "result": result }));
            }
        }
    }

    pub fn notify(&self, method: &str, params: Json) {
        send(json!({ "method": method, "params": params }));
    }

    /// Sends a request's `method` and `params`. The result is `null` if the client answers with an error.
    pub async fn ask(&self, mut request: Json) -> Json {
        let (id, (sender, result)) = (self.requests_sent.fetch_add(1, Ordering::Relaxed), oneshot::channel());
        self.awaited().insert(id, sender);
        request["id"] = id.into();
        send(request);
        result.await.unwrap_or_default()
    }

    fn awaited(&self) -> MutexGuard<'_, HashMap<u64, oneshot::Sender<Json>>> {
        self.awaited.locked()
    }
}

pub fn identity() -> Json {
    json!({ "name": "moot", "version": env!("CARGO_PKG_VERSION") })
}

/// An `elicitation` that names no mode means forms.
fn shows_forms(capabilities: &Json) -> bool {
    capabilities["elicitation"]
        .as_object()
        .is_some_and(|modes| modes.contains_key("form") || !modes.contains_key("url"))
}

fn refuse(id: &Json, fault: &Fault) -> Message {
    let (code, data) = match fault {
        Fault::NotJson(_) => (-32700, None),
        Fault::NoMessage => (-32600, None),
        Fault::UnknownMethod(_) => (-32601, None),
        Fault::InvalidParams(_) => (-32602, None),
        Fault::UnknownVersion(asked) => (-32022, Some(json!({ "supported": [STATELESS_VERSION], "requested": asked }))),
    };
    let mut error = json!({ "code": code, "message": fault.to_string() });
    data.into_iter().for_each(|data| error["data"] = data);
    send(json!({ "id": id, "error": error }));
    Message::Handled
}

/// A client that has gone also closes stdin, which ends the server.
fn send(mut message: Json) {
    message["jsonrpc"] = "2.0".into();
    let _ = writeln!(io::stdout().lock(), "{message}");
}
