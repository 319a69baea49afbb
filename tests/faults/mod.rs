//! Runs the built-in workflows against a model and forges that fail as a seed decides, and kills moot as it works.
//! See docs/reliability.md.

mod assistant;
mod chaos;
mod controls;
mod fault;
mod model;
mod oracles;
mod process;
mod project;
mod scenarios;
mod tally;
mod trial;

use std::ops::Range;
use std::sync::Mutex;
use std::{env, thread};

use chaos::Plan;
use process::Binary;
use scenarios::SCENARIOS;
use tally::Tally;
use trial::Trial;

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |value| value.parse().unwrap_or_else(|_| panic!("{name} must be a whole number")))
}

/// Runs mostly wait, so more of them go at once than there are cores.
fn in_parallel(numbers: Range<u64>, work: impl Fn(u64) + Sync) {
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
    let tally = Mutex::new(Tally::default());
    let failed_seeds = Mutex::new(Vec::new());
    in_parallel(first..first + runs, |seed| {
        let scenario = &SCENARIOS[seed as usize % SCENARIOS.len()];
        if !scenario.is_selected() {
            return;
        }
        let plan = Plan::from_seed(seed);
        let mut trial = Trial::new(scenario, plan, Binary::from_env());
        let outcome = trial.run();
        let ending = if outcome.is_ok() { trial.report["status"].as_str().unwrap() } else { "in a broken promise" };
        let mut tally = tally.lock().unwrap();
        tally.add(&format!("runs that ended {ending}"), 1);
        tally.merge(trial.tally());
        if let Err(violation) = outcome {
            let log = trial.chaos().record.log.join("\n");
            eprintln!("seed {seed}, `{}`: {violation}\n{plan:?}\n{log}\n{:#}", scenario.args, trial.report);
            eprintln!("replay: MOOT_FAULT_SEED={seed} MOOT_FAULT_RUNS=1 cargo test --test cli whatever_fails\n");
            failed_seeds.lock().unwrap().push(seed);
        }
    });
    println!("{}", tally.lock().unwrap());
    assert_eq!(*failed_seeds.lock().unwrap(), [0; 0], "these seeds broke a promise");
}
