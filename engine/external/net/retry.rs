//! Computes how long to wait before a retry.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::header::HeaderMap;

const FIRST_BACKOFF: Duration = Duration::from_millis(200);
const MAX_BACKOFF: Duration = Duration::from_secs(4);
const MAX_RATE_LIMIT_BACKOFF: Duration = Duration::from_secs(30);

/// The wait after `failures` consecutive failures, counted from 1. The wait doubles each time, with jitter so that
/// calls which failed together do not retry together.
pub fn backoff(failures: u32) -> Duration {
    exponential_backoff(failures, 2, MAX_BACKOFF)
}

/// Like [`backoff`], for a rate limit. Most quotas reset every minute, so nine waits add up to more than a minute.
pub fn rate_limit_backoff(failures: u32) -> Duration {
    exponential_backoff(failures, 3, MAX_RATE_LIMIT_BACKOFF)
}

fn exponential_backoff(failures: u32, factor: u32, max: Duration) -> Duration {
    let full = FIRST_BACKOFF.saturating_mul(factor.saturating_pow(failures.saturating_sub(1))).min(max);
    shorten_in_tests(full.mul_f64(0.5 + fastrand::f64() / 2.0))
}

/// Divides a wait by 200 in a debug build with `MOOT_HURRY` set, so that tests of retries are quick.
pub(super) fn shorten_in_tests(wait: Duration) -> Duration {
    if cfg!(debug_assertions) && std::env::var_os("MOOT_HURRY").is_some() { wait / 200 } else { wait }
}

/// The wait that the header `retry-after-ms` or `Retry-After` asks for. The latter holds seconds or a date.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |name| header(name)?.parse::<f64>().ok().filter(|number| *number >= 0.0);
    let date = |name| DateTimeParser::new().parse_timestamp(header(name)?).ok();
    // Compare with the server's own clock, if the response has a `Date` header.
    let until_date = || Some(date("retry-after")?.duration_since(date("date").unwrap_or_else(Timestamp::now)));
    let seconds = (number("retry-after-ms").map(|milliseconds| milliseconds / 1000.0))
        .or_else(|| number("retry-after"))
        .or_else(|| Some(until_date()?.as_secs_f64().max(0.0)))?;
    Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(headers: &[(&str, &str)]) -> Option<Duration> {
        retry_after(&headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect())
    }

    #[test]
    fn retry_after_is_seconds_milliseconds_or_a_date() {
        assert_eq!(wait(&[("retry-after", "1.5")]), Some(Duration::from_millis(1500)));
        assert_eq!(wait(&[("retry-after", "9"), ("retry-after-ms", "250")]), Some(Duration::from_millis(250)));
        let now = "Wed, 21 Oct 2015 07:28:00 GMT";
        let later = "Wed, 21 Oct 2015 07:28:30 GMT";
        assert_eq!(wait(&[("retry-after", later), ("date", now)]), Some(Duration::from_secs(30)));
        assert_eq!(wait(&[("retry-after", later)]), Some(Duration::ZERO));
        assert_eq!(wait(&[("retry-after", "1e99")]), Some(Duration::MAX));
        for nonsense in ["soon", "-1", "NaN", ""] {
            assert_eq!(wait(&[("retry-after", nonsense)]), None);
        }
    }

    #[test]
    fn the_waits_between_ten_attempts_outlast_a_quota_for_the_minute() {
        assert!((1..10).map(rate_limit_backoff).sum::<Duration>() > Duration::from_secs(70));
    }

    #[test]
    fn backoff_starts_short_and_stays_bounded() {
        assert!(backoff(1) <= FIRST_BACKOFF);
        assert!((MAX_BACKOFF / 2..=MAX_BACKOFF).contains(&backoff(u32::MAX)));
    }
}
