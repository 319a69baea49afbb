//! What no SDK would send, and what needs none.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::{Mutex, mpsc};

use serde_json::{Value, json};

use super::project;
use crate::support::{Model, Sandbox, answer, wait_until};

struct Client {
    server: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Client {
    fn of(sandbox: &Sandbox, served: &str) -> Self {
        let mut command = sandbox.command(&["mcp", served]);
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut client = Self { lines: BufReader::new(server.stdout.take().unwrap()).lines(), server };
        let me = json!({ "name": "test", "version": "1" });
        let hello = json!({ "protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": me });
        assert_eq!(client.exchange(request("initialize", hello))["result"]["protocolVersion"], "2024-11-05");
        client
    }

    fn send(&mut self, line: impl ToString) {
        write!(self.server.stdin.as_mut().unwrap(), "{}\r\n", line.to_string()).unwrap();
    }

    fn exchange(&mut self, line: impl ToString) -> Value {
        self.send(line);
        serde_json::from_str(&self.lines.next().unwrap().unwrap()).unwrap()
    }

    fn call(&mut self, name: &str, arguments: Value) -> (String, bool) {
        let result = &self.exchange(call(json!({ "name": name, "arguments": arguments })))["result"];
        (result["content"][0]["text"].as_str().unwrap().into(), result["isError"] == true)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        assert!(self.server.wait().unwrap().success() || std::thread::panicking());
    }
}

fn request(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 7, "method": method, "params": params })
}

fn call(params: Value) -> Value {
    request("tools/call", params)
}

#[test]
fn an_argument_never_becomes_an_option() {
    let sandbox = project();
    let mut client = Client::of(&sandbox, "greet");
    let said = client.call("greet", json!({ "who": "--yes=post", "also": ["--model=other/x"] }));
    assert_eq!(said, ("hello --yes=post|--model=other/x x1".into(), false));
    assert_eq!(client.call("greet", json!({ "who": "sulk" })).0, "hello sulk x1");
    // Another command's flag has the name of an option of `moot run`.
    let (text, is_error) = client.call("greet", json!({ "yes": "post" }));
    assert!(is_error && text.starts_with("`hello` takes no `yes`"), "{text}");
}

#[test]
fn a_call_that_goes_wrong_says_why() {
    let sandbox = project();
    let mut client = Client::of(&sandbox, "greet");
    for (arguments, why) in [
        (json!({ "times": 9 }), "the most is 3"),
        (json!({ "loud": "very" }), "`loud` is true or false"),
        (json!({ "woh": "you" }), "did you mean `who`?"),
        (json!({ "subcommand": "wave" }), "is one of `hello`"),
        (json!({ "subcommand": "sulk" }), "this is no review: Not today."),
    ] {
        let (text, is_error) = client.call("greet", arguments);
        assert!(is_error && text.contains(why), "{text}");
    }
    sandbox.moot(&["mcp", "gret"]).exits(2).prints_error("did you mean `greet`?");
}

#[test]
fn a_bad_message_is_refused_and_the_server_goes_on() {
    let sandbox = project();
    let mut client = Client::of(&sandbox, "greet");
    let future = json!({ "name": "greet", "_meta": { "io.modelcontextprotocol/protocolVersion": "2099-01-01" } });
    for (line, code) in [
        // A line that is no JSON has no id to answer to.
        ("{\n[1]".into(), -32600),
        (request("tools/juggle", json!({})).to_string(), -32601),
        (call(json!({ "name": "gret" })).to_string(), -32602),
        (call(json!({ "name": 5 })).to_string(), -32602),
        (call(future).to_string(), -32022),
    ] {
        assert_eq!(client.exchange(&line)["error"]["code"], code, "{line}");
    }
    assert_eq!(client.exchange(format!("\n\u{feff}{}", request("ping", json!({}))))["result"], json!({}));
}

#[test]
fn an_answer_counts_only_for_the_question_that_was_shown() {
    let sandbox = Sandbox::new();
    let workflow =
        r#"workflow two { each turns in="{{ [1, 2] }}" { confirm go ask="Do {{ item }}?" }; print "Both." }"#;
    let mut client = Client::of(&sandbox, &sandbox.workflow(workflow));
    let mut params = json!({ "name": "two", "_meta": {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": { "elicitation": {} },
    }});
    params["requestState"] = client.exchange(call(params.clone()))["result"]["requestState"].clone();
    sandbox.moot(&["resume", "last", "--approve", "go"]).exits(3);

    params["inputResponses"] = json!({ "confirm": { "action": "accept", "content": { "answer": "Yes" } } });
    assert_eq!(client.exchange(call(params))["result"]["inputRequests"]["confirm"]["params"]["message"], "Do 2?");
}

#[test]
fn cancelling_a_call_ends_its_run() {
    let ((asked, is_asked), (_hold, held)) = (mpsc::channel(), mpsc::channel::<()>());
    let held = Mutex::new(held);
    let model = Model::start(move |_| {
        let _ = (asked.send(()), held.lock().unwrap().recv());
        answer("Too late.")
    });
    let sandbox = Sandbox::new().model(&model);
    let mut client = Client::of(&sandbox, &sandbox.workflow(r#"workflow slow { agent one { prompt "Wait." } }"#));
    client.send(call(json!({ "name": "slow" })));
    is_asked.recv().unwrap();
    client.send(json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 7 } }));

    let status = || sandbox.moot(&["runs", "--format", "json"]).json()[0]["status"].clone();
    wait_until(|| status() != "running");
    assert_eq!(status(), "interrupted");
    assert_eq!(client.exchange(json!({ "jsonrpc": "2.0", "id": 8, "method": "ping" }))["id"], 8);
}
