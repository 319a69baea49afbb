//! Builds the report of a run from its events.

use std::collections::BTreeMap;
use std::ops::AddAssign;
use std::sync::Arc;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::fates::{self, FindingEvents};
use super::question::answer_commands;
use super::{Cause, Problem, QuestionKind, Report, Status, Usage, Waiting};
use crate::external::model::Notice;
use crate::language::compiler::program::Ending;
use crate::language::expr::{Value, value};
use crate::review::{Coverage, CoverageTracker, Gap, Secrets, gap_notice};
use crate::runtime::exec::{EarlyExit, Event, FailureKind, Form, Question, RunResult};
use crate::util::step_path::StepPath;

/// The usage and warnings of a run. They are stored, because replaying the journal does not bring them back.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tally {
    pub usage: Usage,
    warnings: IndexSet<String>,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, more: Self) {
        self.usage += more.usage;
        self.warnings.extend(more.warnings);
    }
}

#[derive(Default)]
pub struct ReportBuilder {
    secrets: Arc<Secrets>,
    output: String,
    pub gaps: Vec<Gap>,
    gaps_listed: usize,
    /// The notes to print above the next text, and all notes that were printed or queued so far.
    notes_due: String,
    notes_listed: IndexSet<String>,
    coverage: CoverageTracker,
    ungrounded: usize,
    /// Sorted by step, so that their order is the same in every run.
    answers: BTreeMap<StepPath, Value>,
    voted_out: BTreeMap<StepPath, Value>,
    pub tally: Tally,
}

impl ReportBuilder {
    /// `tally` is that of the run's earlier processes.
    pub fn new(secrets: Arc<Secrets>, tally: Tally) -> Self {
        Self { secrets, tally, ..Self::default() }
    }

    /// Returns the text that the event adds to the output.
    pub fn record(&mut self, event: &Event) -> String {
        match event {
            Event::Printed(text) => {
                let above = self.unlisted_gaps() + &std::mem::take(&mut self.notes_due);
                let printed = above + &self.redact(text) + if text.ends_with('\n') { "" } else { "\n" };
                self.output += &printed;
                return printed;
            }
            Event::Closing { has_agents } => {
                let coverage = self.coverage_of_review(*has_agents);
                self.notes_due =
                    self.unlisted_notes(coverage.as_ref()).iter().map(|note| format!("{note}\n\n")).collect();
                if !self.notes_due.is_empty() && !self.output.is_empty() && self.gaps_listed == self.gaps.len() {
                    self.notes_due.insert(0, '\n');
                }
            }
            Event::Gap(gap) => self.gaps.push(gap.redacted(&self.secrets)),
            Event::Progress(progress) => self.coverage.add(progress),
            Event::Answered { step, answer, .. } => _ = self.answers.insert(step.clone(), answer.clone()),
            Event::Voted { step, item, is_dropped: true, .. } => _ = self.voted_out.insert(step.clone(), item.clone()),
            Event::Ungrounded(count) => self.ungrounded += count,
            Event::Model { notice: Notice::Warning(warning), .. } => {
                _ = self.tally.warnings.insert(self.redact(warning))
            }
            Event::Model { notice, .. } => self.tally.usage.count(notice),
            _ => {}
        }
        String::new()
    }

    pub fn redact(&self, text: &str) -> String {
        self.secrets.redact_with_pieces(text).into_owned()
    }

    fn unlisted_gaps(&mut self) -> String {
        gap_notice(&self.gaps, std::mem::replace(&mut self.gaps_listed, self.gaps.len()))
    }

    /// The engine's notes on coverage, local models and warnings that have not been printed yet.
    fn unlisted_notes(&mut self, coverage: Option<&Coverage>) -> Vec<String> {
        let mut notes = Vec::from_iter(coverage.map(Coverage::notice));
        let local: Vec<&str> =
            self.tally.usage.models.iter().map(String::as_str).filter(|model| model.starts_with("local/")).collect();
        if !local.is_empty() {
            notes.push(format!("Reviewed in this process by `{}`.", local.join("`, `")));
        }
        notes.extend(self.tally.warnings.iter().map(|warning| format!("**Warning:** {warning}")));
        notes.retain(|note| !note.is_empty() && self.notes_listed.insert(note.clone()));
        notes
    }

    /// The gaps and notes that go after the last `print`.
    fn trailing_notes(&mut self, coverage: Option<&Coverage>) -> String {
        let notes = [vec![self.unlisted_gaps().trim_end().to_owned()], self.unlisted_notes(coverage)].concat();
        let text: String = notes.iter().filter(|note| !note.is_empty()).map(|note| format!("\n{note}\n")).collect();
        if self.output.is_empty() { text.trim_start().into() } else { text }
    }

