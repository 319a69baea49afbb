//! One row of the table of known models, and the constructors that the table uses.

use jiff::civil::Date;

use crate::external::config::Rates;
use crate::external::model::price::Price;

pub struct KnownModel {
    pub maker: &'static str,
    pub name: &'static str,
    pub window: u64,
    pub max_answer: u64,
    pub price: Price,
    /// The first day on which this price applies.
    pub start: Date,
}

/// Dollars per million tokens of input, output, cache reads and cache writes.
const fn rates([input, output, cached, cache_write]: [f64; 4]) -> Rates {
    Rates { input, output, cached, cache_write }
}

pub const fn model(
    maker: &'static str,
    name: &'static str,
    window: u64,
    max_answer: u64,
    prices: [f64; 4],
) -> KnownModel {
    KnownModel { maker, name, window, max_answer, price: Price { rates: rates(prices), long: None }, start: Date::MIN }
}

impl KnownModel {
    /// Sets the prices for a whole call whose input exceeds `tokens`.
    pub const fn above(mut self, tokens: u64, prices: [f64; 4]) -> Self {
        self.price.long = Some((tokens, rates(prices)));
        self
    }

    /// Sets the day on which an announced price takes effect.
    #[allow(dead_code, reason = "the table may have none")]
    pub const fn starting(mut self, year: i16, month: i8, day: i8) -> Self {
        self.start = Date::constant(year, month, day);
        self
    }
}
