//! `agent`: from its properties and passages to one conversation.

use std::sync::Arc;
use std::time::Duration;

use super::evaluate::At;
use super::frame::Frame;
use super::leaf::Leaf;
use super::{Conversation, Event, Evidence, Failure, FailureKind, Halt, Tools, Work, lanes};
use crate::external::model::Effort;
use crate::language::compiler::program::{Agent, Input, Passage, Reviewer};
use crate::language::expr::{Member, Role, Value, value};
use crate::review::{Change, Globs};
use crate::util::digest::Digest;

const DEFAULT_TIER: &str = "medium";

impl<'a> At<'a> {
    pub async fn agent(self, agent: &Agent, name: &str, timeout: Option<Duration>) -> Result<Value, Halt> {
        match self.opening(agent, name)? {
            Some(conversation) => {
                let answer = self.converse(&conversation, timeout).await?;
                self.note_printed(agent, &conversation);
                Ok(answer)
            }
            None => Ok(Value::from(())),
        }
    }

    /// `None` when its lanes leave it nothing to ask.
    pub fn opening(self, agent: &Agent, name: &str) -> Result<Option<Conversation>, Halt> {
        let (mut evidence, mut change) = self.material(agent)?;
        self.note_assigned(change.as_ref());
        let mut lanes = self.lanes(agent)?;
        if let Some(whole) = change.clone().filter(|_| !lanes.is_empty()) {
            let narrowed = lanes::narrow(&whole, &mut lanes);
            if lanes.is_empty() && agent.needs_lane {
                return Ok(None);
            }
            let is_whole = |shown: &&mut Evidence| value::as_change(&shown.value).is_some_and(|it| it.id == whole.id);
            evidence.iter_mut().filter(is_whole).for_each(|shown| shown.value = value::change(narrowed.clone()));
            change = Some(narrowed);
        }
        self.conversation(agent, name, &lanes, evidence, change).map(Some)
    }

    pub async fn converse(self, conversation: &Conversation, timeout: Option<Duration>) -> Result<Value, Halt> {
        let mut digest = Digest::default();
        digest.add(&conversation.model).add(conversation.change.as_ref().map_or("", |change| &change.id));
        conversation.evidence.iter().for_each(|evidence| _ = digest.add(value::digest(&evidence.value)));
        conversation.instructions.iter().for_each(|instruction| _ = digest.add(instruction));
        let leaf = Leaf { work: Work::Agent(conversation), inputs: digest.hex(), has_effect: false, timeout };
        let answer = self.leaf(leaf).await?;
        self.note_shown(conversation);
        let step = self.site.path.clone();
        let author = conversation.author.clone();
        let lanes = conversation.lanes.clone();
        (self.run.world.events)(Event::Answered { step, author, lanes, answer: answer.clone() });
        Ok(answer)
    }

    pub fn lanes(self, agent: &Agent) -> Result<Vec<Arc<Member>>, Halt> {
        let lanes = agent.lanes.as_ref().map(|lanes| self.items(lanes)).transpose()?;
        Ok(lanes.iter().flatten().filter_map(value::as_member).collect())
    }

    /// The evidence, and the change for tools and grounding.
    pub fn material(self, agent: &Agent) -> Result<(Vec<Evidence>, Option<Arc<Change>>), Halt> {
        let own = self.optional(agent.change.as_ref())?;
        let mut evidence: Vec<Evidence> =
            own.iter().map(|own| Evidence { label: Some("change".into()), value: own.clone() }).collect();
        for (passage, value) in self.passages(&agent.evidence)? {
            let is_repeat = own.as_ref().is_some_and(|own| value::as_change(&value).is_some() && *own == value);
            evidence.extend((!is_repeat).then(|| Evidence { label: passage.label.clone(), value }));
        }
        let shown = evidence.iter().find_map(|evidence| {
            value::as_change(&evidence.value).or_else(|| Some(value::as_excerpt(&evidence.value)?.change.clone()))
        });
        let change = shown.or_else(|| self.change_behind(&agent.evidence));
        Ok((evidence, change))
    }

