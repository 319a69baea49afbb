//! MiniJinja as moot sets it up: strict, fuelled, without escaping, and with one kind of nothing.

use std::cmp::Ordering;
use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, Error, ErrorKind, State, UndefinedBehavior, Value};

use super::{Room, Syntax, cuts, filters, value};
use crate::util::limits::TEXT_MIB;

/// A unit pays for one instruction or for 64 bytes, so this also keeps memory within 1 GiB.
pub const FUEL: u64 = 16 << 20;
const BYTES_PER_FUEL: usize = 64;

static BASE: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_fuel(Some(FUEL));
    environment.set_debug(false);
    environment.set_formatter(|out, state, value| {
        let text = printed(value)?;
        charge(state, text.len())?;
        Ok(out.write_str(&text)?)
    });
    add_guards(&mut environment);
    add_comparisons(&mut environment);
    filters::install(&mut environment);
    environment
});

pub fn new() -> Environment<'static> {
    BASE.clone()
}

pub fn syntax(syntax: Syntax) -> SyntaxConfig {
    static CONFIGS: LazyLock<[SyntaxConfig; 2]> = LazyLock::new(|| {
        [false, true].map(|is_file| {
            let mut builder = SyntaxConfig::builder();
            builder.keep_trailing_newline(true).trim_blocks(is_file).lstrip_blocks(is_file);
            if !is_file {
                // Inline text has no comments: `{#12}` is text.
                builder.comment_delimiters("{\0", "\0}");
            }
            builder.build().unwrap_or_default()
        })
    });
    CONFIGS[usize::from(syntax == Syntax::Template)].clone()
}

pub fn failure(message: impl ToString) -> Error {
    Error::new(ErrorKind::InvalidOperation, message.to_string())
}

pub fn charge(state: &State, bytes: usize) -> Result<(), Error> {
    state.consume_fuel((bytes / BYTES_PER_FUEL) as u64)
}

/// A value as text. A short list can hold one long text many times, so it is weighed before it is written out.
pub fn printed(value: &Value) -> Result<String, Error> {
    fn room_after(room: u64, value: Value) -> Option<u64> {
        if value::is_list(&value) {
            value.try_iter().into_iter().flatten().try_fold(room, room_after)
        } else if value::is_record(&value) {
            value::pairs(&value).map(|(_, field)| field).try_fold(room, room_after)
        } else {
            room.checked_sub(value.as_str().map_or(1, |text| text.len() as u64))
        }
    }
    room_after(TEXT_MIB.bytes(), value.clone()).ok_or(Error::from(ErrorKind::WriteFailure))?;
    Ok(value::to_text(value))
}

/// A value that was just built, unless it is too large.
pub fn bounded(value: Value) -> Result<Value, Error> {
    if value.as_str().is_some_and(|text| text.len() as u64 > TEXT_MIB.bytes()) {
        return Err(ErrorKind::WriteFailure.into());
    }
    Room::default().take(&value).map_err(failure)?;
    Ok(value)
}

/// What a value is compared by: a member is its name.
pub fn key(value: &Value) -> Value {
    match value::as_member(value) {
        Some(member) => member.name.as_str().into(),
        None => or_none(value),
    }
}

pub fn or_none(value: &Value) -> Value {
    if value.is_undefined() { Value::from(()) } else { value.clone() }
}

/// The filters behind [`Guard`](super::rewrite::Guard).
fn add_guards(environment: &mut Environment) {
    environment.add_filter("_or_none", or_none);
    environment.add_filter("_key", key);
    environment.add_filter("_cut", cuts::before_cut);
    environment.add_filter("_bounded", |value: &Value| bounded(value.clone()));
    environment.add_filter("_exists", |value: &Value| {
        if value.is_undefined() { Err(Error::from(ErrorKind::UndefinedError)) } else { Ok(value.clone()) }
    });
    environment.add_filter("_iterable", |value: &Value| {
        if value::is_list(value) || value::is_record(value) {
            Ok(value.clone())
        } else {
            Err(failure(format!("cannot loop over {}", value::describe(value))))
        }
    });
}

fn add_comparisons(environment: &mut Environment) {
    for name in ["none", "undefined"] {
        environment.add_test(name, value::is_absent);
    }
    environment.add_test("defined", |value: &Value| !value::is_absent(value));
    for name in ["eq", "equalto", "=="] {
        environment.add_test(name, equal);
    }
    for name in ["ne", "!="] {
        environment.add_test(name, |a: &Value, b: &Value| !equal(a, b));
    }
    environment.add_test("in", is_in);
    let mut add_order = |names: &[&'static str], holds: fn(Ordering) -> bool| {
        for name in names {
            environment.add_test(*name, move |a: &Value, b: &Value| order(a, b).map(holds));
        }
    };
    add_order(&["lt", "lessthan", "<"], Ordering::is_lt);
    add_order(&["le", "<="], Ordering::is_le);
    add_order(&["gt", "greaterthan", ">"], Ordering::is_gt);
    add_order(&["ge", ">="], Ordering::is_ge);
}

fn equal(a: &Value, b: &Value) -> bool {
    if value::is_list(a) && value::is_list(b) {
        let [ours, theirs] = [a, b].map(|list| value::items(list).unwrap_or_default());
        return ours.len() == theirs.len() && ours.iter().zip(&theirs).all(|(a, b)| equal(a, b));
    }
    key(a) == key(b)
}

fn is_in(state: &State, needle: &Value, haystack: &Value) -> Result<bool, Error> {
    if let Some((text, part)) = haystack.as_str().zip(key(needle).as_str()) {
        charge(state, text.len())?;
        return Ok(text.contains(part));
    }
    if !value::is_list(haystack) && !value::is_record(haystack) {
        return Err(failure(format!("cannot look for {} in {}", value::describe(needle), value::describe(haystack))));
    }
    charge(state, haystack.len().unwrap_or_default())?;
    Ok(haystack.try_iter()?.any(|item| equal(needle, &item)))
}

fn order(a: &Value, b: &Value) -> Result<Ordering, Error> {
    let both = |is: fn(&Value) -> bool| is(a) && is(b);
    if both(Value::is_number) || both(|value| value.as_str().is_some()) || both(value::is_list) {
        Ok(a.cmp(b))
    } else {
        Err(failure(format!("cannot order {} and {}", value::describe(a), value::describe(b))))
    }
}
