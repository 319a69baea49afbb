//! Waits for what another process does.

use std::thread;
use std::time::{Duration, Instant};

/// Shorter than the `sleep 300` with which tests keep a process alive, so that a leaked process fails its test.
const DEADLINE: Duration = Duration::from_secs(120);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// Looks often at first, so that a test can act within a short moment, and less often as the wait grows.
#[track_caller]
pub fn wait_until(holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < DEADLINE, "the condition did not hold within {DEADLINE:?}");
        thread::sleep((started.elapsed() / 1000).clamp(Duration::from_millis(1), LONGEST_PAUSE));
    }
}
