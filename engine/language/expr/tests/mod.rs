//! The small workflow in which the tests check and run expressions.

mod checking;
mod filters;
mod running;
mod templates;
mod types;

use std::sync::Arc;

use indexmap::IndexMap;
use minijinja::value::Serde;
use serde_json::json;

use super::*;
use crate::language::syntax::Source;
use crate::review::{Change, ChangeInfo, ChangeKind, Grade, Level, MemorySnapshot, Scale, diff};

struct Workflow {
    names: IndexMap<&'static str, (Type, Value)>,
    files: Vec<(&'static str, &'static str)>,
}

fn scale() -> Arc<Scale> {
    let grades =
        [("Blocker", Level::Error), ("Major", Level::Warning), ("Minor", Level::Warning), ("Nit", Level::Note)];
    Arc::new(Scale {
        name: "grade".into(),
        grades: grades.map(|(name, level)| Grade { name: name.into(), level }).into(),
    })
}

fn personas() -> Arc<Roster> {
    let member = |known: &str, name: &str, facts: &[(&str, Value)]| {
        let facts = facts.iter().map(|(key, value)| (key.to_string(), value.clone())).collect();
        let member =
            Member { role: Role::Persona, name: name.into(), model: None, persona: None, paths: Vec::new(), facts };
        (known.to_owned(), Arc::new(member))
    };
    let members = [
        member("shadow", "shadow", &[("role", "Eye".into()), ("is_boss", true.into())]),
        member("hunt-dog", "hunt-dog", &[("role", "Bugs".into())]),
        member("hermit", "cave.hermit", &[("role", "Style".into())]),
    ];
    Arc::new(Roster { role: Role::Persona, members: members.into() })
}

fn row() -> Type {
    let mut row = Record { name: Some("row".into()), ..Record::finding() };
    row.fields["severity"].ty = Type::Grade(scale());
    row.fields.insert("who".into(), Type::Member(personas()).into());
    Type::Record(row.into())
}

fn finding(path: &str, line: u32, quote: &str, severity: &str, by: &str) -> Value {
    let finding = json!({
        "path": path, "line": line, "end_line": line + quote.lines().count() as u32 - 1, "side": "new", "in_diff": true,
        "quote": quote, "severity": severity, "level": scale().level(severity), "message": format!("{by}@{line}"),
        "by": [by], "id": format!("{path}{line}"), "who": "shadow",
    });
    row().conform(Serde(finding).into()).unwrap()
}

impl Workflow {
    fn new() -> Self {
        let patch =
            "--- a/src/a.py\n+++ b/src/a.py\n@@ -1 +1 @@\n-old\n+new\n--- a/b.md\n+++ b/b.md\n@@ -1,0 +2 @@\n+more\n";
        let snapshot = MemorySnapshot::new([], [("src/a.py", "new\n"), ("lib.py", "far\n")]);
        let change = Change::new(
            ChangeInfo::new(ChangeKind::Branch),
            diff::parse(patch.as_bytes()).unwrap(),
            Arc::new(snapshot),
        );
        let rows = [
            finding("src/a.py", 1, "new", "Minor", "ann"),
            finding("b.md", 2, "more", "Blocker", "bob"),
            finding("lib.py", 1, "far", "Major", "ann"),
        ];
        let member = Type::Member(personas());
        let post = Type::record([("url", Type::String), ("tags", Type::list(Type::String).optional())]);
        let typed = |ty: Type, json: serde_json::Value| (ty.clone(), ty.conform(Serde(json).into()).unwrap());
        let names = [
            ("change", (Type::Change, value::change(change.into()))),
            ("rows", (Type::list(row()), rows.into_iter().collect())),
            ("personas", (personas().ty(), personas().value())),
            ("who", typed(member.clone(), json!("shadow"))),
            ("crew", typed(Type::list(member), json!(["hermit", "hunt_dog"]))),
            ("verdict", typed(Type::one_of(["block", "pass"]), json!("pass"))),
            ("score", typed(Type::one_of([1, 2, 3]), json!(2))),
            (
                "args",
                typed(Type::record([("no_verify", Type::Bool), ("n", Type::Int)]), json!({"no_verify": true, "n": 3})),
            ),
            ("post", typed(post.clone().optional(), json!({"url": "u"}))),
            ("skipped", typed(post.optional(), json!(null))),
            ("nothing", typed(Type::None, json!(null))),
            ("loose", typed(Type::Any, json!({"a": "x", "b": null, "name": "shadow"}))),
            ("said", typed(Type::String, json!("{{ 1 + 1 }} <b>"))),
        ];
        Self { names: names.into(), files: Vec::new() }
    }

