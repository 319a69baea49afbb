//! [`Guess`]: what is known about a value before the answers that it depends on.

use std::sync::Arc;

use indexmap::IndexMap;

use super::{Count, typical};
use crate::language::expr::{Field, Type, Value, value};

/// Past these limits a guess becomes less precise, so that no loop makes it grow without end.
const MAX_CASES: usize = 32;
const MAX_SEGMENTS: usize = 256;

/// A set of possible values. It may include values that cannot occur, but never leaves out one that can.
#[derive(Clone, Debug)]
pub enum Guess {
    Known(Value),
    Record(Arc<IndexMap<String, Guess>>),
    List(Arc<[Segment]>),
    /// One of several cases. No case is itself an `Either`.
    Either(Arc<[Guess]>),
    /// Any text, number or bool. It holds the name of the value's source.
    Scalar(Arc<str>),
    /// Any value. It holds the name of the value's source.
    Unknown(Arc<str>),
}

/// A run of consecutive items in a list that one guess describes.
#[derive(Clone, Debug)]
pub struct Segment {
    pub item: Guess,
    pub count: Count,
    /// The name of the value that decides the count.
    pub source: Arc<str>,
}

impl Segment {
    pub fn one(item: Guess) -> Self {
        Self { item, count: Count::ONCE, source: Arc::default() }
    }

    pub fn times(self, count: Count) -> Self {
        Self { count: self.count * count, ..self }
    }

    /// One segment that stands for the items of all these, in any order.
    pub fn merged(all: &[Self]) -> Self {
        let widest = all.iter().max_by_key(|segment| segment.count.max.unwrap_or(u64::MAX));
        Self {
            item: Guess::either(all.iter().map(|segment| segment.item.clone())),
            count: all.iter().map(|segment| segment.count).sum(),
            source: widest.map(|segment| segment.source.clone()).unwrap_or_default(),
        }
    }
}

impl Guess {
    pub fn none() -> Self {
        Self::Known(().into())
    }

    pub fn unknown(name: &str) -> Self {
        Self::Unknown(name.into())
    }

    /// Any value of a type, within the `max=` of its lists.
    pub fn of_type(ty: &Type, name: &str) -> Self {
        Self::of_type_within(ty, None, name)
    }

    fn of_type_within(ty: &Type, max: Option<usize>, name: &str) -> Self {
        match ty {
            Type::Optional(inner) => Self::of_type_within(inner, max, name).or_none(),
            Type::Member(roster) => {
                Self::either(roster.members.values().map(|member| Self::Known(value::member(member.clone()))))
            }
            Type::List(item) => {
                let any = if **item == Type::Change { Count::ANY } else { Count::ANY.typically(typical::ITEMS) };
                let count = max.map_or(any, |max| any.capped(max as u64));
                Self::list([Segment { item: Self::of_type(item, name), count, source: name.into() }])
            }
            Type::Record(record) => Self::record(record.fields.iter().map(|(key, Field { ty, max, .. })| {
                (key.clone(), Self::of_type_within(ty, *max, &format!("{name}.{key}")))
            })),
            Type::Bool | Type::Int | Type::Number | Type::String | Type::Enum(_) | Type::Grade(_) => {
                Self::Scalar(name.into())
            }
            _ => Self::unknown(name),
        }
    }

    pub fn record(fields: impl IntoIterator<Item = (String, Self)>) -> Self {
        let fields: IndexMap<_, _> = fields.into_iter().collect();
        let known: Option<Vec<_>> = fields.iter().map(|(key, field)| Some((key, field.known()?.clone()))).collect();
        known.map(value::record).map_or_else(|| Self::Record(Arc::new(fields)), Self::Known)
    }

    pub fn list(segments: impl IntoIterator<Item = Segment>) -> Self {
        let all: Vec<_> = segments.into_iter().filter(|segment| segment.count != Count::NEVER).collect();
        let known = |segment: &Segment| segment.item.known().filter(|_| segment.count == Count::ONCE).cloned();
        match all.iter().map(known).collect::<Option<Value>>() {
            Some(known) => Self::Known(known),
            None if all.len() > MAX_SEGMENTS => Self::List([Segment::merged(&all)].into()),
            None => Self::List(all.into()),
        }
    }

    pub fn either(guesses: impl IntoIterator<Item = Self>) -> Self {
        let mut cases: Vec<Self> = Vec::new();
        for guess in guesses {
            for case in guess.cases() {
                if matches!(case, Self::Unknown(_)) {
                    return case.clone();
                } else if cases.len() == MAX_CASES {
                    return case.to_unknown();
                } else if !cases.iter().any(|other| other.is_same(case)) {
                    cases.push(case.clone());
                }
            }
        }
        if cases.len() > 1 { Self::Either(cases.into()) } else { cases.pop().unwrap_or_else(Self::none) }
    }

