//! One call of a tool: the run, the user's answers to its questions, and what the assistant is told.

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, InputRequiredResult,
    ProgressNotificationParam, ServerRequest,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde_json::{Map, Value as Json, json};

use super::child::{NoReport, report_of};
use super::{Server, form, task, typed};
use crate::runtime::app;
use crate::runtime::report::{OpenTask, Report, Status};
use crate::util::suggest;

/// The key of the one form that a stateless client is sent.
const FORM: &str = "confirm";

struct Call<'a> {
    server: &'a Server,
    context: &'a RequestContext<RoleServer>,
    lines_of_progress: u32,
}

pub async fn call(
    server: &Server,
    context: &RequestContext<RoleServer>,
    params: CallToolRequestParams,
) -> Result<CallToolResponse, ErrorData> {
    let mut call = Call { server, context, lines_of_progress: 0 };
    let arguments = params.arguments.unwrap_or_default();
    let outcome = match (&params.request_state, &*params.name) {
        (Some(asked), _) => {
            let response = params.input_responses.and_then(|mut responses| responses.remove(FORM));
            call.take_up(asked, &response.unwrap_or_default()).await
        }
        (None, task::RESUME) => call.resume(&arguments).await,
        (None, name) if task::is_tool(name) => task::call(&server.env, name, arguments).await.map(Into::into),
        (None, name) => match command_line(server, name, &arguments)? {
            Ok(words) => call.moot("run", &words).await,
            Err(problem) => Err(NoReport::Refused(problem)),
        },
    };
    Ok(outcome.unwrap_or_else(|error| result(error.to_string(), true).into()))
}

/// An unknown tool is the client's fault. Wrong arguments are the model's, which can mend them.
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
    let start = [&server.options[..], &["--always-ask".into(), tool.called.clone()]].concat();
    Ok(tool.words(arguments).map(|words| [start, words].concat()))
}

impl Call<'_> {
    /// Only the id of a stored run reaches the command line, and so no option and no file.
    async fn resume(&mut self, arguments: &Map<String, Json>) -> Result<CallToolResponse, NoReport> {
        let word = arguments.get("run").and_then(Json::as_str).unwrap_or_default();
        let run = app::report(&self.server.env, word)?.run;
        self.moot("resume", &[run]).await
    }

    /// Starts or resumes a run, and takes it as far as this request can.
    async fn moot(&mut self, subcommand: &str, words: &[String]) -> Result<CallToolResponse, NoReport> {
        let (lines, mut heard) = tokio::sync::mpsc::unbounded_channel::<String>();
        let dir = &self.server.dir;
        let context = self.context;
        let tell = async {
            while let Some(line) = heard.recv().await {
                let Some(token) = context.meta.get_progress_token() else { continue };
                self.lines_of_progress += 1;
                let progress = ProgressNotificationParam::new(token, self.lines_of_progress.into());
                // A client that has gone also closes stdin, which ends the server.
                let _ = context.peer.notify_progress(progress.with_message(line)).await;
            }
        };
        let (report, ()) = tokio::join!(report_of(subcommand, words, dir, lines), tell);
        self.go_on(&report?).await
    }

    async fn go_on(&mut self, report: &Report) -> Result<CallToolResponse, NoReport> {
        let Some(question) = report.question.as_ref().filter(|_| self.shows_forms()) else {
            return Ok(told(report).into());
        };
        let asked = format!("{} {}", report.run, question.hash);
        let form = form::request(question);
        if self.context.meta.protocol_version().is_some_and(|version| !version.has_initialize()) {
            return Ok(InputRequiredResult::new(Some(typed(json!({ FORM: form }))?), Some(asked)).into());
        }
        // A client that answers with an error has given no answer.
        let response = self.context.peer.send_request(ServerRequest::ElicitRequest(typed(form)?)).await;
        Box::pin(self.take_up(&asked, &json!(response.ok()))).await
    }

    /// An `elicitation` that names no mode means forms.
    fn shows_forms(&self) -> bool {
        let modes = self.context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
        modes.is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
    }

    /// `asked` names a run and what it showed. If the run has moved on since, the answer is not for its new question.
    async fn take_up(&mut self, asked: &str, response: &Json) -> Result<CallToolResponse, NoReport> {
        let (run, hash) = asked.split_once(' ').unwrap_or((asked, ""));
        let report = app::report(&self.server.env, run)?;
        let Some(question) = report.question.as_ref().filter(|question| question.hash == hash) else {
            return Box::pin(self.go_on(&report)).await;
        };
        match form::answer(question, response) {
            Some(answer) => self.moot("resume", &[answer, report.run.clone()]).await,
            None => Ok(told(&report).into()),
        }
    }
}

fn told(report: &Report) -> CallToolResult {
    let mut parts = vec![report.output.trim_end().to_owned()];
    if let Some(error) = &report.error {
        let step = error.step.as_ref().map(|step| format!(" at `{step}`")).unwrap_or_default();
        parts.push(format!("The run failed{step}, so this is no review: {}", error.message));
        parts.extend(error.hint.clone());
    }
    if let Some(question) = &report.question {
        parts.extend(question.preview.iter().cloned());
        parts.push(format!("The run waits for an answer that only the user may give: {}", question.ask));
        parts.push(format!("Show them this. They can answer in their own terminal with `{}`.", question.resume));
    }
    if !report.tasks.is_empty() {
        let row = |OpenTask { id, step, tier }: &OpenTask| format!("\n- {id} ({tier}: {step})");
        let rows: String = report.tasks.iter().map(row).collect();
        parts.push(format!("The run {} is not finished. It waits for you to do these tasks:{rows}", report.run));
        parts.push(task::HOW.into());
    }
    parts.retain(|part| !part.is_empty());
    let mut told = result(parts.join("\n\n"), report.status == Status::Failed);
    told.structured_content = Some(json!(report));
    told
}

pub fn result(text: String, is_error: bool) -> CallToolResult {
    let content = vec![ContentBlock::text(text)];
    if is_error { CallToolResult::error(content) } else { CallToolResult::success(content) }
}
