//! Performs the actions of a test. Local actions are real, and those that would leave the fixture are mocked.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use minijinja::value::Serde;
use serde_json::{Value as Json, json};

use super::data::{self, error_at};
use super::fixture::{Checkout, Fixture, Request};
use super::known_steps::Kind;
use super::observation::Observation;
use super::player::ScriptPlayer;
use super::script::Turn;
use crate::external::forge::{Address, Forges};
use crate::external::net::JsonExt;
use crate::external::workspace;
use crate::language::compiler::{Effect, Needs};
use crate::language::expr::{Type, Value, value};
use crate::language::syntax::Diagnostic;
use crate::review::{ChangeInfo, ChangeKind, ForgeKind, Pull, PullState, Revision};
use crate::runtime::actions::{self, Actions, MockContext, MockRequest};
use crate::runtime::exec::{ActionCall, Failure, FailureKind, LeafContext, Operation, Outcome};

pub struct MockActions {
    pub player: Arc<ScriptPlayer>,
    pub real: Arc<Actions>,
    /// Used only to parse targets.
    pub forges: Forges,
    pub fixture: Fixture,
    pub checkout: Checkout,
}

impl Operation<ActionCall> for MockActions {
    fn perform<'a>(
        &'a self,
        call: &'a ActionCall,
        context: &'a LeafContext,
    ) -> BoxFuture<'a, Result<Outcome, Failure>> {
        Box::pin(async move {
            let name = call.signature.name;
            let effect = call.signature.effect;
            let inputs = value::to_json(&call.inputs);
            let needs = call.signature.facts.needs;
            if effect == Effect::Run && starts_nothing(call) {
                return self.real.perform(call, context).await;
            }
            let turn = self.player.next_turn(Observation {
                kind: Some(Kind::Action),
                step: context.step.clone(),
                name: Some(name.into()),
                text: data::text(&shown(call)),
                fields: inputs.clone(),
                is_effect: effect > Effect::Read,
                is_push: needs == Needs::Remote,
                ..Observation::default()
            });
            if let Some(message) = turn.and_then(|turn| turn.failure.as_ref()) {
                let is_optional = needs == Needs::CurrentRequest && inputs["optional"] == true;
                let failure = Failure::new(FailureKind::Failed, message);
                return if is_optional { Ok(Value::from(()).into()) } else { Err(failure) };
            }
            let fault = |fault| self.player.fault(&context.step, fault);
            if needs == Needs::Target {
                let call = turn.map_or_else(|| Ok(call.clone()), |turn| redirected(call, turn)).map_err(fault)?;
                self.load_change(&call, context).await
            } else if turn.is_some() || needs.is_of_forge() || matches!(effect, Effect::Run | Effect::Publish) {
                self.play(call, &inputs, turn).map(Outcome::from).map_err(fault)
            } else {
                self.real.perform(call, context).await
            }
        })
    }

    fn note(&self, call: &ActionCall, value: &Value) {
        self.real.note(call, value);
    }
}

/// Whether the real action would start no command and only say why, which makes it safe to run.
fn starts_nothing(call: &ActionCall) -> bool {
    let change = value::as_change(&value::field(&call.inputs, "change"));
    call.is_declined || change.is_some_and(|change| !actions::has_files(&change, call.is_sandboxed()))
}

/// The inputs without any change, whose paths and title would be mistaken for text that is sent.
fn shown(call: &ActionCall) -> Json {
    let inputs = value::pairs(&call.inputs).filter(|(_, input)| value::as_change(input).is_none());
    inputs.map(|(_, input)| value::to_json(&input)).collect()
}

/// A script cannot supply a change, so the script of a `change.load` replaces the action's inputs instead.
fn redirected(call: &ActionCall, turn: &Turn) -> Result<ActionCall, Diagnostic> {
    let ty = Type::Record(call.signature.inputs.clone());
    let span = &turn.value.name.span;
    let mut inputs = data::read(&turn.value, &ty)?.unwrap_or_else(|| json!({}));
    data::fill(&mut inputs, &ty, |_| "", span)?;
    Ok(ActionCall { inputs: Serde(&inputs).into(), ..call.clone() })
}

