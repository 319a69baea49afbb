//! `each`, and what it shares with `repeat`.

use indexmap::IndexMap;

use super::Halt;
use super::evaluate::At;
use super::frame::Frame;
use super::ordered::{self, turns};
use super::site::Site;
use crate::expr::Value;
use crate::lang::program::{Carry, Each};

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

    pub fn update(&mut self, results: &IndexMap<String, Value>) {
        for (name, value) in &mut self.0 {
            if let Some(next) = results.get(name) {
                value.clone_from(next);
            }
        }
    }

    /// The locals of a body: `leading`, then the carries.
    pub fn after(&self, leading: impl IntoIterator<Item = Value>) -> Vec<Value> {
        leading.into_iter().chain(self.0.values().cloned()).collect()
    }
}

impl At<'_> {
    pub async fn each(self, each: &Each) -> Result<Value, Halt> {
        let items = turns(self.site, self.items(&each.list)?)?;
        if !each.in_turn {
            let window = each.jobs.as_ref().map_or(Ok(self.run.window()), |jobs| self.count(jobs, 1))?;
            let turn = |site: Site, item| async move {
                Ok(At { site: &site, ..self }.turn(each, item, &mut Carried(IndexMap::new())).await?.0)
            };
            return Ok(ordered::map(self.site, items, window, turn).await?.into_iter().flatten().collect());
        }
        let (mut carried, mut results) = (Carried::first(self, &each.carries)?, Vec::new());
        for (site, item) in items {
            let (result, is_last) = At { site: &site, ..self }.turn(each, item, &mut carried).await?;
            results.extend(result);
            if is_last {
                break;
            }
        }
        Ok(results.into())
    }

    /// What one item yields, if anything, and whether it ended the loop.
    async fn turn(self, each: &Each, item: Value, carried: &mut Carried) -> Result<(Option<Value>, bool), Halt> {
        self.count_instance().await?;
        let frame = Frame::new(Some(self.frame), carried.after([item.clone()]), &each.body);
        if !(At { frame: &frame, ..self }).holds(each.filter.as_ref())? {
            return Ok((None, false));
        }
        if each.body.steps().next().is_none() {
            return Ok((Some(item), false));
        }
        let ended = self.run.block(&each.body, &frame, self.site).await?;
        if !each.carries.is_empty() {
            carried.update(&frame.results(&each.body, ended.end));
        }
        Ok((frame.yielded(&each.body, ended.end), ended.break_reason.is_some()))
    }
}
