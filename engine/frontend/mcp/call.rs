//! Handles one call of a tool: runs the workflow, puts its questions to the user, and reports to the assistant.

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, InputRequiredResult,
    ProgressNotificationParam, ServerRequest,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value as Json, json};

use super::process::run_moot;
use super::server::Server;
use super::tool::Tool;
use super::{form, task};
use crate::runtime::app::{self, Error};
use crate::runtime::report::{OpenTask, Report, Status, answer_commands};
use crate::util::suggest;

/// The key of the one form that a stateless client is sent.
const FORM: &str = "confirm";

struct Call<'a> {
    server: &'a Server,
    context: &'a RequestContext<RoleServer>,
    progress_count: u32,
}

pub async fn call(
    server: &Server,
    context: &RequestContext<RoleServer>,
    params: CallToolRequestParams,
) -> Result<CallToolResponse, ErrorData> {
    let mut call = Call { server, context, progress_count: 0 };
    let arguments = params.arguments.unwrap_or_default();
    let outcome = match (&params.request_state, &*params.name) {
        (Some(question_id), _) => {
            let response = params.input_responses.and_then(|mut responses| responses.remove(FORM));
            call.resume_with_answer(question_id, &response.unwrap_or_default()).await
        }
        (None, task::RESUME) => call.resume(&arguments).await,
        (None, name) if task::is_tool(name) => call.task(name.into(), arguments).await,
        (None, name) => call.run(find_tool(server, name)?, &arguments).await,
    };
    // These errors are results and not errors of the protocol, so that the model sees them and can correct its call.
    Ok(outcome.unwrap_or_else(|error| match error {
        Error::Usage { message, hint: Some(hint) } => text_result(format!("{message}\n{hint}"), true).into(),
        error => text_result(error.to_string(), true).into(),
    }))
}

fn find_tool(server: &Server, name: &str) -> Result<Tool, ErrorData> {
    let mut tools = (server.tools)();
    if let Some(index) = tools.iter().position(|tool| tool.name == name) {
        return Ok(tools.swap_remove(index));
    }
    let hint = suggest::hint(name, tools.iter().map(|tool| &tool.name)).unwrap_or_default();
    Err(ErrorData::invalid_params(format!("there is no tool `{name}`: {hint}"), None))
}

