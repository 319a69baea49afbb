//! Windows and list prices of well-known models. `.ci/refresh_models.py` writes the table.

mod table;

use jiff::civil::Date;
use jiff::tz::Offset;

use super::facts::Price;
use crate::external::config::Rates;

pub struct Known {
    pub maker: &'static str,
    name: &'static str,
    pub window: u64,
    pub most_answer: u64,
    pub price: Price,
    /// The first day of this price.
    start: Date,
}

/// The model, or the one that it is a dated snapshot of.
pub fn find(name: &str) -> Option<&'static Known> {
    find_on(name, Offset::UTC.to_datetime(jiff::Timestamp::now()).date())
}

fn find_on(name: &str, day: Date) -> Option<&'static Known> {
    let is_date = |rest: &str| rest.starts_with("-20") && rest.bytes().all(|byte| matches!(byte, b'-' | b'0'..=b'9'));
    let is_named = |known: &&Known| name.strip_prefix(known.name).is_some_and(|rest| rest.is_empty() || is_date(rest));
    let rows = table::KNOWN.iter().filter(is_named).filter(|known| known.start <= day);
    rows.max_by_key(|known| (known.name.len(), known.start))
}

/// Dollars for a million tokens: input, output, read from the cache, written to it.
const fn rates([input, output, cached, cache_write]: [f64; 4]) -> Rates {
    Rates { input, output, cached, cache_write }
}

const fn model(maker: &'static str, name: &'static str, window: u64, most_answer: u64, prices: [f64; 4]) -> Known {
    Known { maker, name, window, most_answer, price: Price { rates: rates(prices), long: None }, start: Date::MIN }
}

impl Known {
    /// Above this many tokens of input, the whole call has these prices.
    const fn above(mut self, tokens: u64, prices: [f64; 4]) -> Self {
        self.price.long = Some((tokens, rates(prices)));
        self
    }

    /// For a price that its maker has announced.
    #[allow(dead_code, reason = "the table may have none")]
    const fn starting(mut self, year: i16, month: i8, day: i8) -> Self {
        self.start = Date::constant(year, month, day);
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_the_one_found_for_its_name_from_its_first_day() {
        for row in table::KNOWN {
            let found = find_on(row.name, row.start).unwrap();
            assert_eq!((found.name, found.price.rates), (row.name, row.price.rates));
        }
    }

    #[test]
    fn every_default_model_is_known() {
        for name in crate::external::model::services::SERVICES.iter().filter_map(|service| service.tiers).flatten() {
            assert!(find(name.trim_start_matches("openai/")).is_some(), "{name}");
        }
    }
}
