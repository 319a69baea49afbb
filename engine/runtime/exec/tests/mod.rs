//! Compares the executor with a plain interpreter, on random programs and a paused clock.
#![allow(clippy::unwrap_used)]

mod reference;
mod script;
mod world;

use std::collections::BTreeSet;

use world::Seeds;

const UNLIMITED: usize = 100_000;

/// `MOOT_TEST_PROGRAMS` sets the number of programs.
fn program_seeds() -> std::ops::Range<u64> {
    0..std::env::var("MOOT_TEST_PROGRAMS").map_or(60, |count| count.parse().unwrap())
}

#[tokio::test(start_paused = true)]
async fn any_number_of_jobs_gives_the_outcome_of_written_order_and_enough_take_the_critical_path() {
    let mut seen = BTreeSet::new();
    for seed in program_seeds() {
        let workflow = script::generate(seed);
        let kdl = script::kdl(&workflow);
        let program = world::compile(&kdl);
        for (latencies, jobs) in (0..).zip([1, 2, 5, UNLIMITED, UNLIMITED]) {
            let seeds = Seeds { answers: seed + latencies / 2, latencies };
            let expected = reference::interpret(&workflow, seeds);
            let (observed, max_working) = world::execute(&program, seeds, jobs).await;
            let case = format!("seed {seed}, {jobs} jobs\n{kdl}");
            assert_eq!((&observed.trace, &observed.ending), (&expected.trace, &expected.ending), "{case}");
            assert!(max_working <= jobs, "{max_working} at work, {case}");
            if jobs == UNLIMITED {
                let took = observed.millis;
                let critical = expected.millis;
                assert!(took.abs_diff(critical) <= critical / 20, "{took} ms for a path of {critical}, {case}");
            }
            let lines = observed.trace.iter().chain([&observed.ending]);
            seen.extend(lines.filter_map(|line| line.split(' ').next()).map(String::from));
        }
    }
    let kinds = ["ask", "fail", "failed", "gap", "post", "print", "reject", "result", "stop", "write"];
    assert_eq!(seen.into_iter().collect::<Vec<_>>(), kinds, "the programs do not reach every kind of outcome");
}
