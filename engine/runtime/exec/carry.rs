//! The values that a loop carries from one turn to the next.

use indexmap::IndexMap;

use super::{Failure, FailureKind, Location, Result, StepContext};
use crate::language::compiler::program::Carry;
use crate::language::expr::{Value, value};

pub struct Carried(pub IndexMap<String, Value>);

impl Carried {
    pub fn first(ctx: StepContext, carries: &[Carry]) -> Result<Self> {
        carries
            .iter()
            .map(|carry| Ok((carry.name.clone(), ctx.value(&carry.first)?)))
            .collect::<Result<_, _>>()
            .map(Self)
    }

    pub fn update(&mut self, location: &Location, carries: &[Carry], results: &IndexMap<String, Value>) -> Result<()> {
        for (carry, value) in carries.iter().zip(self.0.values_mut()) {
            let Some(next) = results.get(&carry.name) else { continue };
            if carry.may_deepen && !is_within(next, Carry::MAX_LEVELS, &mut { Carry::MAX_VALUES }) {
                let limit = format!("the limit of {} levels or {} values", Carry::MAX_LEVELS, Carry::MAX_VALUES);
                let message =
                    format!("`{}` has grown past {limit}; add to it with `+`, and do not wrap it", carry.name);
                return Err(location.failed_at(carry.first.span.clone(), Failure::new(FailureKind::Limit, message)));
            }
            value.clone_from(next);
        }
        Ok(())
    }

    /// The locals of a loop's body: `leading`, followed by the carries.
    pub fn after(&self, leading: impl IntoIterator<Item = Value>) -> Vec<Value> {
        leading.into_iter().chain(self.0.values().cloned()).collect()
    }
}

/// Whether a value has at most `levels` of nesting and fewer than `values` parts. `values` is counted down.
fn is_within(whole: &Value, levels: usize, values: &mut usize) -> bool {
    value::parts(whole).all(|part| {
        *values = values.saturating_sub(1);
        levels > 0 && *values > 0 && is_within(&part, levels - 1, values)
    })
}
