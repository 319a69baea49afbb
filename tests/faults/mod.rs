//! The built-in workflows against a model and forges that fail by a seed, with kills. See docs/reliability.md.

mod chaos;
mod controls;
mod fault;
mod oracles;
mod project;
mod reviewer;
mod scenarios;
mod trial;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::{env, thread};

use chaos::Plan;
use scenarios::SCENARIOS;
use trial::{Binary, Trial};

fn setting(name: &str, usual: u64) -> u64 {
    env::var(name).map_or(usual, |value| value.parse().unwrap_or_else(|_| panic!("{name} must be a whole number")))
}

/// Runs mostly wait, so more of them go at once than there are cores.
fn side_by_side(numbers: Range<u64>, work: impl Fn(u64) + Sync) {
    let numbers = Mutex::new(numbers);
    let next = || numbers.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..setting("MOOT_FAULT_JOBS", 4) {
            scope.spawn(|| std::iter::from_fn(next).for_each(&work));
        }
    });
}

#[test]
fn the_promises_hold_whatever_fails() {
    let first = setting("MOOT_FAULT_SEED", 0);
    let runs = setting("MOOT_FAULT_RUNS", SCENARIOS.len() as u64);
    let tally = Mutex::new(BTreeMap::<String, usize>::new());
    let broken = Mutex::new(Vec::new());
    side_by_side(first..first + runs, |seed| {
        let scenario = &SCENARIOS[seed as usize % SCENARIOS.len()];
        let plan = Plan::of(seed);
        let mut trial = Trial::new(scenario, plan, Binary::chosen());
        let verdict = trial.run();
        let chaos = trial.chaos();
        let ending = if verdict.is_ok() { trial.report["status"].as_str().unwrap() } else { "in a broken promise" };
        let mut tally = tally.lock().unwrap();
        let mut count = |what: &str, number: usize| *tally.entry(what.into()).or_default() += number;
        count(&format!("runs that ended {ending}"), 1);
        count("processes", trial.processes);
        count("kills", trial.kills);
        count("posts", oracles::posts(&trial).len());
        count("patches", chaos.record.patches.len());
        chaos.record.faults.iter().for_each(|fault| count(&format!("faults: {fault:?}"), 1));
        if let Err(complaint) = verdict {
            let words = scenario.words;
            let log = chaos.record.log.join("\n");
            let report = &trial.report;
            eprintln!("seed {seed}, `{words}`: {complaint}\n{plan:?}\n{log}\n{report:#}");
            eprintln!("replay: MOOT_FAULT_SEED={seed} MOOT_FAULT_RUNS=1 cargo test --test cli whatever_fails\n");
            broken.lock().unwrap().push(seed);
        }
    });
    println!("{:#?}", tally.lock().unwrap());
    assert_eq!(*broken.lock().unwrap(), [0; 0], "these seeds broke a promise");
}
