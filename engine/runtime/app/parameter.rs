//! Converts the words given for an arg or a flag into its value.

use std::path::Path;

use crate::language::compiler::program::Parameter;
use crate::language::expr::{Type, Value, value};
use crate::language::syntax::Source;
use crate::util::suggest;

pub fn read(parameter: &Parameter, words: &[&str], dir: &Path) -> Result<Value, String> {
    let one = |ty: &Type, word: &str| {
        scalar(parameter, ty.required(), word, dir)
            .map_err(|why| format!("{} cannot be `{word}`: {why}", shown(parameter)))
    };
    match (parameter.ty.required(), words) {
        (Type::List(item), _) if parameter.is_flag => {
            words.iter().flat_map(|word| listed(word)).map(|word| one(item, word)).collect()
        }
        (Type::List(item), _) => words.iter().map(|word| one(item, word)).collect(),
        (ty, [word]) => one(ty, word),
        _ => Err(format!("{} takes one value", shown(parameter))),
    }
}

/// Splits `a,b` at its commas. A comma between braces is part of a glob.
pub fn listed(word: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let is_separator = move |next| {
        depth += i32::from(next == '{') - i32::from(next == '}');
        next == ',' && depth <= 0
    };
    word.split(is_separator).map(str::trim).filter(|item| !item.is_empty())
}

fn scalar(parameter: &Parameter, ty: &Type, word: &str, dir: &Path) -> Result<Value, String> {
    let number = match ty {
        _ if parameter.is_file => {
            return Source::read(&dir.join(word))
                .map(|file| file.text.clone().into())
                .map_err(|error| error.to_string());
        }
        Type::Bool => {
            return match word.to_lowercase().as_str() {
                "true" | "1" | "yes" | "on" => Ok(true.into()),
                "false" | "0" | "no" | "off" => Ok(false.into()),
                _ => Err("expected `true` or `false`".into()),
            };
        }
        Type::Int => Value::from(word.parse::<i64>().map_err(|_| "expected a whole number")?),
        Type::Number => word.parse::<f64>().ok().filter(|number| number.is_finite()).ok_or("expected a number")?.into(),
        _ => {
            let choices = ty.choices().unwrap_or_default();
            let choice = choices.iter().find(|choice| value::to_text(choice).eq_ignore_ascii_case(word)).cloned();
            let hint =
                |_| suggest::hint(word, choices.iter().map(value::to_text)).unwrap_or("there are no choices".into());
            return ty.conform(choice.unwrap_or_else(|| word.into())).map_err(hint);
        }
    };
    match (parameter.min, parameter.max) {
        (Some(min), _) if number < min.into() => Err(format!("the least is {min}")),
        (_, Some(max)) if number > max.into() => Err(format!("the most is {max}")),
        _ => Ok(number),
    }
}

pub fn shown(parameter: &Parameter) -> String {
    if parameter.is_flag { format!("--{}", parameter.name) } else { format!("<{}>", parameter.key.to_uppercase()) }
}
