//! What filters and slices do to a list that is not fully known, above all to its length.

use super::{Count, Guess, Segment, typical};
use crate::language::expr::filters::is_index;
use crate::language::expr::{Value, value};
use crate::review::same::MAX_OVERLAPS;

/// The arguments of a call, each with its name, which is empty for a positional one.
pub type Arguments = [(String, Guess)];

/// `input` must be a single case. A filter that is not listed here is taken to yield any value.
pub fn filter(name: &str, input: &Guess, given: &Arguments) -> Guess {
    match (name, input) {
        ("_or_none" | "_exists" | "_bounded" | "_cut", _) | ("_key" | "default" | "d", Guess::Record(_)) => {
            return input.clone();
        }
        ("with", _) if !input.is_list() => return input.with(given),
        _ if !input.is_list() && !input.known().is_some_and(value::is_absent) => return input.to_unknown(),
        _ => {}
    }
    let segments = input.segments();
    let first = given.first().and_then(|(_, first)| first.known());
    let merged = Segment::merged(&segments);
    let each = segments.iter().cloned();
    let unknown_items =
        |per_item| Guess::list([Segment { item: input.to_unknown(), ..merged.clone() }.times(per_item)]);
    match name {
        "list" => Guess::list(each),
        "with" => Guess::list(each.map(|segment| Segment { item: segment.item.with(given), ..segment })),
        "where" | "matching" | "at_least" | "without" | "select" | "reject" | "selectattr" | "rejectattr"
        | "unique" => Guess::list(each.map(|segment| segment.times(Count::MOSTLY))),
        "ranked" | "sort" | "reverse" => Guess::list([merged]),
        "map" => unknown_items(Count::ONCE),
        "merge" | "group" | "batch" => unknown_items(Count::MOSTLY),
        "overlaps" => unknown_items(Count::between(0, Some(MAX_OVERLAPS as u64)).typically(typical::OVERLAPS)),
        "first" => input.first(),
        "last" => input.last(),
        "length" | "count" if merged.count == Count::exactly(merged.count.min) => Guess::Known(merged.count.min.into()),
        "pluck" => match first.and_then(Value::as_str).filter(|path| !path.split('.').any(is_index)) {
            Some(path) => Guess::list(flattened(path.split('.').fold(segments, |owners, name| {
                flattened(owners).into_iter().map(|it| Segment { item: it.item.field(name), ..it }).collect()
            }))),
            None => input.to_unknown(),
        },
        _ => input.to_unknown(),
    }
}

/// `list[start:stop:step]`
pub fn slice(list: &Guess, stop: &Guess, step: &Guess) -> Guess {
    let stop = stop.known().and_then(Value::as_usize).filter(|_| step.known().is_some_and(Value::is_none));
    if !list.is_list() && (stop.is_none() || !matches!(list, Guess::Unknown(_))) {
        return list.to_unknown();
    }
    let merged = Segment::merged(&list.segments()).times(Count::ONCE.or_zero());
    // A slice of an unknown value may be a text. Calling it a list is safe, because its items are unknown too.
    Guess::list([Segment { count: stop.map_or(merged.count, |stop| merged.count.capped(stop as u64)), ..merged }])
}

/// Replaces each item that is a list with that list's items, and drops `none`.
fn flattened(segments: Vec<Segment>) -> Vec<Segment> {
    let mut flat = Vec::new();
    for Segment { item, count, source } in segments {
        let as_list = item.map(|case| match case {
            Guess::Known(known) if value::is_absent(known) => Guess::list([]),
            Guess::Unknown(_) => case.clone(),
            _ if case.is_list() => Guess::list(flattened(case.segments())),
            _ => Guess::list([Segment::one(case.clone())]),
        });
        let mut inner = as_list.segments();
        if count.max != Some(1) && inner.len() > 1 {
            inner = vec![Segment::merged(&inner)];
        }
        flat.extend(inner.into_iter().map(|inner| {
            let source = if count.max.is_none() || inner.source.is_empty() { &source } else { &inner.source };
            Segment { source: source.clone(), ..inner }.times(count)
        }));
    }
    flat
}