    /// The coverage to report, or `None` if the run reviewed nothing. `was_due` means that a workflow with agents ran to
    /// its end. If no agent answered in such a run, the coverage is still reported, to show that nothing was read.
    fn coverage_of_review(&self, was_due: bool) -> Option<Coverage> {
        let asked_nobody = was_due && self.answers.is_empty();
        if !self.coverage.has_review() && !asked_nobody {
            return None;
        }
        let json = serde_json::to_value(self.coverage.coverage()).ok()?;
        serde_json::from_value(self.secrets.redacted_json(json)).ok()
    }

    fn finding_events(&self) -> FindingEvents {
        let redacted = |json| self.secrets.redacted_json(json);
        let raised_by = |(step, answer): (&StepPath, &Value)| -> Vec<(StepPath, Json)> {
            let answer = value::to_json(answer);
            fates::raised_in(&answer).into_iter().map(|it| (step.clone(), redacted(it.clone()))).collect()
        };
        FindingEvents {
            raised: self.answers.iter().flat_map(raised_by).collect(),
            voted_out: self.voted_out.values().map(|item| redacted(value::to_json(item))).collect(),
            ungrounded: self.ungrounded,
        }
    }

    /// `finish` is `None` for a run that was interrupted.
    pub fn report(&mut self, run: String, workflow: &str, finish: Option<RunResult>) -> Report {
        let has_ended =
            finish.as_ref().is_some_and(|it| matches!(it.early_exit, None | Some(EarlyExit::Ended(Ending::Stop, _))));
        let coverage =
            self.coverage_of_review(finish.as_ref().is_some_and(|it| it.has_agents && it.early_exit.is_none()));
        let result = finish.as_ref().map_or(Json::Null, |it| self.secrets.redacted_json(value::to_json(&it.result)));
        let mut error = None;
        let mut question = None;
        let is_interrupted = finish.is_none();
        let status = match finish.and_then(|finish| finish.early_exit) {
            _ if has_ended && !self.gaps.is_empty() => Status::Partial,
            None if !is_interrupted => Status::Done,
            Some(EarlyExit::Ended(Ending::Stop, _) | EarlyExit::Deferred) => Status::Stopped,
            Some(EarlyExit::Suspended(asked)) => {
                question = Some(self.waiting(*asked, &run));
                Status::Suspended
            }
            early_exit => {
                error = Some(self.problem(early_exit, &run));
                Status::Failed
            }
        };
        let trailing_notes = self.trailing_notes(coverage.as_ref().filter(|_| has_ended));
        Report {
            version: Report::VERSION,
            run,
            workflow: workflow.into(),
            status,
            output: self.output.clone() + &trailing_notes,
            findings: result["findings"].as_array().cloned().unwrap_or_default(),
            fates: Some(fates::account(self.finding_events(), &result)),
            // A failure never reads as a clean review.
            verdict: if error.is_some() { Json::Null } else { result["verdict"].clone() },
            result,
            gaps: self.gaps.clone(),
            coverage,
            ungrounded: self.ungrounded,
            warnings: self.tally.warnings.iter().cloned().collect(),
            usage: self.tally.usage.clone(),
            error,
            question,
            tasks: Vec::new(),
        }
    }

    fn problem(&self, early_exit: Option<EarlyExit>, run: &str) -> Problem {
        let plain = |cause, message: &str| Problem::new(cause, self.redact(message), run);
        match early_exit {
            // A workflow that ended itself would only do so again, so there is no command to resume it.
            Some(EarlyExit::Ended(ending, message)) => {
                let cause = if ending == Ending::Reject { Cause::Usage } else { Cause::Failed };
                Problem { resume: None, ..plain(cause, &message) }
            }
            Some(EarlyExit::Failed { step, label, failure, span }) => {
                let cause = match failure.kind {
                    FailureKind::Failed => Cause::Failed,
                    FailureKind::Usage => Cause::Usage,
                    FailureKind::Limit => Cause::Limit,
                };
                let hint = failure.hint.as_ref().map(|hint| self.redact(hint));
                Problem { hint, step: Some(step), label, span, ..plain(cause, &failure.message) }
            }
            _ => plain(Cause::Interrupted, "interrupted"),
        }
    }

    fn waiting(&self, question: Question, run: &str) -> Waiting {
        let Question { name, step, ask, form, shown, hash, .. } = question;
        let (kind, preset, options) = match form {
            Form::YesOrNo { yes, no } => (QuestionKind::YesOrNo, Vec::new(), vec![yes, no]),
            Form::Text { preset } => (QuestionKind::Text, Vec::from_iter(preset), Vec::new()),
            Form::Pick { many, options, preset } => {
                let preset = preset.iter().filter_map(|index| options.get(*index).cloned()).collect();
                (if many { QuestionKind::Many } else { QuestionKind::One }, preset, options)
            }
        };
        let [options, preset] = [options, preset].map(|texts| texts.iter().map(|text| self.redact(text)).collect());
        let ask = self.redact(&ask);
        let waiting = Waiting { name, step, ask, kind, options, preset, preview: shown, hash, resume: String::new() };
        Waiting { resume: answer_commands(run, &waiting).into_iter().next().unwrap_or_default(), ..waiting }
    }
}
