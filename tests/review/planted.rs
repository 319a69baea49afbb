//! A scripted team of models, for code with planted bugs. A call of `unsafe_7(…)` is the real error number 7,
//! `noisy_7(…)` is a real note, and `suspect_7(…)` is raised as an error that jurors refute.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use regex::Regex;

use super::*;

pub static PLANTED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(unsafe|noisy|suspect)_\d+").unwrap());

type Override = Box<dyn Fn(&ModelRequest) -> Option<Response> + Send>;

pub struct Team {
    pub model: Model,
    instead: Arc<Mutex<Override>>,
}

impl Team {
    pub fn new() -> Self {
        let instead: Arc<Mutex<Override>> = Arc::new(Mutex::new(Box::new(|_| None)));
        let script = instead.clone();
        let wordings = AtomicUsize::new(0);
        let model = Model::start(move |asked| {
            let overridden = script.lock().unwrap()(asked);
            overridden.unwrap_or_else(|| play(asked, wordings.fetch_add(1, Ordering::Relaxed)))
        });
        Self { model, instead }
    }

    /// Makes the agents with this name give `response` from now on.
    pub fn have(&self, agent: &'static str, response: Response) {
        self.decide(move |asked| asked.step.ends_with(agent).then(|| response.clone()));
    }

    pub fn decide(&self, script: impl Fn(&ModelRequest) -> Option<Response> + Send + 'static) {
        *self.instead.lock().unwrap() = Box::new(script);
    }

    pub fn restore(&self) {
        self.decide(|_| None);
    }

    #[track_caller]
    pub fn review(&self, sandbox: &Sandbox, args: &[&str]) -> Reviewed {
        let before = self.model.asked().len();
        let report = sandbox.moot(&[&["run", "--format", "json", "--no-cache"], args].concat()).exits(0).json();
        Reviewed { report, asked: self.model.asked().split_off(before) }
    }
}

pub struct Reviewed {
    pub report: Value,
    pub asked: Vec<ModelRequest>,
}

impl Reviewed {
    pub fn verdict(&self) -> &str {
        self.report["verdict"].as_str().unwrap()
    }

    /// `path:line bug` for each finding of a list of the result, sorted.
    pub fn list(&self, name: &str) -> Vec<String> {
        places(&self.report["result"][name])
    }

    pub fn ids(&self) -> Vec<String> {
        self.report["findings"].as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap().into()).collect()
    }

    pub fn calls(&self, agent: &str) -> usize {
        self.asked.iter().filter(|asked| asked.step.ends_with(agent)).count()
    }

    /// All that reviewers were shown.
    pub fn shown(&self) -> String {
        self.asked.iter().filter(|asked| asked.step.ends_with("reviewer")).map(ModelRequest::text).collect()
    }
}

pub fn places(findings: &Value) -> Vec<String> {
    let place = |it: &Value| {
        let bug = PLANTED.find(it["message"].as_str().unwrap()).unwrap().as_str();
        format!("{}:{} {bug}", it["path"].as_str().unwrap(), it["line"])
    };
    let mut places: Vec<String> = findings.as_array().unwrap().iter().map(place).collect();
    places.sort();
    places
}

pub fn claim(path: &str, quote: &str, severity: &str, message: &str) -> Value {
    json!({ "path": path, "quote": quote, "severity": severity, "message": message, "lane": "security", "doubt": "Is it called?" })
}

pub fn raising(findings: &[Value]) -> Response {
    answer(json!({ "findings": findings }))
}

pub fn choosing(choice: &str, path: &str, quote: &str) -> Response {
    answer(json!({ "reason": "See there.", "choice": choice, "citation": { "path": path, "quote": quote } }))
}

pub fn outage() -> Response {
    Response::json(400, json!({ "error": { "message": "Not today." } }))
}

fn play(asked: &ModelRequest, wording: usize) -> Response {
    let text = asked.text();
    let fields = |name: &str| {
        let pattern = Regex::new(&format!(r"(?m)^ *{name}:((?: .*)|(?:\n  .*)+)")).unwrap();
        pattern.captures_iter(&text).map(|found| found[1].trim().to_owned()).collect::<Vec<_>>()
    };
    let bugs = || fields("message").iter().map(|it| PLANTED.find(it).unwrap().as_str().to_owned()).collect::<Vec<_>>();
    let cite = |choice| choosing(choice, &fields("path")[0], &fields("quote")[0]);
    let choose = |choice| answer(json!({ "reason": "It is so.", "choice": choice }));
    match asked.step.rsplit('/').next().unwrap() {
        "reviewer" => raising(&shown_bugs(&text, wording)),
        "matcher" => choose(if bugs()[0] == bugs()[1] { "SAME" } else { "DIFFERENT" }),
        "juror" if bugs()[0].starts_with("suspect") => cite("REFUTED"),
        "rechecker" if !fields("quote")[0].contains(&format!("{}(", bugs()[0])) => cite("FIXED"),
        _ => choose("STANDS"),
    }
}

/// Each bug on an added line of the diff, in other words than the last time.
fn shown_bugs(text: &str, wording: usize) -> Vec<Value> {
    let added = Regex::new(r"^ *(\d+) \+ (.*)").unwrap();
    let mut path = "";
    let mut findings = Vec::new();
    for line in text.lines() {
        path = line.strip_prefix("=== ").map_or(path, |header| header.split(' ').next().unwrap());
        let Some(found) = added.captures(line) else { continue };
        for bug in PLANTED.find_iter(&found[2]).map(|bug| bug.as_str()) {
            let severity = if bug.starts_with("noisy") { "note" } else { "error" };
            let mut finding = claim(path, &found[2], severity, &format!("It calls {bug} (wording {wording})."));
            finding["line"] = found[1].parse::<u32>().unwrap().into();
            findings.push(finding);
        }
    }
    findings
}