    /// The first change that these passages name, as `{{ change.files }}` does.
    fn change_behind(self, passages: &[Passage]) -> Option<Arc<Change>> {
        passages.iter().flat_map(|passage| &passage.body.inputs).find_map(|(_, input)| match input {
            Input::Place(place) => value::as_change(&self.frame.value(place)),
            _ => None,
        })
    }

    /// A setting comes from the step, else from its one lane, else from its persona.
    pub fn conversation(
        self,
        agent: &Agent,
        name: &str,
        lanes: &[Arc<Member>],
        evidence: Vec<Evidence>,
        change: Option<Arc<Change>>,
    ) -> Result<Conversation, Halt> {
        let lane = lanes.first().filter(|_| agent.has_one_lane);
        let named = self.optional(agent.persona.as_ref())?.as_ref().and_then(value::as_member);
        let persona = named.as_ref().map(|persona| &persona.name).or(lane.and_then(|lane| lane.persona.as_ref()));
        let persona = persona.and_then(|name| self.reviewer(Role::Persona, name));
        let mut members = lane.into_iter().chain(persona.map(|persona| &persona.member));

        let mut instructions = self.prompts_of(persona)?;
        for lane in lanes {
            instructions.push(lanes::brief(lane, &self.prompts_of(self.reviewer(Role::Lane, &lane.name))?));
        }
        instructions.extend(self.passages(&agent.prompts)?.iter().map(|(_, prompt)| value::to_text(prompt)));

        let effort = self.optional(agent.effort.as_ref())?.or(persona.and_then(|persona| persona.effort.clone()));
        let tools = self.optional(agent.tools.as_ref())?.or(persona.and_then(|persona| persona.tools.clone()));
        Ok(Conversation {
            author: members.clone().next().map_or(name, |member| &member.name).into(),
            model: (self.text(agent.model.as_ref())?)
                .or_else(|| members.find_map(|member| member.model.clone()))
                .unwrap_or_else(|| DEFAULT_TIER.into()),
            effort: effort.as_ref().and_then(Value::as_str).map(|effort| match effort {
                "low" => Effort::Low,
                "high" => Effort::High,
                _ => Effort::Medium,
            }),
            change,
            evidence,
            instructions,
            lanes: lanes.iter().map(|lane| lane.name.clone()).collect(),
            returns: agent.returns.clone(),
            must_cite: None,
            test_answer: self.optional(agent.test_answer.as_ref())?,
            tools: match tools.as_ref().and_then(Value::as_str) {
                Some("read") => Tools::Read,
                Some("run") => Tools::Run,
                Some("edit") => Tools::Edit(self.editable(agent)?),
                _ => Tools::None,
            },
            retries: agent.retries.as_ref().map_or(Ok(0), |retries| self.count(retries, 0))?,
        })
    }

    fn editable(self, agent: &Agent) -> Result<Globs, Halt> {
        let paths = agent.paths.as_ref().map_or_else(|| Ok(vec!["**".into()]), |paths| self.items(paths))?;
        Globs::of_paths(&paths.iter().map(value::to_text).collect::<Vec<_>>())
            .map_err(|error| self.site.failed(Failure::new(FailureKind::Usage, error.to_string())))
    }

    fn reviewer(self, role: Role, name: &str) -> Option<&'a Reviewer> {
        self.run.start.program.reviewers.get(&(role, name.into()))
    }

    fn prompts_of(self, reviewer: Option<&Reviewer>) -> Result<Vec<String>, Halt> {
        let frame = Frame::with_locals(None, Vec::new());
        let prompts = reviewer.map_or(&[][..], |it| &it.prompts);
        Ok(At { frame: &frame, ..self }.passages(prompts)?.iter().map(|(_, prompt)| value::to_text(prompt)).collect())
    }
}
