//! `each` and `repeat`. A body is walked once for all items of which the same can be said.

use std::sync::Arc;

use indexmap::IndexMap;

use super::scope::Scope;
use super::{OpenLoop, Spot, Walk};
use crate::language::compiler::program::{Carry, Each, Expr, Repeat};
use crate::language::expr::{Count, Guess, Stretch, Value, typical};
use crate::runtime::exec::Halt;
use crate::runtime::exec::site::Site;
use crate::util::limits::ROUNDS;
use crate::util::step_path::Index;

type Carried = IndexMap<String, Guess>;

/// For so many turns a carry that may wrap itself is followed. It can double in each.
const MOST_DEEPENINGS: usize = 10;

impl Walk<'_> {
    /// Each stretch of a list, with where its items stand. The spot does not count them yet.
    pub fn turns(&self, list: &Expr, scope: &Scope, spot: &Spot) -> Vec<(Stretch, Spot)> {
        let mut is_numbered = true;
        let turn = |(index, stretch): (usize, Stretch)| {
            is_numbered &= stretch.count.most == Some(1);
            let place = if is_numbered { Index::Number(index) } else { Index::Any };
            is_numbered &= stretch.count == Count::ONCE;
            let site = Site { path: spot.site.path.with_index(place), ..spot.site.clone() };
            (stretch, Spot { site, ..*spot })
        };
        self.guess(list, scope).stretches().into_iter().enumerate().map(turn).collect()
    }

    /// The spot of a body that runs this often.
    pub fn enter(&mut self, spot: &Spot, count: Count, source: &Arc<str>) -> Spot {
        let inner = spot.times(count);
        if inner.times == Count::NEVER || count.most.is_some() {
            return inner;
        }
        self.found.open_loops.push(OpenLoop { step: spot.site.path.clone(), source: source.clone() });
        Spot { per_item: Some((self.found.open_loops.len() - 1, Count::ONCE)), ..inner }
    }

    fn carried(&self, carries: &[Carry], scope: &Scope) -> Carried {
        carries.iter().map(|carry| (carry.name.clone(), self.guess(&carry.first, scope))).collect()
    }

    pub async fn each(&mut self, each: &Each, scope: &Scope<'_>, spot: &Spot) -> Result<Guess, Halt> {
        let mut carried = self.carried(&each.carries, scope);
        let mut results = Vec::new();
        let mut goes_on = Count::ONCE;
        let mut next_index = Some(0_usize);
        for (Stretch { item, mut count, source }, spot) in self.turns(&each.list, scope, spot) {
            let index = next_index.filter(|_| count.most == Some(1));
            next_index = index.filter(|_| count == Count::ONCE).map(|index| index + 1);
            let index = index.map_or_else(|| Guess::Scalar("an index".into()), |index| Guess::Known(index.into()));
            self.at.count_instance().await?;
            if each.in_turn && count.most != Some(1) {
                // One walk stands for turns that see what those before them did, or that those before them end.
                carried.iter_mut().for_each(|(name, guess)| *guess = Guess::unknown(name));
                self.widest = self.widest.max(each.body.effect());
                count.least = count.least.min(1);
            }
            let locals = [item.clone(), index].into_iter().chain(carried.values().cloned()).collect();
            let mut inner = Scope::new(Some(scope), locals);
            let picked = match self.holds(each.filter.as_ref(), &inner) {
                None => Count::MAYBE.typically(typical::PICKED),
                known => Count::given(known),
            };
            let count = count * goes_on * picked;
            if count == Count::NEVER || each.body.steps().next().is_none() {
                results.push(Stretch { item, count, source });
                continue;
            }
            let spot = self.enter(&spot, count, &source);
            let outcome = self.block(&each.body, &mut inner, &spot).await;
            self.survive(outcome, count)?;
            let next = inner.results(&each.body, carried.clone());
            carried = if count.least > 0 { next } else { either(carried, next) };
            forget_deep(&mut carried, &each.carries, results.len());
            results.push(Stretch { source, ..inner.yielded(&each.body) }.times(count));
            match inner.broken {
                Some((_, true)) if count.least > 0 => break,
                Some(_) => goes_on = Count::MAYBE,
                None => {}
            }
        }
        Ok(Guess::list(results))
    }

    pub async fn repeat(&mut self, repeat: &Repeat, name: &str, scope: &Scope<'_>, spot: &Spot) -> Result<Guess, Halt> {
        let max = self.guess(&repeat.max, scope);
        let limits = max.cases().iter().map(|case| case.known().and_then(Value::as_usize));
        let fewest = limits.clone().map(|limit| limit.unwrap_or(1)).min().unwrap_or(1);
        let most = limits.map(|limit| limit.unwrap_or(usize::MAX)).max().unwrap_or(1).min(ROUNDS.count());

        let mut carried = self.carried(&repeat.carries, scope);
        let mut rounds = Vec::new();
        let mut goes_on = Count::ONCE;
        // What the loop yields: the carries after any round that may be the last, and the rounds that it may reach.
        let mut ends = None;
        let mut reached = Vec::new();
        let gaps_before = self.gaps;
        for round in 1..=most {
            self.at.count_instance().await?;
            let own = [Guess::Known(round.into()), Guess::list(rounds.clone())];
            let mut inner = Scope::new(Some(scope), own.into_iter().chain(carried.values().cloned()).collect());
            let spot = Spot { site: spot.site.turn(round, round), ..*spot }.times(goes_on);
            let outcome = self.block(&repeat.body, &mut inner, &spot).await;
            if self.survive(outcome, goes_on)?.is_none() {
                break;
            }
            carried = inner.results(&repeat.body, carried);
            forget_deep(&mut carried, &repeat.carries, round);
            rounds.push(inner.yielded(&repeat.body));
            reached.push(inner.yielded(&repeat.body).times(goes_on));

            let unset = repeat.result_keys.iter().map(|key| (key.clone(), Guess::none())).collect();
            let results = inner.results(&repeat.body, unset).into_values();
            let locals = [Guess::list(rounds.clone())].into_iter().chain(carried.values().cloned()).chain(results);
            let after = Scope::new(Some(&inner), locals.collect());
            let until = repeat.until.as_ref().map_or(Some(false), |until| self.holds(Some(until), &after));
            // A round with a gap cannot converge.
            let is_last =
                inner.broken.is_some_and(|(_, sure)| sure) || (until == Some(true) && self.gaps == gaps_before);
            if inner.broken.is_some() || until != Some(false) || round >= fewest {
                ends = Some(ends.map_or_else(|| carried.clone(), |ends| either(ends, carried.clone())));
                goes_on = goes_on * Count::MAYBE;
            }
            if is_last {
                break;
            }
        }
        let rounds = Guess::list(reached);
        let open =
            ["count", "converged", "reason"].map(|key| (key.into(), Guess::Scalar(format!("{name}.{key}").into())));
        let own = [("last".into(), Guess::last(&rounds)), ("rounds".into(), rounds)];
        Ok(Guess::record(own.into_iter().chain(open).chain(ends.unwrap_or(carried))))
    }
}

fn forget_deep(carried: &mut Carried, carries: &[Carry], turns: usize) {
    for carry in carries.iter().filter(|carry| carry.may_deepen && turns > MOST_DEEPENINGS) {
        carried.insert(carry.name.clone(), Guess::unknown(&carry.name));
    }
}

fn either(one: Carried, other: Carried) -> Carried {
    one.into_iter().zip(other.into_values()).map(|((name, a), b)| (name, Guess::either([a, b]))).collect()
}
