//! `confirm`, and the rules for what publishes under it.

use std::mem;

use super::Checker;
use super::frame::Origin;
use super::scope::Publishing;
use super::step::{Built, Opened};
use crate::language::compiler::ast;
use crate::language::compiler::program::{Action, Confirm, Guard, Reply, StepKind};
use crate::language::expr::value::identifier;
use crate::language::expr::{Facts, Type};
use crate::language::syntax::Name;

impl Checker<'_> {
    pub(super) fn confirm(&mut self, opened: Opened, confirm: &ast::Confirm) {
        let [ask, yes, no] =
            [&confirm.ask, &confirm.yes, &confirm.no].map(|text| Some(self.value(text.as_ref()?).expr));
        let assume = confirm.assume.as_ref().map(|assume| self.expression(assume));
        let (reply, ty) = match &confirm.reply {
            ast::Reply::YesOrNo => (Reply::YesOrNo, Type::Bool),
            ast::Reply::Text => (Reply::Text, Type::String.optional()),
            ast::Reply::One(from) => {
                let (from, item) = self.list(from);
                (Reply::One(from.expr), item.optional())
            }
            ast::Reply::Many(from) => {
                let (from, item) = self.list(from);
                (Reply::Many(from.expr), Type::list(item))
            }
        };
        let preset = self.optional_value(confirm.preset.as_ref(), ty.clone());
        let origin =
            Origin { consent: None, ..assume.as_ref().map(|assume| assume.origin.clone()).unwrap_or_default() };
        let checked = Confirm {
            ask,
            yes,
            no,
            assume: assume.as_ref().map(|assume| assume.expr.clone()),
            publishes: false,
            consent: None,
            preset,
            always_ask: confirm.always_ask,
            reply,
            body: 0..0,
        };
        let built = Built::new(StepKind::Confirm(Box::new(checked)), ty);
        let step = self.add(&opened, Built { is_fence: true, origin: origin.clone(), ..built });

        let depth = self.scope.depth();
        let outer = mem::replace(&mut self.scope.publishing, Publishing::Confirmed { depth, step });
        let outer_publishes = mem::take(&mut self.scope.publishes);
        let said_yes =
            opened.step.name.as_ref().map(|name| Facts::truth_of(&identifier(&name.text))).unwrap_or_default();
        let body = self.arm(&opened, Guard { step, expects: true }, &said_yes, &origin, &confirm.steps);
        self.frame().bindings.extend(body.bindings);
        self.scope.publishing = outer;
        let publishes = mem::replace(&mut self.scope.publishes, outer_publishes);

        let assume = assume.filter(|_| publishes);
        if let Some(assume) = assume.as_ref().filter(|assume| assume.origin.consent.is_none()) {
            self.error(&assume.expr.span, "this `assume=` could publish without the user having typed a flag")
                .hint("make it depend on one, as in `assume=args.post` or `assume=\"args.post and …\"`");
        }
        let end = self.frame().len();
        if let StepKind::Confirm(checked) = &mut self.frame().step_mut(step).kind {
            checked.publishes = publishes;
            checked.body = step + 1..end;
            checked.consent = assume.and_then(|assume| assume.origin.consent);
        }
    }

    /// An action may publish only what a `confirm` can show first.
    pub(super) fn require_shown(&mut self, name: &Name, action: &Action) {
        self.scope.publishes = true;
        let name_text = &name.text;
        match self.scope.publishing {
            Publishing::Unconfirmed => self
                .error(&name.span, format!("`{name_text}` publishes, so it must stand inside a `confirm`"))
                .hint("wrap it, or the call that leads here, in `confirm post ask=\"Post this?\" { … }`"),
            Publishing::Unforeseeable => self
                .error(
                    &name.span,
                    format!("`{name_text}` cannot be shown first: its loop depends on steps inside the `confirm`"),
                )
                .hint("use an `each` over a list from above the `confirm`, or move the `confirm` into the loop"),
            Publishing::Confirmed { .. } | Publishing::ConfirmedByCaller => {
                for (key, input) in action.inputs.iter().filter(|(_, input)| !input.is_settled) {
                    self.error(
                        &input.span,
                        format!("`{key}=` cannot be shown first: it is not known until after the yes"),
                    )
                    .hint("compute it above the `confirm`");
                }
            }
        }
    }
}
