//! Applies a vote's changes to an item: `lower` rules, and the voters' corrections.

use crate::language::compiler::program::{Correction, Vote};
use crate::language::expr::{Type, Value, value};

/// Sets the field of `judged` to one grade below its grade in the original `item`.
pub fn lowered(judged: Value, item: &Value, field: &str, ty: &Type) -> Value {
    let grades = ty.choices().unwrap_or_default();
    let grade = value::field(item, field);
    match grades.iter().skip_while(|known| **known != grade).nth(1) {
        Some(milder) => with_field(&judged, field, ty, milder),
        None => judged,
    }
}

/// Sets the field to the value that at least `needs` voters gave, and keeps its very first value in another field.
pub fn corrected(item: Value, vote: &Vote, correction: &Correction, ballots: &[Value], needs: usize) -> Value {
    let counts = |ballot: &&Value| match &vote.cite {
        None => true,
        Some(cited) => {
            let path = value::field(&value::field(ballot, "citation"), "path");
            !path.is_none() && value::field(ballot, "choice").as_str() != Some(cited)
        }
    };
    let Correction { field, ty, .. } = correction;
    let current = value::field(&item, field);
    let given: Vec<Value> = ballots.iter().filter(counts).map(|ballot| value::field(ballot, field)).collect();
    let agreed = match ty.choices() {
        Some(grades) => mildest(&grades, &current, &given, needs),
        None => wording(&current, &given, needs),
    };
    let Some(agreed) = agreed else { return item };
    let original = Some(value::field(&item, &correction.original())).filter(|it| !it.is_none()).unwrap_or(current);
    value::with(&with_field(&item, field, ty, &agreed), [(correction.original(), original)])
}

/// The mildest grade that `needs` voters support. A vote for a grade also supports each grade on the way down to it.
fn mildest(grades: &[Value], current: &Value, given: &[Value], needs: usize) -> Option<Value> {
    let below = &grades[grades.iter().position(|grade| grade == current)? + 1..];
    let is_agreed = |at: &usize| given.iter().filter(|grade| below[*at..].contains(grade)).count() >= needs;
    (0..below.len()).rfind(is_agreed).map(|at| below[at].clone())
}

fn wording(current: &Value, given: &[Value], needs: usize) -> Option<Value> {
    let is_new = |text: &&str| !text.is_empty() && Some(*text) != current.as_str().map(str::trim);
    let texts: Vec<&str> = given.iter().filter_map(Value::as_str).map(str::trim).filter(is_new).collect();
    texts.first().filter(|_| texts.len() >= needs).map(|text| Value::from(*text))
}

/// Sets a field. A finding's `level` is updated along with its severity.
fn with_field(item: &Value, field: &str, ty: &Type, new: &Value) -> Value {
    let level = match (ty, new.as_str()) {
        (Type::Grade(scale), Some(new)) if field == "severity" && !value::field(item, "level").is_none() => {
            scale.level(new)
        }
        _ => None,
    };
    value::with(item, [(field, new.clone())].into_iter().chain(level.map(|level| ("level", level.name().into()))))
}
