//! What filters do to lists whose items are not known: above all, to how many there are.

use super::evaluate::Arguments;
use super::{Count, Guess, Stretch, typical};
use crate::language::expr::{Value, value};
use crate::review::same::MOST_OVERLAPS;

/// A filter that is not named here may yield anything. `input` is no `Either`.
pub fn filter(name: &str, input: &Guess, given: &Arguments) -> Guess {
    match (name, input) {
        ("_or_none" | "_exists", _) | ("_key" | "default" | "d", Guess::Record(_)) => return input.clone(),
        ("with", _) if !input.is_list() => return input.with(given),
        _ if !input.is_list() && !input.known().is_some_and(value::is_absent) => return input.vague(),
        _ => {}
    }
    let stretches = input.stretches();
    let first = given.first().and_then(|(_, first)| first.known());
    let mixed = Stretch::mixed(&stretches);
    let each = stretches.iter().cloned();
    match name {
        "list" => Guess::list(each),
        "with" => Guess::list(each.map(|stretch| Stretch { item: stretch.item.with(given), ..stretch })),
        "where" | "matching" | "at_least" | "without" | "select" | "reject" | "selectattr" | "rejectattr"
        | "unique" => Guess::list(each.map(|stretch| stretch.times(Count::MOSTLY))),
        "ranked" | "sort" | "reverse" => Guess::list([mixed]),
        "map" => Guess::list([Stretch { item: input.vague(), ..mixed }]),
        "merge" | "group" | "batch" => Guess::list([Stretch { item: input.vague(), ..mixed }.times(Count::MOSTLY)]),
        "overlaps" => {
            let asked = Count::between(0, Some(MOST_OVERLAPS as u64)).typically(typical::OVERLAPS);
            Guess::list([Stretch { item: input.vague(), ..mixed }.times(asked)])
        }
        "first" => end(stretches.iter()),
        "last" => input.last(),
        "length" | "count" if mixed.count == Count::exactly(mixed.count.least) => {
            Guess::Known(mixed.count.least.into())
        }
        "pluck" => match first.and_then(Value::as_str).filter(|path| !path.split('.').any(is_index)) {
            Some(path) => Guess::list(flattened(path.split('.').fold(stretches, |owners, name| {
                flattened(owners).into_iter().map(|it| Stretch { item: it.item.field(name), ..it }).collect()
            }))),
            None => input.vague(),
        },
        _ => input.vague(),
    }
}

/// `list[start:stop:step]`
pub fn slice([list, _, stop, step]: &[Guess; 4]) -> Guess {
    let stop = stop.known().and_then(Value::as_usize).filter(|_| step.known().is_some_and(Value::is_none));
    if !list.is_list() && (stop.is_none() || !matches!(list, Guess::Unknown(_))) {
        return list.vague();
    }
    let mixed = Stretch::mixed(&list.stretches()).times(Count::ONCE.or_none());
    // Of something unknown it may be a text, and then nothing is known of its items either.
    Guess::list([Stretch { count: stop.map_or(mixed.count, |stop| mixed.count.capped(stop as u64)), ..mixed }])
}

fn is_index(name: &str) -> bool {
    name.parse::<usize>().is_ok()
}

fn end<'a>(stretches: impl Iterator<Item = &'a Stretch>) -> Guess {
    let mut cases = Vec::new();
    for stretch in stretches {
        cases.push(stretch.item.clone());
        if stretch.count.least > 0 {
            return Guess::either(cases);
        }
    }
    Guess::either(cases).or_none()
}

/// With the items of lists in their place, and without `none`.
fn flattened(stretches: Vec<Stretch>) -> Vec<Stretch> {
    let mut flat = Vec::new();
    for Stretch { item, count, source } in stretches {
        let as_list = item.map(|case| match case {
            Guess::Known(known) if value::is_absent(known) => Guess::list([]),
            Guess::Unknown(_) => case.clone(),
            _ if case.is_list() => Guess::list(flattened(case.stretches())),
            _ => Guess::list([Stretch::one(case.clone())]),
        });
        let mut inner = as_list.stretches();
        if count.most != Some(1) && inner.len() > 1 {
            inner = vec![Stretch::mixed(&inner)];
        }
        flat.extend(inner.into_iter().map(|inner| {
            let source = if count.most.is_none() || inner.source.is_empty() { &source } else { &inner.source };
            Stretch { source: source.clone(), ..inner }.times(count)
        }));
    }
    flat
}

impl Guess {
    /// A list's last item, or `none`.
    pub fn last(&self) -> Self {
        end(self.stretches().iter().rev())
    }
}
