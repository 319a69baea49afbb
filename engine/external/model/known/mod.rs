//! Context windows and list prices of well-known models. `.ci/refresh_models.py` generates the table.

mod row;
mod table;

use jiff::civil::Date;
use jiff::tz::Offset;

use row::KnownModel;

/// Finds today's row for a model. A dated snapshot matches the row of its base model.
pub fn find(name: &str) -> Option<&'static KnownModel> {
    find_on(name, Offset::UTC.to_datetime(jiff::Timestamp::now()).date())
}

fn find_on(name: &str, day: Date) -> Option<&'static KnownModel> {
    let is_date = |rest: &str| rest.starts_with("-20") && rest.bytes().all(|byte| matches!(byte, b'-' | b'0'..=b'9'));
    let is_named =
        |known: &&KnownModel| name.strip_prefix(known.name).is_some_and(|rest| rest.is_empty() || is_date(rest));
    let rows = table::KNOWN.iter().filter(is_named).filter(|known| known.start <= day);
    rows.max_by_key(|known| (known.name.len(), known.start))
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
