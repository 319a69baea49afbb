//! Handles one call of a tool: runs the workflow, puts its questions to the user, and reports to the assistant.

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, InputRequiredResult, ProgressNotificationParam,
    ServerRequest,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde_json::{Map, Value as Json, json};

use super::process::run_moot;
use super::response::{CallError, from_json, text_result};
use super::server::Server;
use super::{form, task};
use crate::runtime::app;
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
        (None, name) if task::is_tool(name) => task::call(&server.env, name, arguments).await.map(Into::into),
        (None, name) => match command_line(server, name, &arguments)? {
            Ok(words) => call.moot("run", &words).await,
            Err(problem) => Err(CallError::Refused(problem)),
        },
    };
    Ok(outcome.unwrap_or_else(|error| text_result(error.to_string(), true).into()))
}

/// The outer error is for an unknown tool, which is the client's fault. The inner error is for wrong arguments, and
/// goes to the model so that it can correct them.
fn command_line(
    server: &Server,
    name: &str,
    arguments: &Map<String, Json>,
) -> Result<Result<Vec<String>, String>, ErrorData> {
    let tools = (server.tools)();
    let tool = tools.iter().find(|tool| tool.name == name).ok_or_else(|| {
        let hint = suggest::hint(name, tools.iter().map(|tool| &tool.name)).unwrap_or_default();
        ErrorData::invalid_params(format!("there is no tool `{name}`: {hint}"), None)
    })?;
    // The assistant chose these flags, so none of them may stand for the user's yes.
    let start = [&server.options[..], &["--always-ask".into(), tool.name_or_path.clone()]].concat();
    Ok(tool.words(arguments).map(|words| [start, words].concat()))
}

impl Call<'_> {
    /// The argument is looked up in the store first, so that it cannot reach the command line as an option or a file.
    async fn resume(&mut self, arguments: &Map<String, Json>) -> Result<CallToolResponse, CallError> {
        let word = arguments.get("run").and_then(Json::as_str).unwrap_or_default();
        let run = app::report(&self.server.env, word)?.run;
        self.moot("resume", &[run]).await
    }

    /// Starts or resumes a run, and continues until it ends or needs something that this request cannot provide.
    async fn moot(&mut self, subcommand: &str, words: &[String]) -> Result<CallToolResponse, CallError> {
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

    async fn ask_or_report(&mut self, report: &Report) -> Result<CallToolResponse, CallError> {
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
    async fn resume_with_answer(&mut self, question_id: &str, response: &Json) -> Result<CallToolResponse, CallError> {
        let (run, hash) = question_id.split_once(' ').unwrap_or((question_id, ""));
        let report = app::report(&self.server.env, run)?;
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
