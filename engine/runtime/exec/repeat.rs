//! `repeat`.

use super::each::Carried;
use super::evaluate::At;
use super::frame::Frame;
use super::site::{Outlet, Site};
use super::{Failure, FailureKind, Halt};
use crate::language::compiler::program::Repeat;
use crate::language::expr::{SizeBudget, Value, value};
use crate::review::GapKind;
use crate::util::limits::ROUNDS;

impl At<'_> {
    pub async fn repeat(self, repeat: &Repeat) -> Result<Value, Halt> {
        let max = self.count(&repeat.max, 1)?;
        if max > ROUNDS.count() {
            let message = format!("`max={max}` is more than the limit of {ROUNDS} rounds");
            let failure = Failure::new(FailureKind::Limit, message).hint(format!("lower it, or {}", ROUNDS.raise()));
            return Err(self.site.failed_at(repeat.max.span.clone(), failure));
        }
        let mut carried = Carried::first(self, &repeat.carries)?;
        let mut rounds = Vec::new();
        let mut count = 0;
        let mut converged = false;
        let mut break_reason = None;
        while count < max && !converged && break_reason.is_none() {
            count += 1;
            self.count_instance().await?;
            let site = Site { outlet: Outlet::held_inside(&self.site.outlet), ..self.site.turn(count, count) };
            site.outlet.open();
            let locals = carried.after([count.into(), rounds.clone().into()]);
            let frame = Frame::new(Some(self.frame), locals, &repeat.body);
            let ended = self.run.block(&repeat.body, &frame, &site).await?;

            let results = frame.results(&repeat.body, ended.end);
            carried.update(self.site, &repeat.carries, &results)?;
            let result = frame.yielded(&repeat.body, ended.end);
            self.weigh(result.as_ref(), &mut SizeBudget::default())?;
            rounds.extend(result);
            break_reason = ended.break_reason;
            let has_failed =
                site.outlet.gaps().iter().any(|gap| matches!(gap.kind, GapKind::Failed | GapKind::Abstained));
            if let Some(until) = repeat.until.as_ref().filter(|_| break_reason.is_none() && !has_failed) {
                let mut locals = carried.after([rounds.clone().into()]);
                locals.extend(repeat.result_keys.iter().map(|key| Value::from(results.get(key).cloned())));
                let frame = Frame::with_locals(Some(&frame), locals);
                converged = At { frame: &frame, site: &site, ..self }.holds(Some(until))?;
            }
        }
        let reason = break_reason.unwrap_or(if converged { "converged" } else { "max" });
        let own = [
            ("last", rounds.last().cloned().into()),
            ("rounds", rounds.into()),
            ("count", count.into()),
            ("converged", converged.into()),
            ("reason", reason.into()),
        ];
        Ok(value::with(&value::record(own), carried.0))
    }
}
