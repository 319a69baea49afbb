//! Fuzzes the extraction and validation of a model's answer.

use std::sync::Arc;

use super::extract;
use super::form::AnswerForm;
use super::validate::validate;
use crate::language::expr::{Field, Record, Type};
use crate::util::fuzz;

const ANSWER: &str = r#"{"findings": [{"severity": "ERROR", "message": "Größe } \" is off", "fix": null, "path": "a.py",
  "quote": "run(x[0])", "line": "12-14"}], "score": 4, "share": "0.5", "sure": true, "note": "one two 文件 three"}"#;

#[test]
fn an_answer_that_is_taken_fits_its_schema_and_stays_as_it_is() {
    let fields = [
        ("findings", Type::list(Type::Record(Arc::new(Record::finding()))).into()),
        ("score", Field { max: Some(5), ..Type::Int.into() }),
        ("share", Type::Number.into()),
        ("sure", Type::Bool.optional().into()),
        ("note", Field { words: Some(3), max: Some(12), ..Type::String.into() }),
    ];
    let fields = fields.into_iter().map(|(name, field)| (name.into(), field)).collect();
    let form = AnswerForm::of(&Type::Record(Arc::new(Record { fields, ..Record::default() })), &[]).expect("a form");
    let schema = jsonschema::validator_for(&form.schema().json).expect("a schema");
    let wrappings = ["@", "Sure!\n```json\n@\n```\nMore?", "<think>Or {\"score\": 1}\n</think>\nIn `if a { b[0] }`: @"];
    fuzz::run("answers", 3_000, wrappings.map(|it| it.replace('@', ANSWER)), move |input, _| {
        let reply = String::from_utf8_lossy(input);
        assert!(reply.contains(extract::text(&reply)), "a text answer was made up");
        let Some(valid) = extract::json(&reply, &form).ok().and_then(|json| validate(&form, &json).ok()) else {
            return false;
        };
        assert!(schema.is_valid(&valid.json), "it does not fit the schema: {}", valid.json);
        let again = validate(&form, &valid.json).expect("a valid answer stays valid");
        assert!(again.json == valid.json && again.overlong.is_empty(), "validating twice changed more");
        true
    });
}