impl Call<'_> {
    async fn run(&mut self, tool: Tool, arguments: &Map<String, Json>) -> Result<CallToolResponse, Error> {
        let words = tool.words(arguments).map_err(|problem| Error::usage(problem, None))?;
        // The assistant chose these flags, so none of them may stand for the user's yes.
        let start = ["--always-ask".into(), tool.name_or_path];
        self.moot("run", &[&self.server.options[..], &start, &words].concat()).await
    }

    async fn task(&self, name: String, arguments: Map<String, Json>) -> Result<CallToolResponse, Error> {
        let env = self.server.env.clone();
        let text = tokio::task::spawn_blocking(move || task::call(env, &name, &arguments)).await;
        Ok(text_result(text.map_err(|error| Error::usage(error.to_string(), None))??, false).into())
    }

    /// The argument is looked up in the store first, so that it cannot reach the command line as an option or a file.
    async fn resume(&mut self, arguments: &Map<String, Json>) -> Result<CallToolResponse, Error> {
        let word = arguments.get("run").and_then(Json::as_str).unwrap_or_default();
        let run = app::report(&app::find_run(&self.server.env, word)?)?.run;
        self.moot("resume", &[run]).await
    }

    /// Starts or resumes a run, and continues until it ends or needs something that this request cannot provide.
    async fn moot(&mut self, subcommand: &str, words: &[String]) -> Result<CallToolResponse, Error> {
        let (lines, mut received) = tokio::sync::mpsc::unbounded_channel::<String>();
        let dir = &self.server.dir;
        let context = self.context;
        let forward_progress = async {
            while let Some(line) = received.recv().await {
                let Some(token) = context.meta.get_progress_token() else { continue };
                self.progress_count += 1;
                let progress = ProgressNotificationParam::new(token, self.progress_count.into());
                // A client that has gone also closes stdin, which ends the server.
                let _ = context.peer.notify_progress(progress.with_message(line)).await;
            }
        };
        let (report, ()) = tokio::join!(run_moot(subcommand, words, dir, lines), forward_progress);
        self.ask_or_report(&report?).await
    }

    async fn ask_or_report(&mut self, report: &Report) -> Result<CallToolResponse, Error> {
        let Some(question) = report.question.as_ref().filter(|_| self.shows_forms()) else {
            return Ok(report_result(report).into());
        };
        let question_id = format!("{} {}", report.run, question.hash);
        let form = form::request(question);
        if self.context.meta.protocol_version().is_some_and(|version| !version.has_initialize()) {
            return Ok(InputRequiredResult::new(Some(from_json(json!({ FORM: form }))?), Some(question_id)).into());
        }
        // A client that answers with an error has given no answer.
        let response = self.context.peer.send_request(ServerRequest::ElicitRequest(from_json(form)?)).await;
        Box::pin(self.resume_with_answer(&question_id, &json!(response.ok()))).await
    }

    /// An `elicitation` that names no mode means forms.
    fn shows_forms(&self) -> bool {
        let modes = self.context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
        modes.is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
    }

    /// `question_id` is a run's id and the hash of its question. If the run now waits at another question, the answer is
    /// ignored.
    async fn resume_with_answer(&mut self, question_id: &str, response: &Json) -> Result<CallToolResponse, Error> {
        let (run, hash) = question_id.split_once(' ').unwrap_or((question_id, ""));
        let report = app::report(&app::find_run(&self.server.env, run)?)?;
        let Some(question) = report.question.as_ref().filter(|question| question.hash == hash) else {
            return Box::pin(self.ask_or_report(&report)).await;
        };
        match form::answer(question, response) {
            Some(answer) => self.moot("resume", &[answer, report.run.clone()]).await,
            None => Ok(report_result(&report).into()),
        }
    }
}

fn report_result(report: &Report) -> CallToolResult {
    let mut parts = vec![report.output.trim_end().to_owned()];
    if let Some(error) = &report.error {
        let step = error.step_label().map(|step| format!(" at `{step}`")).unwrap_or_default();
        parts.push(format!("The run failed{step}, so this is no review: {}", error.message));
        parts.extend(error.hint.clone());
    }
    if let Some(question) = &report.question {
        parts.extend(question.preview.iter().cloned());
        parts.push(format!("The run waits for an answer that only the user may give: {}", question.ask));
        let commands = answer_commands(&report.run, question).join("`, `");
        parts.push(format!("Show them this. They can answer in their own terminal with one of `{commands}`."));
    }
    if !report.tasks.is_empty() {
        let row = |OpenTask { id, step, tier }: &OpenTask| format!("\n- {id} ({tier}: {step})");
        let rows: String = report.tasks.iter().map(row).collect();
        parts.push(format!("The run {} is not finished. It waits for you to do these tasks:{rows}", report.run));
        parts.push(task::HOW.into());
    }
    parts.retain(|part| !part.is_empty());
    let mut result = text_result(parts.join("\n\n"), report.status == Status::Failed);
    result.structured_content = Some(json!(report));
    result
}

fn text_result(text: String, is_error: bool) -> CallToolResult {
    let content = vec![ContentBlock::text(text)];
    if is_error { CallToolResult::error(content) } else { CallToolResult::success(content) }
}

/// Converts JSON to a type of the SDK. Messages that hold a JSON Schema are easier to write as JSON.
fn from_json<T: DeserializeOwned>(json: Json) -> Result<T, Error> {
    serde_json::from_value(json).map_err(|error| Error::usage(error.to_string(), None))
}
