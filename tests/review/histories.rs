//! Random histories of a branch. After every step, the incremental review has the findings that `--full` has, and
//! those are the planted ones. `MOOT_TEST_HISTORIES=N` plays more of them.

use std::collections::{BTreeMap, HashSet};
use std::{env, fs};

use fastrand::Rng;

use super::planted::*;
use super::*;

const HISTORIES: u64 = 3;
const STEPS: usize = 12;
const CORE: &str = "\n\ndef base_one():\n    return 1\n\n\ndef base_two():\n    return 2\n";

#[derive(Clone)]
struct Call {
    /// Two functions make two findings on one line.
    functions: Vec<String>,
    argument: usize,
    is_wrapped: bool,
}

#[derive(Clone)]
struct Function {
    number: usize,
    calls: Vec<Call>,
}

/// What the branch adds, by path. `core.py` is in the base, and the others are new.
type Files = BTreeMap<String, Vec<Function>>;

struct History {
    rng: Rng,
    team: Team,
    sandbox: Sandbox,
    files: Files,
    earlier: Vec<Files>,
    /// What main has put at the top of `core.py`.
    header: String,
    count: usize,
    model: String,
    dismissed: HashSet<String>,
    open: Vec<Value>,
}

#[test]
fn an_incremental_review_has_the_findings_of_a_full_one() {
    for seed in 0..env::var("MOOT_TEST_HISTORIES").map_or(HISTORIES, |count| count.parse().unwrap()) {
        let mut history = History::new(seed);
        for _ in 0..STEPS {
            let step = history.step();
            eprintln!("seed {seed}: {step}");
            history.check(step);
        }
    }
}

impl History {
    fn new(seed: u64) -> Self {
        let team = Team::new();
        let header = "import os\n".to_owned();
        let sandbox = Sandbox::branch(&[("core.py", &format!("{header}{CORE}"))], &[("NOTES.md", "Notes.\n")]);
        let mut history = Self {
            rng: Rng::with_seed(seed),
            sandbox: sandbox.model(&team.model),
            team,
            files: Files::from([("core.py".into(), Vec::new()), ("app.py".into(), Vec::new())]),
            earlier: Vec::new(),
            header,
            count: 0,
            model: "openai/first".into(),
            dismissed: HashSet::new(),
            open: Vec::new(),
        };
        (0..4).for_each(|_| history.add_function());
        history.commit();
        history.check("start");
        history
    }

    fn fresh(&mut self) -> usize {
        self.count += 1;
        self.count
    }

    fn new_call(&mut self) -> Call {
        let kinds = ["unsafe", "unsafe", "noisy", "suspect", "plain", "plain"];
        let depth = if self.rng.u8(..5) == 0 { 2 } else { 1 };
        let functions = (0..depth).map(|_| format!("{}_{}", self.rng.choice(kinds).unwrap(), self.fresh())).collect();
        Call { functions, argument: self.fresh(), is_wrapped: false }
    }

    fn any_path(&mut self) -> String {
        self.rng.choice(self.files.keys()).unwrap().clone()
    }

    fn put(&mut self, function: Function) {
        let path = self.any_path();
        let functions = self.files.get_mut(&path).unwrap();
        functions.insert(self.rng.usize(..=functions.len()), function);
    }

    fn add_function(&mut self) {
        let calls = (0..self.rng.usize(1..4)).map(|_| self.new_call()).collect();
        let number = self.fresh();
        self.put(Function { number, calls });
    }

    fn any_function(&mut self) -> Option<&mut Function> {
        self.rng.choice(self.files.values_mut().flatten().collect::<Vec<_>>())
    }

    fn any_call(&mut self) -> Option<&mut Call> {
        self.rng.choice(self.files.values_mut().flatten().flat_map(|it| &mut it.calls).collect::<Vec<_>>())
    }

    fn take_function(&mut self) -> Option<Function> {
        let path = self.any_path();
        let functions = self.files.get_mut(&path).filter(|functions| !functions.is_empty())?;
        Some(functions.remove(self.rng.usize(..functions.len())))
    }

