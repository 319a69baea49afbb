use std::io::{Read, Write};
use std::net::TcpListener;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::*;
use crate::support::{Model, Response, answer};

const ASK: &str = r#"agent a { prompt "Say hello." }"#;

/// With a model that sends `piece` again and again, and waits after each.
fn endless(piece: String, pause: Duration) -> Sandbox {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let _ = stream.read(&mut [0; 8192]).and_then(|_| stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n"));
            while stream.write_all(piece.as_bytes()).is_ok() {
                thread::sleep(pause);
            }
        }
    });
    Sandbox::new().model(&Model::saying("")).env("OPENAI_BASE_URL", url)
}

fn event(delta: Value) -> String {
    format!("data: {}\n\n", json!({"choices": [{"index": 0, "delta": delta}]}))
}

fn tool_call(arguments: &str) -> Value {
    json!({"tool_calls": [{"index": 0, "id": "1", "function": {"name": "read_file", "arguments": arguments}}]})
}

#[test]
fn an_answer_without_end_is_cut_off_in_whatever_field_it_comes() {
    let words = "word ".repeat(50_000);
    for piece in [event(json!({"content": words})), event(tool_call(&words)), event(json!({"refusal": words})), words] {
        let ran = capped(&endless(piece, Duration::ZERO), ASK);
        ran.exits(4).prints_error("limit of 16 MiB").prints_error("set MOOT_LIMIT_ANSWER_MIB above 16");
    }
}

#[test]
fn silence_and_a_trickle_end_at_their_limits() {
    let piece = event(json!({"content": "a"}));
    let silent = endless(piece.clone(), Duration::from_secs(600)).env("MOOT_LIMIT_ATTEMPTS", "1");
    capped(&silent.env("MOOT_LIMIT_IDLE_SECONDS", "1"), ASK)
        .exits(4)
        .prints_error("set MOOT_LIMIT_IDLE_SECONDS above 1");
    let trickle = endless(piece, Duration::from_millis(50)).env("MOOT_LIMIT_CALL_SECONDS", "1");
    capped(&trickle, ASK).exits(4).prints_error("at the limit of 1 s; set MOOT_LIMIT_CALL_SECONDS above 1");
}

#[test]
fn attempts_and_waits_end_at_their_limits() {
    let model = Model::start(|_| Response::new(503, "text/plain", "Down"));
    let sandbox = Sandbox::new().model(&model).env("MOOT_LIMIT_ATTEMPTS", "2");
    capped(&sandbox, ASK).exits(4).prints_error("set MOOT_LIMIT_ATTEMPTS above 2");
    assert_eq!(model.asked().len(), 2);
    let model = Model::start(|_| Response::new(429, "text/plain", "Later").header("Retry-After", "901"));
    capped(&Sandbox::new().model(&model), ASK).exits(4).prints_error("set MOOT_LIMIT_RETRY_AFTER_SECONDS above 900");
}

#[test]
fn json_may_nest_128_deep() {
    let model = Model::start(|_| answer("{\"a\":".repeat(100_000)));
    let sandbox = Sandbox::new().model(&model);
    let workflow = sandbox.workflow(r#"shape s { a string }; workflow w { agent a returns=s { prompt "Go." } }"#);
    RunResult::from(under_cap(&sandbox, &["run", &workflow]).output().unwrap())
        .exits(4)
        .prints_error("nesting limit of 128");
}
