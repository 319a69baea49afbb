//! A language client that drives `moot lsp` as an editor would.

use std::collections::HashMap;
use std::io::BufReader;
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request, Response};
use serde_json::{Value, json};
use url::Url;

use crate::support::Sandbox;

/// Marks the cursor in a text.
pub const CURSOR: char = '▮';

pub struct Client {
    pub sandbox: Sandbox,
    server: Child,
    output: BufReader<ChildStdout>,
    /// The latest diagnostics for each URI.
    diagnostics: HashMap<String, Value>,
    versions: HashMap<String, i32>,
}

impl Client {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let sandbox = Sandbox::new();
        for (name, text) in files {
            sandbox.write(name, text);
        }
        let mut command = sandbox.command(&["lsp"]);
        let mut server =
            command.env("TMPDIR", sandbox.home()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self { sandbox, server, output, diagnostics: HashMap::new(), versions: HashMap::new() };
        let folders = json!([{ "uri": client.uri(""), "name": "project" }]);
        client.ask("initialize", json!({ "capabilities": {}, "workspaceFolders": folders }));
        client.tell("initialized", json!({}));
        client
    }

    pub fn uri(&self, name: &str) -> String {
        Url::from_file_path(self.sandbox.dir().join(name)).unwrap().into()
    }

    pub fn tell(&mut self, method: &str, parameters: Value) {
        self.send(Notification::new(method.into(), parameters).into());
    }

    fn send(&mut self, message: Message) {
        message.write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    pub fn try_ask(&mut self, method: &str, parameters: Value) -> Response {
        self.send(Request::new(1.into(), method.into(), parameters).into());
        loop {
            match Message::read(&mut self.output).unwrap().expect("the server has ended") {
                Message::Response(response) => return response,
                Message::Notification(Notification { params, .. }) => {
                    self.diagnostics.insert(params["uri"].as_str().unwrap().into(), params["diagnostics"].clone());
                }
                Message::Request(request) => panic!("unexpected {request:?}"),
            }
        }
    }

    pub fn ask(&mut self, method: &str, parameters: Value) -> Value {
        self.try_ask(method, parameters).response_result.unwrap()
    }

    /// Opens or changes a buffer, and saves nothing.
    pub fn write(&mut self, name: &str, text: &str) {
        let uri = self.uri(name);
        let version = *self.versions.entry(name.into()).and_modify(|it| *it += 1).or_default();
        if version == 0 {
            let document = json!({ "uri": uri, "version": version, "languageId": "", "text": text });
            self.tell("textDocument/didOpen", json!({ "textDocument": document }));
        } else {
            let document = json!({ "uri": uri, "version": version });
            self.tell(
                "textDocument/didChange",
                json!({ "textDocument": document, "contentChanges": [{ "text": text }] }),
            );
        }
    }

    /// Writes the text, and asks at its cursor.
    pub fn at(&mut self, method: &str, name: &str, text: &str) -> Value {
        self.write(name, &text.replace(CURSOR, ""));
        let before = text.split_once(CURSOR).unwrap().0;
        let line = before.matches('\n').count();
        let character = before.rsplit('\n').next().unwrap().encode_utf16().count();
        let at =
            json!({ "textDocument": { "uri": self.uri(name) }, "position": { "line": line, "character": character } });
        self.ask(&format!("textDocument/{method}"), at)
    }

    pub fn fixes(&mut self, name: &str, line: usize) -> Value {
        let position = json!({ "line": line, "character": 0 });
        let range = json!({ "start": position, "end": position });
        let asked =
            json!({ "textDocument": { "uri": self.uri(name) }, "range": range, "context": { "diagnostics": [] } });
        self.ask("textDocument/codeAction", asked)
    }

    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        // The server sends what it has found before it answers this.
        self.fixes(name, 0);
        self.diagnostics.get(&self.uri(name)).and_then(Value::as_array).cloned().unwrap_or_default()
    }

    /// `LINE:COLUMN MESSAGE`, from 0.
    pub fn errors(&mut self, name: &str) -> Vec<String> {
        let show =
            |it: &Value| format!("{} {}", start(&it["range"]), it["message"].as_str().unwrap().lines().next().unwrap());
        self.diagnostics(name).iter().filter(|it| it["severity"] == 1).map(show).collect()
    }

    pub fn exit(mut self) -> Option<i32> {
        self.tell("exit", Value::Null);
        self.server.wait().unwrap().code()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

pub fn start(range: &Value) -> String {
    format!("{}:{}", range["start"]["line"], range["start"]["character"])
}