    fn step(&mut self) -> &'static str {
        let steps = [
            "add",
            "insert",
            "copy",
            "fix",
            "delete line",
            "delete function",
            "rename variable",
            "rename function",
            "rename file",
            "move",
            "reformat",
            "revert",
            "rebase",
            "merge",
            "dismiss",
            "failed call",
            "model",
        ];
        let step = self.rng.choice(steps).unwrap();
        let before = self.files.clone();
        let fresh = self.fresh();
        match step {
            "add" | "failed call" => self.add_function(),
            "insert" => {
                let call = self.new_call();
                self.any_function()
                    .into_iter()
                    .for_each(|it| it.calls.insert(fresh % (it.calls.len() + 1), call.clone()));
            }
            "copy" => {
                let calls = self.any_call().cloned().into_iter().collect();
                self.put(Function { number: fresh, calls });
            }
            "fix" => self.any_call().into_iter().for_each(|call| call.functions[0] = format!("plain_{fresh}")),
            "delete line" => {
                let function = self.any_function().filter(|it| !it.calls.is_empty());
                function.into_iter().for_each(|it| _ = it.calls.remove(fresh % it.calls.len()));
            }
            "delete function" => _ = self.take_function(),
            "rename variable" => self.any_call().into_iter().for_each(|call| call.argument = fresh),
            "rename function" => self.any_function().into_iter().for_each(|function| function.number = fresh),
            "rename file" => {
                let path = self.files.keys().find(|path| *path != "core.py").unwrap().clone();
                let functions = self.files.remove(&path).unwrap();
                self.files.insert(format!("app{fresh}.py"), functions);
            }
            "move" => self.take_function().into_iter().for_each(|function| self.put(function)),
            "reformat" => {
                self.any_function().into_iter().flat_map(|it| &mut it.calls).for_each(|it| it.is_wrapped ^= true)
            }
            "revert" => self.files = self.earlier.pop().unwrap_or(before.clone()),
            "rebase" | "merge" => self.follow_main(step, fresh),
            "dismiss" => self.dismiss(),
            _ => self.model = format!("openai/model{fresh}"),
        }
        self.earlier.push(before);
        self.commit();
        if step == "failed call" {
            self.fail_once();
        }
        step
    }

    fn follow_main(&mut self, how: &str, fresh: usize) {
        self.header = format!("import module{fresh}\n{}", self.header);
        self.sandbox.git(&["checkout", "-q", "main"]);
        self.sandbox.commit("Import", &[("core.py", &format!("{}{CORE}", self.header))]);
        self.sandbox.git(&["checkout", "-q", "feature"]);
        self.sandbox.git(&[how, "-q", "main"]);
    }

    fn dismiss(&mut self) {
        let Some(finding) = self.rng.choice(&self.open).cloned() else { return };
        self.dismissed.insert(PLANTED.find(finding["message"].as_str().unwrap()).unwrap().as_str().into());
        let later =
            self.team.review(&self.sandbox, &["--model", &self.model, "--dismiss", finding["id"].as_str().unwrap()]);
        assert_eq!(later.ids().len(), self.open.len() - 1, "{:#}", later.report);
    }

    fn fail_once(&mut self) {
        self.any_call().into_iter().for_each(|call| call.is_wrapped ^= true);
        self.commit();
        self.team.have(self.rng.choice(["reviewer", "juror", "rechecker"]).unwrap(), outage());
        let report = self.sandbox.moot(&["run", "--format", "json", "--no-cache", "--model", &self.model]).json();
        let has_error = self.planted().iter().any(|bug| bug.contains("unsafe"));
        assert!(!has_error || report["verdict"] != "pass", "{report:#}");
        self.team.restore();
    }

    fn text(&self, path: &str) -> String {
        let call = |call: &Call| {
            let opened: String = call.functions.iter().map(|function| format!("{function}(")).collect();
            let closed = ")".repeat(call.functions.len());
            match call.is_wrapped {
                true => format!("    total += {opened}\n        value{},\n    {closed}\n", call.argument),
                false => format!("    total += {opened}value{}{closed}\n", call.argument),
            }
        };
        let function = |it: &Function| {
            let calls: String = it.calls.iter().map(call).collect();
            format!("\n\ndef work{}(total):\n{calls}    return total\n", it.number)
        };
        let top = if path == "core.py" { format!("{}{CORE}", self.header) } else { "import core\n".into() };
        top + &self.files[path].iter().map(function).collect::<String>()
    }

    fn commit(&self) {
        self.sandbox.git(&["rm", "-q", "--ignore-unmatch", "app*.py"]);
        self.files.keys().for_each(|path| _ = self.sandbox.write(path, self.text(path)));
        self.sandbox.commit("Work", &[]);
    }

    /// The real bugs, except those of which any copy was dismissed.
    fn planted(&self) -> Vec<String> {
        let mut planted = Vec::new();
        for path in self.files.keys() {
            for (number, line) in (1..).zip(self.text(path).lines()) {
                let bugs = PLANTED.find_iter(line).map(|bug| bug.as_str());
                let real = bugs.filter(|bug| !bug.starts_with("suspect") && !self.dismissed.contains(*bug));
                planted.extend(real.map(|bug| format!("{path}:{number} {bug}")));
            }
        }
        planted.sort();
        planted
    }

    /// Runs a full review on a copy of the memory, which has the dismissals.
    fn full_review(&self) -> Value {
        let home = tempfile::tempdir().unwrap();
        fs::create_dir(home.path().join("memory")).unwrap();
        for file in fs::read_dir(self.sandbox.home().join("moot/memory")).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), home.path().join("memory").join(file.file_name())).unwrap();
        }
        let mut command = self.sandbox.command(&["run", "--full", "--format", "json", "--model", &self.model]);
        crate::support::RunResult::from(command.env("MOOT_HOME", home.path()).output().unwrap()).exits(0).json()
    }

    fn check(&mut self, step: &str) {
        let now = self.team.review(&self.sandbox, &["--model", &self.model]);
        let files: String = self.files.keys().map(|path| format!("--- {path}\n{}", self.text(path))).collect();
        let story = format!("after `{step}`\n{files}\n{}", now.report["output"].as_str().unwrap());
        let mut open = now.list("findings");
        assert_eq!(open, places(&self.full_review()["findings"]), "{story}");
        open.retain(|place| !self.dismissed.contains(place.split(' ').nth(1).unwrap()));
        assert_eq!(open, self.planted(), "{story}");
        assert_eq!(now.ids().len(), HashSet::<String>::from_iter(now.ids()).len(), "{story}");

        if ["rebase", "merge", "dismiss"].contains(&step) {
            assert_eq!(now.asked.len(), 0, "{story}");
        }
        if ["rename variable", "rename function", "rename file", "move", "reformat", "model"].contains(&step) {
            let ids = now.ids();
            assert!(self.open.iter().all(|it| ids.iter().any(|id| it["id"] == *id)), "{story}\n{:#?}", self.open);
        }
        self.open = now.report["findings"].as_array().unwrap().clone();
    }
}
