//! `action` and `confirm`.

use super::scope::Scope;
use super::{Deed, Query, Spot, Walk};
use crate::language::compiler::program::{Action, Confirm, Expr, Reply};
use crate::language::compiler::{Effect, Needs};
use crate::language::expr::{Count, Guess, Stretch, Value, value};
use crate::runtime::exec::confirm::yielded;
use crate::runtime::exec::evaluate::At;
use crate::runtime::exec::permission::needs_trust;
use crate::runtime::exec::{Answer, Form, Halt, Question, RUN_COMMANDS};
use crate::util::step_path::StepPath;

impl Walk<'_> {
    pub async fn action(&mut self, action: &Action, name: &str, scope: &Scope<'_>, spot: &Spot) -> Result<Guess, Halt> {
        let signature = &action.signature;
        let step = spot.site.path.clone();
        let known = |(key, expr): &(String, Expr)| Some((key.clone(), self.constant(expr, scope)?));
        let inputs: Option<Vec<_>> = action.inputs.iter().map(known).collect();
        if let Some(inputs) = inputs.filter(|inputs| signature.effect == Effect::Read && !self.is_stale(action, inputs))
        {
            let gaps = self.at.run.outlet.gaps().len();
            let found =
                At { site: &spot.site, ..self.at }.action(&Action { signature: signature.clone(), inputs }, None).await;
            let found = match found {
                // A forecast in the middle of a run knows only what that has read.
                Err(Halt::Deferred) => {
                    self.gaps += 1;
                    return Ok(Guess::of_type(&signature.output, name));
                }
                found => found?,
            };
            self.gaps += self.at.run.outlet.gaps().len() - gaps;
            self.is_foreign |= value::as_change(&found).is_some_and(|change| change.is_foreign());
            return Ok(Guess::Known(found));
        }
        let is_set = |name: &str| {
            action.inputs.iter().any(|(key, expr)| key == name && self.guess(expr, scope).truth() == Some(true))
        };
        let is_sandboxed = signature.facts.is_sandboxed || is_set("sandbox");
        let is_assumed = signature.facts.is_sandboxed && is_set("assume");
        if needs_trust(signature, is_sandboxed) && std::mem::take(&mut self.is_unvetted) {
            self.permission("Let a workflow that may be someone else's act with your rights?", spot).await;
        }
        if signature.effect == Effect::Run && !is_assumed && std::mem::take(&mut self.is_foreign) {
            self.permission("Run commands on a change that may be someone else's?", spot).await;
        }
        if signature.effect > Effect::Read {
            self.found.effects.push(Deed {
                step,
                action: signature.name,
                effect: signature.effect,
                times: self.reached(spot),
            });
        }
        self.widest = self.widest.max(signature.effect);
        self.gaps += 1;
        Ok(Guess::of_type(&signature.output, name))
    }

    /// Notes the engine's own question.
    async fn permission(&mut self, ask: &str, spot: &Spot) {
        let form = Form::YesOrNo { yes: "Yes".into(), no: "No".into() };
        let answer = self.at.put(&question(RUN_COMMANDS, ask.into(), form, false), false).await.ok();
        let times = self.reached(spot).capped(1);
        let answer = answer.map(|answer| answer == Answer::Yes);
        self.found.questions.push(Query { step: RUN_COMMANDS.into(), ask: ask.into(), times, answer });
    }

    /// Whether an effect above may change what it reads. Nothing changes a change that was loaded.
    fn is_stale(&self, action: &Action, inputs: &[(String, Expr)]) -> bool {
        let has_change = inputs.iter().any(|(_, input)| input.as_constant().and_then(value::as_change).is_some());
        match action.signature.facts.needs {
            needs if needs.is_of_forge() => self.widest == Effect::Publish,
            needs => self.widest > Effect::Read && (needs == Needs::WorkingTree || !has_change),
        }
    }

    pub fn constant(&self, expr: &Expr, scope: &Scope) -> Option<Expr> {
        Some(Expr::constant(self.guess(expr, scope).known()?.clone(), expr.span.clone()))
    }

    pub async fn confirm(
        &mut self,
        confirm: &Confirm,
        name: &str,
        scope: &Scope<'_>,
        spot: &Spot,
    ) -> Result<Guess, Halt> {
        let mut is_exact = true;
        let mut settled = |expr: &Expr| {
            let known = self.constant(expr, scope);
            is_exact &= known.is_some();
            known.unwrap_or_else(|| Expr::constant(Value::from(()), expr.span.clone()))
        };
        let (reply, open) = match &confirm.reply {
            Reply::YesOrNo => (Reply::YesOrNo, Guess::Scalar(name.into())),
            Reply::Text => (Reply::Text, Guess::Scalar(name.into())),
            Reply::One(from) => {
                (Reply::One(settled(from)), Stretch::mixed(&self.guess(from, scope).stretches()).item.or_none())
            }
            Reply::Many(from) => {
                let items = self.guess(from, scope).stretches().into_iter();
                (Reply::Many(settled(from)), Guess::list(items.map(|stretch| stretch.times(Count::MAYBE))))
            }
        };
        let preset = confirm.preset.as_ref().map(&mut settled);
        let known = |expr: &Option<Expr>| self.constant(expr.as_ref()?, scope);
        let yes = known(&confirm.yes);
        let no = known(&confirm.no);
        let assume = known(&confirm.assume);
        let consent = confirm.consent.clone();
        let body = 0..0;
        let constant = Confirm { ask: None, yes, no, assume, consent, preset, reply, body, ..*confirm };

        let at = At { site: &spot.site, ..self.at };
        let ask = confirm.ask.as_ref().map(|ask| value::to_text(&self.sketch(ask, scope)));
        let (ask, (form, items)) = (ask.unwrap_or_else(|| format!("Go on with `{name}`?")), at.form(&constant)?);
        let question = question(name, ask.clone(), form, confirm.always_ask);
        let answer = match at.ask(&constant, &question).await {
            Err(halt @ Halt::Failed { .. }) if is_exact => return Err(halt),
            answer => answer.ok(),
        };
        let step = spot.site.path.clone();
        let times = self.reached(spot);
        self.found.questions.push(Query { step, ask, times, answer: answer.as_ref().map(|it| *it != Answer::No) });
        let answer = answer.filter(|answer| is_exact || *answer == Answer::No);
        Ok(answer.map_or(open, |answer| Guess::Known(yielded(&question.form, answer, &items))))
    }
}

fn question(name: &str, ask: String, form: Form, always_ask: bool) -> Question {
    Question {
        name: name.into(),
        step: StepPath::default(),
        ask,
        form,
        always_ask,
        shown: Vec::new(),
        hash: String::new(),
    }
}
