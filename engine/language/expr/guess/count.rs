//! How many, or how often, at least, at most and typically.

use std::iter::Sum;
use std::ops::{Add, Mul};

use serde::Serialize;

use super::typical;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Count {
    pub least: u64,
    /// `None` where nothing bounds it.
    pub most: Option<u64>,
    /// An estimate, which does not count for equality.
    #[serde(skip)]
    pub typical: f64,
}

impl PartialEq for Count {
    fn eq(&self, other: &Self) -> bool {
        (self.least, self.most) == (other.least, other.most)
    }
}

impl Eq for Count {}

impl Count {
    pub const NEVER: Self = Self::exactly(0);
    pub const ONCE: Self = Self::exactly(1);
    pub const MAYBE: Self = Self::ONCE.or_none().typically(typical::CHANCE);
    /// For an item that a filter may take out.
    pub const MOSTLY: Self = Self::MAYBE.typically(typical::KEPT);
    pub const ANY: Self = Self { least: 0, most: None, typical: typical::OTHER_ITEMS };

    pub const fn exactly(count: u64) -> Self {
        Self { least: count, most: Some(count), typical: count as f64 }
    }

    pub const fn between(least: u64, most: Option<u64>) -> Self {
        Self { least, most, typical: least as f64 }
    }

    pub const fn typically(self, typical: f64) -> Self {
        Self { typical, ..self }
    }

    /// How often something happens that needs this to be true.
    pub fn given(truth: Option<bool>) -> Self {
        truth.map_or(Self::MAYBE, |holds| Self::exactly(holds.into()))
    }

    pub const fn or_none(self) -> Self {
        Self { least: 0, ..self }
    }

    /// What holds for both.
    pub fn or(self, other: Self) -> Self {
        let most = self.most.zip(other.most).map(|(a, b)| a.max(b));
        Self { least: self.least.min(other.least), most, typical: self.typical.max(other.typical) }
    }

    pub fn capped(self, cap: u64) -> Self {
        let most = Some(self.most.map_or(cap, |most| most.min(cap)));
        Self { least: self.least.min(cap), most, typical: self.typical.min(cap as f64) }
    }

    /// Whether it is more than none, where that is certain.
    pub fn is_any(self) -> Option<bool> {
        (self.least > 0 || self == Self::NEVER).then_some(self.least > 0)
    }
}

impl Add for Count {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let most = self.most.zip(other.most).and_then(|(a, b)| a.checked_add(b));
        Self { least: self.least.saturating_add(other.least), most, typical: self.typical + other.typical }
    }
}

impl Mul for Count {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        if self == Self::NEVER || other == Self::NEVER {
            return Self::NEVER;
        }
        let most = self.most.zip(other.most).and_then(|(a, b)| a.checked_mul(b));
        Self { least: self.least.saturating_mul(other.least), most, typical: self.typical * other.typical }
    }
}

impl Sum for Count {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::NEVER, Add::add)
    }
}