    fn with_rows(rows: Vec<Value>) -> Self {
        let mut workflow = Self::new();
        workflow.names["rows"].1 = rows.into();
        workflow
    }

    fn check(&self, source: &str, syntax: Syntax) -> Checked {
        check(source, syntax, self, &Facts::default())
    }

    #[track_caller]
    fn run(&self, source: &str, syntax: Syntax) -> Result<Value, EvalError> {
        let checked = self.check(source, syntax);
        assert_eq!(checked.problems, [], "{source}");
        let count = Value::from_function(|option: &str| option.len());
        let value = |name: &str| self.names.get(name).map_or(count.clone(), |(_, value)| value.clone());
        let value = checked
            .compiled
            .evaluate(checked.uses.iter().map(|it| (it.name.as_str().into(), value(&it.name))).collect())?;
        assert!(checked.ty.conform(value.clone()).is_ok(), "{source} is no `{}`: {value:?}", checked.ty);
        Ok(value)
    }

    /// Each case is `SOURCE => TEXT`.
    #[track_caller]
    fn gives(&self, syntax: Syntax, cases: &[&str]) {
        self.compare(cases, |source| match self.run(source, syntax) {
            Ok(value) => value::to_text(&value),
            Err(error) => format!("error: {error}"),
        });
    }

    /// Each case is `SOURCE => SPAN: MESSAGE (HINT)`, where the end may be left out.
    #[track_caller]
    fn refuses(&self, syntax: Syntax, cases: &[&str]) {
        let describe = |source: &str, problem: &Problem| {
            let text =
                problem.file.as_ref().map_or(source.into(), |file| self.include(file, None).unwrap().text.clone());
            format!(
                "{}: {} ({})",
                &text[problem.span.clone()],
                problem.message,
                problem.hint.as_deref().unwrap_or_default()
            )
        };
        let wrong = cases.iter().filter_map(|case| {
            let (source, expected) = case.split_once(" => ").unwrap();
            let problems: Vec<_> = self.check(source, syntax).problems.iter().map(|it| describe(source, it)).collect();
            (problems.len() != 1 || !problems[0].starts_with(expected))
                .then(|| format!("{case}\n  found {problems:?}\n"))
        });
        let wrong: String = wrong.collect();
        assert!(wrong.is_empty(), "{wrong}");
    }

    #[track_caller]
    fn compare(&self, cases: &[&str], outcome: impl Fn(&str) -> String) {
        let wrong = cases.iter().filter_map(|case| {
            let (source, expected) = case.split_once(" => ").unwrap();
            let found = outcome(source);
            (found != expected).then(|| format!("{case}\n  found {found:?}\n"))
        });
        let wrong: String = wrong.collect();
        assert!(wrong.is_empty(), "{wrong}");
    }
}

impl Scope for Workflow {
    fn lookup(&self, name: &str, _: Option<&str>, known: &Facts) -> Option<Type> {
        let (ty, _) = self.names.get(name)?;
        // As if `post` were a step with `when=rows`.
        Some(if name == "post" && known.implies(&Facts::truth_of("rows")) { ty.required().clone() } else { ty.clone() })
    }

    fn names(&self) -> Vec<String> {
        self.names.keys().map(|name| name.to_string()).collect()
    }

    fn scales(&self) -> Arc<[Arc<Scale>]> {
        [scale()].into()
    }

    fn options(&self) -> Option<Arc<[Value]>> {
        Some(["STANDS".into(), "REFUTED".into()].into())
    }

    fn include(&self, path: &str, _: Option<&str>) -> Result<Arc<Source>, String> {
        let (name, text) = self.files.iter().find(|(name, _)| *name == path).ok_or(format!("no file `{path}`"))?;
        Ok(Arc::new(Source { name: (*name).into(), text: (*text).into() }))
    }
}
