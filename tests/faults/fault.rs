//! The ways in which one response of a model or a forge can be broken.

use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use super::model::Reply;
use crate::support::Response;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// Silence, before the response or in the middle of it.
    Stall,
    /// The connection closes, before the response or in the middle of it.
    Cut,
    RateLimit,
    /// A rate limit that lasts a day.
    Quota,
    ServerError,
    /// A proxy's page, with status 200 or 502.
    Html,
    /// Status 200 and no body.
    Empty,
    /// Well-formed, but not what was asked for.
    Invalid,
    /// Only the start of the body, with a length that matches.
    Truncated,
    /// A body that never ends.
    Oversized,
}

use Fault::*;

impl Fault {
    pub const QUICK: [Self; 8] = [Cut, RateLimit, Quota, ServerError, Html, Empty, Invalid, Truncated];
    pub const SLOW: [Self; 2] = [Stall, Oversized];

    /// Whether a forge that answers with this fault can have done the write anyway.
    pub fn may_hide_a_write(self) -> bool {
        !matches!(self, RateLimit | Quota)
    }

    /// What is sent in place of `intact`, whose first `answer_length` bytes carry the answer.
    pub fn break_response(
        self,
        mut intact: Response,
        answer_length: usize,
        stall: Duration,
        rng: &mut Rng,
    ) -> Response {
        let error = |status| Response::json(status, json!({"message": "Not now", "error": {"message": "Not now"}}));
        let part = rng.usize(..answer_length.max(1));
        let sent = (answer_length > 0 && rng.bool()).then_some(part);
        match self {
            Stall => intact.stall_after(sent, stall),
            Cut => intact.stall_after(sent, Duration::ZERO),
            RateLimit => error(429).header("Retry-After", "0"),
            Quota => error(429).header("Retry-After", "86400"),
            ServerError => error([500, 502, 503, 504][rng.usize(..4)]),
            Html => Response::new([200, 502][rng.usize(..2)], "text/html", "<!DOCTYPE html><h1>Please sign in</h1>"),
            Empty => Response::new(200, "application/json", ""),
            Invalid => Response::json(200, json!({"unexpected": true})),
            Truncated => {
                intact.body.truncate(part);
                intact
            }
            Oversized => Response::new(200, "application/json", "{\"filler\": \"").endless(),
        }
    }

    /// Like `break_response`, but a model can also fail inside a well-formed stream.
    pub fn break_reply(self, reply: &Reply, stall: Duration, rng: &mut Rng) -> Response {
        let json = match reply {
            Reply::Answer(answer, _) => answer.to_string(),
            Reply::ToolCalls(_) => r#"{"summary": "I will"}"#.into(),
        };
        let says = |text: &str, end| stream(json!({"content": text}), end);
        let start = &json[..rng.usize(1..json.len())];
        match (self, rng.u8(..4)) {
            (Invalid, 0) => says("Looks good to me!", "stop"),
            (Invalid, 1) => says(["{}", "null", r#"{"error": "overloaded"}"#][rng.usize(..3)], "stop"),
            (Invalid, 2) => says(&json, "content_filter"),
            (Truncated, 0) => says(start, "stop"),
            (Truncated, 1) => says(start, "length"),
            (Empty, 0 | 1) => says("", "stop"),
            (ServerError, 0) => Response::events([chunk(json!({"content": start})), json!({"error": {"code": 500}})]),
            _ => {
                let intact = intact_response(reply);
                let answer_length = String::from_utf8_lossy(&intact.body).find("finish_reason").unwrap();
                self.break_response(intact, answer_length, stall, rng)
            }
        }
    }
}

pub fn intact_response(reply: &Reply) -> Response {
    match reply {
        Reply::Answer(answer, _) => stream(json!({"content": answer.to_string()}), "stop"),
        Reply::ToolCalls(calls) => {
            let calls = calls.iter().enumerate().map(|(index, (name, arguments))| {
                let function = json!({"name": name, "arguments": arguments.to_string()});
                json!({"index": index, "id": format!("call-{index}"), "type": "function", "function": function})
            });
            stream(json!({"tool_calls": Value::from_iter(calls)}), "tool_calls")
        }
    }
}

fn chunk(delta: Value) -> Value {
    json!({"choices": [{"index": 0, "delta": delta}]})
}

fn stream(delta: Value, end: &str) -> Response {
    let end = json!({"choices": [{"index": 0, "delta": {}, "finish_reason": end}]});
    Response::events([chunk(delta).to_string(), end.to_string(), "[DONE]".into()])
}
