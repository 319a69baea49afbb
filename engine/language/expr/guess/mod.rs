//! What can be said of a value before the answers that it depends on. A guess may allow too much, but never too little.

mod count;
mod evaluate;
mod lists;
mod render;
pub mod typical;

use std::sync::Arc;

pub use count::Count;
pub(super) use evaluate::evaluate;
use indexmap::IndexMap;
pub(super) use render::render;

use super::{Field, Type, Value, value};

/// Past these a guess gets vaguer, so that no loop makes it grow without end.
const MOST_CASES: usize = 32;
const MOST_STRETCHES: usize = 256;

#[derive(Clone, Debug)]
pub enum Guess {
    Known(Value),
    Record(Arc<IndexMap<String, Guess>>),
    List(Arc<[Stretch]>),
    /// One of these, none of which is an `Either`.
    Either(Arc<[Guess]>),
    /// A text, a number or a truth value, with the name of what it comes from.
    Scalar(Arc<str>),
    /// Anything, with the name of what it comes from.
    Unknown(Arc<str>),
}

/// Neighbours in a list, of which the same can be said.
#[derive(Clone, Debug)]
pub struct Stretch {
    pub item: Guess,
    pub count: Count,
    /// What decides the count.
    pub source: Arc<str>,
}

impl Stretch {
    pub fn one(item: Guess) -> Self {
        Self { item, count: Count::ONCE, source: Arc::default() }
    }

    pub fn times(self, count: Count) -> Self {
        Self { count: self.count * count, ..self }
    }

    /// The same items, in any order.
    pub fn mixed(all: &[Self]) -> Self {
        let widest = all.iter().max_by_key(|stretch| stretch.count.most.unwrap_or(u64::MAX));
        Self {
            item: Guess::either(all.iter().map(|stretch| stretch.item.clone())),
            count: all.iter().map(|stretch| stretch.count).sum(),
            source: widest.map(|stretch| stretch.source.clone()).unwrap_or_default(),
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
        Self::within(ty, None, name)
    }

    fn within(ty: &Type, max: Option<usize>, name: &str) -> Self {
        match ty {
            Type::Optional(inner) => Self::within(inner, max, name).or_none(),
            Type::Member(roster) => {
                Self::either(roster.members.values().map(|member| Self::Known(value::member(member.clone()))))
            }
            Type::List(item) => {
                let any = if **item == Type::Change { Count::ANY } else { Count::ANY.typically(typical::ITEMS) };
                let count = max.map_or(any, |max| any.capped(max as u64));
                Self::list([Stretch { item: Self::of_type(item, name), count, source: name.into() }])
            }
            Type::Record(record) => {
                Self::record(record.fields.iter().map(|(key, Field { ty, max, .. })| {
                    (key.clone(), Self::within(ty, *max, &format!("{name}.{key}")))
                }))
            }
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

    pub fn list(stretches: impl IntoIterator<Item = Stretch>) -> Self {
        let all: Vec<_> = stretches.into_iter().filter(|stretch| stretch.count != Count::NEVER).collect();
        let known = |stretch: &Stretch| stretch.item.known().filter(|_| stretch.count == Count::ONCE).cloned();
        match all.iter().map(known).collect::<Option<Value>>() {
            Some(known) => Self::Known(known),
            None if all.len() > MOST_STRETCHES => Self::List([Stretch::mixed(&all)].into()),
            None => Self::List(all.into()),
        }
    }

    pub fn either(guesses: impl IntoIterator<Item = Self>) -> Self {
        let mut cases: Vec<Self> = Vec::new();
        for guess in guesses {
            for case in guess.cases() {
                if matches!(case, Self::Unknown(_)) {
                    return case.clone();
                } else if cases.len() == MOST_CASES {
                    return case.vague();
                } else if !cases.iter().any(|other| other.is(case)) {
                    cases.push(case.clone());
                }
            }
        }
        if cases.len() > 1 { Self::Either(cases.into()) } else { cases.pop().unwrap_or_else(Self::none) }
    }

    fn is(&self, other: &Self) -> bool {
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

    /// Anything that follows from this.
    pub fn vague(&self) -> Self {
        Self::Unknown(self.source().unwrap_or_else(|| "an answer".into()))
    }

    /// The name of something that it waits for.
    pub fn source(&self) -> Option<Arc<str>> {
        let of_stretch =
            |it: &Stretch| Some(it.source.clone()).filter(|name| !name.is_empty()).or_else(|| it.item.source());
        match self {
            Self::Known(_) => None,
            Self::Record(fields) => fields.values().find(|field| field.known().is_none())?.source(),
            Self::List(stretches) => stretches.iter().find_map(of_stretch),
            Self::Either(cases) => cases.iter().find(|case| case.known().is_none())?.source(),
            Self::Scalar(name) | Self::Unknown(name) => Some(name.clone()),
        }
    }

    pub fn truth(&self) -> Option<bool> {
        match self {
            Self::Known(known) => Some(known.is_true()),
            Self::Record(_) => Some(true),
            Self::List(stretches) => stretches.iter().map(|stretch| stretch.count).sum::<Count>().is_any(),
            Self::Either(cases) => cases.iter().map(Self::truth).reduce(|a, b| a.filter(|_| a == b))?,
            Self::Scalar(_) | Self::Unknown(_) => None,
        }
    }

    pub fn field(&self, name: &str) -> Self {
        self.map(|case| match case {
            Self::Known(known) => Self::Known(value::field(known, name)),
            Self::Record(fields) => fields.get(name).cloned().unwrap_or_else(Self::none),
            other => other.vague(),
        })
    }

    /// A record with these fields set.
    pub fn with(&self, more: &[(String, Self)]) -> Self {
        self.map(|case| match case {
            Self::Record(fields) => Self::record((**fields).clone().into_iter().chain(more.iter().cloned())),
            Self::Known(known) if value::is_record(known) => {
                let fields = value::pairs(known).map(|(key, field)| (value::to_text(&key), Self::Known(field)));
                Self::record(fields.chain(more.iter().cloned()))
            }
            other => other.vague(),
        })
    }

    /// Its items, where it is a list. `none` has none.
    pub fn stretches(&self) -> Vec<Stretch> {
        match self {
            Self::Known(known) => {
                value::items(known).unwrap_or_default().into_iter().map(Self::Known).map(Stretch::one).collect()
            }
            Self::Record(_) | Self::Scalar(_) => Vec::new(),
            Self::List(stretches) => stretches.to_vec(),
            Self::Unknown(name) => vec![Stretch { item: self.clone(), count: Count::ANY, source: name.clone() }],
            Self::Either(cases) => {
                let lists: Vec<_> = cases.iter().map(Self::stretches).filter(|list| !list.is_empty()).collect();
                if let [only] = &lists[..] {
                    return only.iter().map(|stretch| stretch.clone().times(Count::ONCE.or_none())).collect();
                }
                let empty = (lists.len() < cases.len()).then_some(Count::NEVER);
                let counts = lists.iter().map(|list| list.iter().map(|it| it.count).sum::<Count>());
                let mean = counts.clone().sum::<Count>().typical / lists.len() as f64;
                let count = counts.chain(empty).reduce(Count::or).map(|count| count.typically(mean));
                let mixed = Stretch { count: count.unwrap_or(Count::NEVER), ..Stretch::mixed(&lists.concat()) };
                Vec::from_iter((!lists.is_empty()).then_some(mixed))
            }
        }
    }

    fn is_list(&self) -> bool {
        self.cases().iter().any(|case| matches!(case, Self::List(_)) || case.known().is_some_and(value::is_list))
    }
}