    /// A quick test for duplicate cases, which may miss some.
    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Known(a), Self::Known(b)) => a.kind() == b.kind() && a == b,
            (Self::Scalar(_), Self::Scalar(_)) => true,
            (Self::Record(a), Self::Record(b)) => Arc::ptr_eq(a, b),
            (Self::List(a), Self::List(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }

    pub fn or_none(self) -> Self {
        Self::either([self, Self::none()])
    }

    pub fn known(&self) -> Option<&Value> {
        if let Self::Known(known) = self { Some(known) } else { None }
    }

    pub fn cases(&self) -> &[Self] {
        if let Self::Either(cases) = self { cases } else { std::slice::from_ref(self) }
    }

    pub fn map(&self, each_case: impl FnMut(&Self) -> Self) -> Self {
        Self::either(self.cases().iter().map(each_case))
    }

    /// An unknown value with the same source as this one.
    pub fn to_unknown(&self) -> Self {
        Self::Unknown(self.source().unwrap_or_else(|| "an answer".into()))
    }

    /// The name of one unknown value that this guess depends on.
    pub fn source(&self) -> Option<Arc<str>> {
        let of_segment =
            |it: &Segment| Some(it.source.clone()).filter(|name| !name.is_empty()).or_else(|| it.item.source());
        match self {
            Self::Known(_) => None,
            Self::Record(fields) => fields.values().find(|field| field.known().is_none())?.source(),
            Self::List(segments) => segments.iter().find_map(of_segment),
            Self::Either(cases) => cases.iter().find(|case| case.known().is_none())?.source(),
            Self::Scalar(name) | Self::Unknown(name) => Some(name.clone()),
        }
    }

    /// Whether the value is true, if that is certain.
    pub fn truth(&self) -> Option<bool> {
        match self {
            Self::Known(known) => Some(known.is_true()),
            Self::Record(_) => Some(true),
            Self::List(segments) => segments.iter().map(|segment| segment.count).sum::<Count>().is_positive(),
            Self::Either(cases) => cases.iter().map(Self::truth).reduce(|a, b| a.filter(|_| a == b))?,
            Self::Scalar(_) | Self::Unknown(_) => None,
        }
    }

    pub fn field(&self, name: &str) -> Self {
        self.map(|case| match case {
            Self::Known(known) => Self::Known(value::field(known, name)),
            Self::Record(fields) => fields.get(name).cloned().unwrap_or_else(Self::none),
            other => other.to_unknown(),
        })
    }

    /// This record with further fields set.
    pub fn with(&self, more: &[(String, Self)]) -> Self {
        self.map(|case| match case {
            Self::Record(fields) => Self::record((**fields).clone().into_iter().chain(more.iter().cloned())),
            Self::Known(known) if value::is_record(known) => {
                let fields = value::pairs(known).map(|(key, field)| (value::to_text(&key), Self::Known(field)));
                Self::record(fields.chain(more.iter().cloned()))
            }
            other => other.to_unknown(),
        })
    }

    /// The items, if this is a list. `none` counts as an empty list.
    pub fn segments(&self) -> Vec<Segment> {
        match self {
            Self::Known(known) => {
                value::items(known).unwrap_or_default().into_iter().map(Self::Known).map(Segment::one).collect()
            }
            Self::Record(_) | Self::Scalar(_) => Vec::new(),
            Self::List(segments) => segments.to_vec(),
            Self::Unknown(name) => vec![Segment { item: self.clone(), count: Count::ANY, source: name.clone() }],
            Self::Either(cases) => segments_of_either(cases),
        }
    }

    /// A list's first item, or `none`.
    pub fn first(&self) -> Self {
        first_item(self.segments().into_iter())
    }

    /// A list's last item, or `none`.
    pub fn last(&self) -> Self {
        first_item(self.segments().into_iter().rev())
    }

    /// Whether any case is a list.
    pub(super) fn is_list(&self) -> bool {
        self.cases().iter().any(|case| matches!(case, Self::List(_)) || case.known().is_some_and(value::is_list))
    }
}

fn segments_of_either(cases: &[Guess]) -> Vec<Segment> {
    let lists: Vec<_> = cases.iter().map(Guess::segments).filter(|list| !list.is_empty()).collect();
    if lists.len() <= 1 {
        return lists.into_iter().flatten().map(|segment| segment.times(Count::ONCE.or_zero())).collect();
    }
    let lengths = lists.iter().map(|list| list.iter().map(|it| it.count).sum::<Count>());
    let mean = lengths.clone().sum::<Count>().typical / lists.len() as f64;
    let empty = (lists.len() < cases.len()).then_some(Count::NEVER);
    let count = lengths.chain(empty).reduce(Count::or).unwrap_or(Count::NEVER).typically(mean);
    vec![Segment { count, ..Segment::merged(&lists.concat()) }]
}

fn first_item(segments: impl Iterator<Item = Segment>) -> Guess {
    let mut cases = Vec::new();
    for segment in segments {
        cases.push(segment.item);
        if segment.count.min > 0 {
            return Guess::either(cases);
        }
    }
    Guess::either(cases).or_none()
}