impl MockActions {
    /// The action's mocked result: the script's values, with plausible defaults for the rest.
    fn play(&self, call: &ActionCall, inputs: &Json, turn: Option<&Turn>) -> Result<Value, Diagnostic> {
        let name = call.signature.name;
        let ty = &call.signature.output;
        let span = turn.map_or(&self.player.span, |turn| &turn.value.name.span);
        let given = turn.map(|turn| data::read(&turn.value, ty)).transpose()?.flatten();
        let plausible = self.plausible(call, inputs, given.as_ref().unwrap_or(&Json::Null));
        let mut json = match (plausible, given) {
            (Some(Json::Object(plausible)), Some(Json::Object(given))) => plausible.into_iter().chain(given).collect(),
            (plausible, given) => given.or(plausible).unwrap_or_else(|| data::blank(ty, "")),
        };
        data::fill(&mut json, ty, |_| "", span)?;
        ty.conform(Serde(&json).into())
            .map_err(|mismatch| error_at(span, format!("`{name}` cannot yield this"), mismatch.to_string()))
    }

    fn plausible(&self, call: &ActionCall, inputs: &Json, scripted: &Json) -> Option<Json> {
        let Fixture { base, branch, .. } = &self.fixture;
        let own = self.request().map(|(request, address)| MockRequest {
            url: request.url.clone(),
            number: address.number,
            forge: address.project.forge,
            title: self.title(request),
            is_draft: request.is_draft,
            exists: true,
            is_current: request.state == PullState::Open && request.is_checked_out,
        });
        let request = own.or_else(|| call.signature.facts.needs.is_of_forge().then(|| self.first_request())?);
        actions::mock_output(call, &MockContext { inputs, scripted, branch, base, request })
    }

    fn request(&self) -> Option<(&Request, &Address)> {
        self.fixture.request.as_ref().zip(self.checkout.address.as_ref())
    }

    fn title(&self, request: &Request) -> String {
        request.title.clone().unwrap_or_else(|| self.fixture.message.lines().next().unwrap_or_default().into())
    }

    /// The pull request that would be opened on the remote.
    fn first_request(&self) -> Option<MockRequest> {
        let Address { project, number } = self.forges.locate(&self.checkout.dir, "#1").ok()??;
        let word = match project.forge {
            ForgeKind::Github => "pull",
            ForgeKind::Gitlab => "-/merge_requests",
            ForgeKind::Gitea => "pulls",
        };
        Some(MockRequest {
            url: format!("{}/{word}/{number}", project.url()),
            number,
            forge: project.forge,
            title: String::new(),
            is_draft: false,
            exists: false,
            is_current: false,
        })
    }

    /// Performs a `change.load`. A pull request is read from the fixture, and not from a forge.
    async fn load_change(&self, call: &ActionCall, context: &LeafContext) -> Result<Outcome, Failure> {
        let inputs = value::to_json(&call.inputs);
        let dir = self.checkout.dir.join(data::text(&inputs["dir"]));
        let target = texts(&inputs["target"]);
        if target == ["-"] {
            return Err(Failure::new(FailureKind::Usage, "a test has no standard input")
                .hint("name a patch file in the fixture"));
        }
        match self.forges.request_of(&dir, &target, !inputs["base"].is_null() || inputs["as"] == "paths")? {
            Some(address) => self.load_request(&address, &inputs),
            None => self.real.perform(call, context).await,
        }
    }

    fn load_request(&self, expected: &Address, inputs: &Json) -> Result<Outcome, Failure> {
        let is_wanted = |(_, own): &(_, &Address)| own.number == expected.number && own.project.is(&expected.project);
        let (request, address) = self.request().filter(is_wanted).ok_or_else(|| {
            Failure::new(FailureKind::Failed, format!("{} has no request {}", expected.project.url(), expected.number))
                .hint("a test gives one with `pull`")
        })?;
        let Checkout { dir, base, head, .. } = &self.checkout;
        // Once this run has pushed, the pull request has the new commits.
        let pushes = self.player.state().observed.iter().rfind(|observed| observed.is_push).cloned();
        let head = pushes.map_or(head.clone(), |push| data::text(&push.fields["commit"]));
        let pull = Pull {
            project: address.project.clone(),
            number: address.number,
            url: request.url.clone(),
            state: request.state,
            draft: request.is_draft,
            reviewed: head.clone(),
            target: base.clone(),
            merge_base: base.clone(),
            issues: Vec::new(),
            unshown: Default::default(),
            has_diff: request.has_diff,
        };
        let about = ChangeInfo {
            title: self.title(request),
            description: request.description.clone(),
            author: request.author.clone(),
            base: Revision::commit(&self.fixture.base, base),
            head: Revision::commit(&self.fixture.branch, head),
            pull: Some(Arc::new(pull)),
            ..ChangeInfo::new(ChangeKind::Pull)
        };
        let loaded = workspace::between(dir, about, texts(&inputs["exclude"]))?;
        Ok(value::change(Arc::new(loaded.change)).into())
    }
}

fn texts(list: &Json) -> Vec<String> {
    list.items().iter().map(data::text).collect()
}
