//! Tests the validator, also against a JSON Schema validator on random forms.

use std::sync::Arc;

use fastrand::Rng;
use serde_json::json;

use super::*;
use crate::language::expr::{Field, Record, Type};

fn form_of(fields: impl IntoIterator<Item = (&'static str, Field)>) -> AnswerForm {
    let fields = fields.into_iter().map(|(name, field)| (name.into(), field)).collect();
    AnswerForm::of(&Type::Record(Arc::new(Record { fields, ..Record::default() })), &[]).unwrap()
}

fn review() -> AnswerForm {
    form_of([("findings", Type::list(Type::Record(Arc::new(Record::finding()))).into())])
}

#[test]
fn a_fault_names_its_place() {
    let good = json!({"severity": "note", "message": "m", "quote": "q"});
    let answer = json!({"findings": [good, good, {"severity": "grave", "quote": "q"}]});
    assert_eq!(
        validate(&review(), &answer).unwrap_err(),
        [
            r#"findings[2].severity: expected one of "error"|"warning"|"note", found "grave""#,
            "findings[2].message: missing; expected a string",
        ]
    );
}

#[test]
fn a_certain_meaning_is_accepted() {
    let answer = json!({"findings": [{"severity": "ERROR", "message": "m", "quote": "q", "line": "12-14", "id": 1}]});
    let finding = json!({"severity": "error", "message": "m", "fix": null, "path": null, "quote": "q", "line": 12});
    assert_eq!(validate(&review(), &answer).unwrap().json.to_string(), json!({"findings": [finding]}).to_string());
}

#[test]
fn nothing_is_never_read_as_an_empty_answer() {
    for answer in [json!({}), json!({"findings": null}), json!({"issues": []}), json!([]), json!({"findings": ""})] {
        assert!(validate(&review(), &answer).is_err(), "{answer}");
    }
    assert!(validate(&form_of([("note", Type::String.optional().into())]), &json!({})).is_err());
}

#[test]
fn a_long_text_is_cut_at_a_word() {
    let cut = |words, max, text: &str| {
        let form = form_of([("text", Field { words, max, ..Type::String.into() })]);
        let valid = validate(&form, &json!({"text": text})).unwrap();
        assert_eq!(valid.overlong.is_empty(), valid.json["text"] == text);
        valid.json["text"].as_str().unwrap().to_owned()
    };
    assert_eq!(cut(Some(2), None, " one  two, three"), " one  two…");
    assert_eq!(cut(Some(3), None, "one two three "), "one two three ");
    assert_eq!(cut(None, Some(10), "one two three"), "one two…");
    assert_eq!(cut(None, Some(8), "one two three"), "one two…");
    assert_eq!(cut(None, Some(3), "文件很长"), "文件…");
}

fn random_field(rng: &mut Rng, depth: usize) -> Field {
    let ty = match rng.usize(..if depth == 0 { 6 } else { 9 }) {
        0 => Type::Bool,
        1 => Type::Int,
        2 => Type::Number,
        3 => Type::String,
        4 => Type::one_of(["low", "high"]),
        5 => Type::one_of([1, 2]),
        6 => Type::list(random_field(rng, depth - 1).ty),
        7 => random_field(rng, depth - 1).ty.optional(),
        _ => random_record(rng, depth - 1),
    };
    Field { max: rng.bool().then(|| rng.usize(1..5)), ..ty.into() }
}

fn random_record(rng: &mut Rng, depth: usize) -> Type {
    let fields = ["a", "b", "c"][..rng.usize(1..4)].iter().map(|name| (name.to_string(), random_field(rng, depth)));
    Type::Record(Arc::new(Record { fields: fields.collect(), ..Record::default() }))
}

/// A mostly well-typed answer. Unless `sloppy` is set, its mistakes are all of kinds that the validator rejects.
fn random_answer(rng: &mut Rng, form: &AnswerForm, sloppy: bool) -> Json {
    if rng.usize(..12) == 0 {
        let wrong = [json!(null), json!(true), json!(1.5), json!("x"), json!([]), json!({}), json!("2"), json!("LOW")];
        return wrong[rng.usize(..if sloppy { 8 } else { 6 })].clone();
    }
    match form {
        AnswerForm::Bool => rng.bool().into(),
        AnswerForm::Int { .. } | AnswerForm::Number { .. } => rng.i64(-2..5).into(),
        AnswerForm::Text { .. } => "é b cd".chars().take(rng.usize(..6)).collect::<String>().into(),
        AnswerForm::Choice(choices) => rng.choice(choices).unwrap().clone(),
        AnswerForm::List { item, .. } => (0..rng.usize(..4)).map(|_| random_answer(rng, item, sloppy)).collect(),
        AnswerForm::Optional(inner) => random_answer(rng, inner, sloppy),
        AnswerForm::Record { asked_fields, .. } => {
            let skipped = if sloppy { rng.usize(..8) } else { usize::MAX };
            let asked = asked_fields.iter().enumerate().filter(|(index, _)| *index != skipped);
            asked.map(|(_, asked)| (asked.name.clone(), random_answer(rng, &asked.form, sloppy))).collect()
        }
    }
}

#[test]
fn the_validator_agrees_with_the_schema_that_the_model_gets() {
    let mut rng = Rng::with_seed(7);
    let mut verdicts = [0, 0];
    for _ in 0..150 {
        let form = AnswerForm::of(&random_record(&mut rng, 3), &[]).unwrap();
        let schema = form.schema().json;
        let reference = jsonschema::validator_for(&schema).unwrap();
        for round in 0..40 {
            let sloppy = round % 2 == 0;
            let answer = random_answer(&mut rng, &form, sloppy);
            let ours = validate(&form, &answer).ok();
            let theirs = reference.is_valid(&answer);
            verdicts[usize::from(theirs)] += 1;
            assert_eq!(ours.as_ref().is_some_and(|valid| valid.json == answer), theirs, "{answer} for {schema}");
            if let Some(valid) = ours {
                assert!(reference.is_valid(&valid.json), "{answer} became {} for {schema}", valid.json);
                assert!(theirs || sloppy || !valid.overlong.is_empty(), "{answer} passed for {schema}");
            }
        }
    }
    assert!(verdicts.iter().all(|&count| count > 1000), "{verdicts:?}");
}
