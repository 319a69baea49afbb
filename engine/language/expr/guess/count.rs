//! [`Count`]: a number of items or of runs, as a range with a typical value.

use std::iter::Sum;
use std::ops::{Add, Mul};

use serde::Serialize;

use super::typical;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Count {
    #[serde(rename = "least")]
    pub min: u64,
    /// `None` if there is no upper bound.
    #[serde(rename = "most")]
    pub max: Option<u64>,
    /// An estimate, which `==` ignores.
    #[serde(skip)]
    pub typical: f64,
}

impl PartialEq for Count {
    fn eq(&self, other: &Self) -> bool {
        (self.min, self.max) == (other.min, other.max)
    }
}

impl Eq for Count {}

impl Count {
    pub const NEVER: Self = Self::exactly(0);
    pub const ONCE: Self = Self::exactly(1);
    pub const MAYBE: Self = Self::ONCE.or_zero().typically(typical::CHANCE);
    /// How often an item is kept by a filter that may remove it.
    pub const MOSTLY: Self = Self::MAYBE.typically(typical::KEPT);
    pub const ANY: Self = Self { min: 0, max: None, typical: typical::OTHER_ITEMS };

    pub const fn exactly(count: u64) -> Self {
        Self { min: count, max: Some(count), typical: count as f64 }
    }

    pub const fn between(min: u64, max: Option<u64>) -> Self {
        Self { min, max, typical: min as f64 }
    }

    pub const fn typically(self, typical: f64) -> Self {
        Self { typical, ..self }
    }

    /// How often something happens if it needs a condition with this truth, which is `None` when it is not known.
    pub fn given(truth: Option<bool>) -> Self {
        truth.map_or(Self::MAYBE, |holds| Self::exactly(holds.into()))
    }

    /// The same count, but it may also be zero.
    pub const fn or_zero(self) -> Self {
        Self { min: 0, ..self }
    }

    /// The range that covers both.
    pub fn or(self, other: Self) -> Self {
        let max = self.max.zip(other.max).map(|(a, b)| a.max(b));
        Self { min: self.min.min(other.min), max, typical: self.typical.max(other.typical) }
    }

    pub fn capped(self, cap: u64) -> Self {
        let max = Some(self.max.map_or(cap, |max| max.min(cap)));
        Self { min: self.min.min(cap), max, typical: self.typical.min(cap as f64) }
    }

    /// Whether the count is above zero, if that is certain.
    pub fn is_positive(self) -> Option<bool> {
        (self.min > 0 || self == Self::NEVER).then_some(self.min > 0)
    }
}

impl Add for Count {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let max = self.max.zip(other.max).and_then(|(a, b)| a.checked_add(b));
        Self { min: self.min.saturating_add(other.min), max, typical: self.typical + other.typical }
    }
}

impl Mul for Count {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        if self == Self::NEVER || other == Self::NEVER {
            return Self::NEVER;
        }
        let max = self.max.zip(other.max).and_then(|(a, b)| a.checked_mul(b));
        Self { min: self.min.saturating_mul(other.min), max, typical: self.typical * other.typical }
    }
}

impl Sum for Count {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::NEVER, Add::add)
    }
}
