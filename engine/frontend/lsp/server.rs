//! The message loop of the language server.

use std::io;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self, Notification as _};
use lsp_types::request::{self, Request as _};
use lsp_types::{InitializeParams, TextDocumentPositionParams, TextEdit, Uri};
use serde_json::{Value, json};

use super::assist::Assistant;
use super::diagnostics::Findings;
use super::documents::{self, Documents};
use crate::language::compiler::{Catalog, Files};
use crate::language::format;
use crate::runtime::actions;

/// Serves one client on stdin and stdout. Returns whether the client asked for a shutdown before it exited.
pub fn serve() -> io::Result<bool> {
    let (connection, threads) = Connection::stdio();
    let outcome = run(&connection);
    drop(connection);
    // After a protocol error the reading thread may block forever, so it is joined only on success.
    outcome.and_then(|is_shut_down| threads.join().map(|()| is_shut_down))
}

fn run(connection: &Connection) -> io::Result<bool> {
    let (id, parameters) = connection.initialize_start().map_err(io::Error::other)?;
    let parameters: InitializeParams = serde_json::from_value(parameters)?;
    connection.initialize_finish(id, initialize_result()).map_err(io::Error::other)?;
    let folders =
        parameters.workspace_folders.map(|all| all.iter().filter_map(|it| documents::path(&it.uri)).collect());
    let findings = Findings::new(folders.unwrap_or_default());
    let mut server = Server { documents: Documents::default(), catalog: actions::catalog(), findings };
    let send = |message: Message| connection.sender.send(message).map_err(io::Error::other);
    for message in &connection.receiver {
        match message {
            Message::Request(request) if connection.handle_shutdown(&request).map_err(io::Error::other)? => {
                return Ok(true);
            }
            Message::Request(request) => {
                // Quick fixes must be computed from the current text.
                if request.method == request::CodeActionRequest::METHOD {
                    server.updates().try_for_each(send)?;
                }
                send(server.answer(request).into())?;
            }
            Message::Notification(notification) => server.notify(notification).unwrap_or_default(),
            Message::Response(_) => {}
        }
        // While the user types faster than files are checked, only the latest text is checked.
        if connection.receiver.is_empty() {
            server.updates().try_for_each(send)?;
        }
    }
    Ok(false)
}

fn initialize_result() -> Value {
    json!({
        "serverInfo": { "name": "moot", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "textDocumentSync": { "openClose": true, "change": lsp_types::TextDocumentSyncKind::FULL, "save": true },
            "completionProvider": { "triggerCharacters": [".", "$", "=", "|", "/"] },
            "hoverProvider": true,
            "definitionProvider": true,
            "documentFormattingProvider": true,
            "codeActionProvider": { "codeActionKinds": [lsp_types::CodeActionKind::QUICKFIX] },
        },
    })
}

struct Server {
    documents: Documents,
    catalog: Catalog,
    findings: Findings,
}

impl Server {
    fn answer(&mut self, request: Request) -> Response {
        match request.method.as_str() {
            request::Completion::METHOD => respond::<request::Completion>(request, |asked| {
                Some(self.assistant(&asked.text_document_position)?.completions().into())
            }),
            request::HoverRequest::METHOD => respond::<request::HoverRequest>(request, |asked| {
                self.assistant(&asked.text_document_position_params)?.hover()
            }),
            request::GotoDefinition::METHOD => respond::<request::GotoDefinition>(request, |asked| {
                let span = self.assistant(&asked.text_document_position_params)?.definition()?;
                Some(self.documents.location(&span)?.into())
            }),
            request::Formatting::METHOD => {
                respond::<request::Formatting>(request, |asked| self.formatting(&asked.text_document.uri))
            }
            request::CodeActionRequest::METHOD => respond::<request::CodeActionRequest>(request, |asked| {
                Some(self.findings.fixes(&self.documents.name(&asked.text_document.uri), asked.range, &self.documents))
            }),
            other => Response::new_err(request.id, ErrorCode::MethodNotFound as i32, format!("moot has no `{other}`")),
        }
    }

    fn notify(&mut self, Notification { method, params }: Notification) -> serde_json::Result<()> {
        let changed = match method.as_str() {
            notification::DidOpenTextDocument::METHOD => {
                let opened = serde_json::from_value::<lsp_types::DidOpenTextDocumentParams>(params)?.text_document;
                self.documents.set(opened.uri, opened.version, opened.text)
            }
            notification::DidChangeTextDocument::METHOD => {
                let mut changed: lsp_types::DidChangeTextDocumentParams = serde_json::from_value(params)?;
                let Some(change) = changed.content_changes.pop() else { return Ok(()) };
                self.documents.set(changed.text_document.uri, changed.text_document.version, change.text)
            }
            notification::DidCloseTextDocument::METHOD => {
                let closed: lsp_types::DidCloseTextDocumentParams = serde_json::from_value(params)?;
                self.documents.close(&closed.text_document.uri)
            }
            notification::DidSaveTextDocument::METHOD | notification::DidChangeWatchedFiles::METHOD => {
                self.findings.invalidate_all();
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.findings.invalidate(&changed);
        Ok(())
    }

    /// The diagnostics that the client has not seen yet.
    fn updates(&mut self) -> impl Iterator<Item = Message> + use<> {
        let updates = self.findings.updates(&self.documents, &self.catalog).into_iter();
        updates.map(|update| Notification::new(notification::PublishDiagnostics::METHOD.into(), update).into())
    }

    fn assistant(&mut self, at: &TextDocumentPositionParams) -> Option<Assistant<'_>> {
        let documents = &self.documents;
        let catalog = &self.catalog;
        let source = documents.read(&documents.name(&at.text_document.uri)).ok()?;
        let root = self.findings.roots_of(&source.name, documents, catalog).into_iter().next();
        Some(Assistant { offset: documents.offset(&source, at.position), source, root, documents, catalog })
    }

    /// A file that does not parse gets no edit. Its diagnostics already say why.
    fn formatting(&self, uri: &Uri) -> Option<Vec<TextEdit>> {
        let name = self.documents.name(uri);
        let source = self.documents.read(&name).ok().filter(|_| documents::is_kdl(&name))?;
        let text = format::format(&source).ok()?;
        let edit = (text != *source.text).then(|| self.documents.edit(&source.span(0..source.text.len()), &text));
        Some(edit.into_iter().collect())
    }
}

fn respond<R: request::Request>(request: Request, answer: impl FnOnce(R::Params) -> R::Result) -> Response {
    match serde_json::from_value(request.params) {
        Ok(parameters) => Response::new_ok(request.id, answer(parameters)),
        Err(error) => Response::new_err(request.id, ErrorCode::InvalidParams as i32, error.to_string()),
    }
}
