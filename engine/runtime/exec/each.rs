//! `each`, and what it shares with `repeat`.

use std::sync::Mutex;

use indexmap::IndexMap;

use super::evaluate::At;
use super::frame::Frame;
use super::ordered::{self, turns};
use super::site::Site;
use super::{Failure, FailureKind, Halt};
use crate::language::compiler::program::{Carry, Each};
use crate::language::expr::{SizeBudget, Value, value};
use crate::util::locked::Locked;

/// The values of a loop's carries.
pub struct Carried(pub IndexMap<String, Value>);

impl Carried {
    pub fn first(at: At, carries: &[Carry]) -> Result<Self, Halt> {
        carries
            .iter()
            .map(|carry| Ok((carry.name.clone(), at.value(&carry.first)?)))
            .collect::<Result<_, _>>()
            .map(Self)
    }

    pub fn update(&mut self, site: &Site, carries: &[Carry], results: &IndexMap<String, Value>) -> Result<(), Halt> {
        for (carry, value) in carries.iter().zip(self.0.values_mut()) {
            let Some(next) = results.get(&carry.name) else { continue };
            if carry.may_deepen && !is_within(next, Carry::MAX_LEVELS, &mut { Carry::MAX_VALUES }) {
                let limit = format!("the limit of {} levels or {} values", Carry::MAX_LEVELS, Carry::MAX_VALUES);
                let message =
                    format!("`{}` has grown past {limit}; add to it with `+`, and do not wrap it", carry.name);
                return Err(site.failed_at(carry.first.span.clone(), Failure::new(FailureKind::Limit, message)));
            }
            value.clone_from(next);
        }
        Ok(())
    }

    /// The locals of a body: `leading`, then the carries.
    pub fn after(&self, leading: impl IntoIterator<Item = Value>) -> Vec<Value> {
        leading.into_iter().chain(self.0.values().cloned()).collect()
    }
}

/// Counts `values` down.
fn is_within(whole: &Value, levels: usize, values: &mut usize) -> bool {
    let items = value::is_list(whole).then(|| whole.try_iter().ok()).flatten().into_iter().flatten();
    items.chain(value::pairs(whole).map(|(_, part)| part)).all(|part| {
        *values = values.saturating_sub(1);
        levels > 0 && *values > 0 && is_within(&part, levels - 1, values)
    })
}

impl At<'_> {
    pub async fn each(self, each: &Each) -> Result<Value, Halt> {
        let items = turns(self.site, self.items(&each.list)?)?;
        let items = items.enumerate().map(|(index, (site, item))| (site, [item, index.into()]));
        let room = &Mutex::new(SizeBudget::default());
        if !each.in_turn {
            let window = each.jobs.as_ref().map_or(Ok(self.run.window()), |jobs| self.count(jobs, 1))?;
            let turn = |site: Site, item| async move {
                let (result, _) = At { site: &site, ..self }.turn(each, item, &mut Carried(IndexMap::new())).await?;
                self.weigh(result.as_ref(), &mut room.locked())?;
                Ok(result)
            };
            return Ok(ordered::map(self.site, items, window, turn).await?.into_iter().flatten().collect());
        }
        let mut carried = Carried::first(self, &each.carries)?;
        let mut results = Vec::new();
        for (site, item) in items {
            let (result, is_last) = At { site: &site, ..self }.turn(each, item, &mut carried).await?;
            // A carry is in every turn's result, and is mostly the same one.
            if each.carries.is_empty() {
                self.weigh(result.as_ref(), &mut room.locked())?;
            } else {
                self.weigh(result.as_ref(), &mut SizeBudget::default())?;
            }
            results.extend(result);
            if is_last {
                break;
            }
        }
        Ok(results.into())
    }

    /// A block's result can hold another value twice, as an expression's can.
    pub fn weigh(self, result: Option<&Value>, room: &mut SizeBudget) -> Result<(), Halt> {
        let weighed = result.map_or(Ok(()), |result| room.spend(result));
        weighed.map_err(|error| self.site.failed(Failure::new(FailureKind::Limit, error.to_string())))
    }

    /// What one item, which comes with its index, yields, if anything, and whether it ended the loop.
    async fn turn(self, each: &Each, item: [Value; 2], carried: &mut Carried) -> Result<(Option<Value>, bool), Halt> {
        self.count_instance().await?;
        let frame = Frame::new(Some(self.frame), carried.after(item.clone()), &each.body);
        if !(At { frame: &frame, ..self }).holds(each.filter.as_ref())? {
            return Ok((None, false));
        }
        if each.body.steps().next().is_none() {
            let [item, _] = item;
            return Ok((Some(item), false));
        }
        let ended = self.run.block(&each.body, &frame, self.site).await?;
        if !each.carries.is_empty() {
            carried.update(self.site, &each.carries, &frame.results(&each.body, ended.end))?;
        }
        Ok((frame.yielded(&each.body, ended.end), ended.break_reason.is_some()))
    }
}
