//! Sets up MiniJinja's environment: strict, with limited fuel, without escaping, and with moot's filters and tests.

use std::cmp::Ordering;
use std::sync::LazyLock;

use minijinja::{AutoEscape, Environment, Error, ErrorKind, State, UndefinedBehavior, Value};

use super::runtime::{bounded, charge, failure, key, or_none, printed};
use super::{cuts, filters, value};

/// One unit of fuel pays for one instruction or for 64 bytes, so this limit also keeps memory within 1 GiB.
pub const FUEL: u64 = 16 << 20;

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
    add_wrappers(&mut environment);
    add_comparisons(&mut environment);
    filters::FILTERS.install(&mut environment);
    environment
});

pub fn new() -> Environment<'static> {
    BASE.clone()
}

/// The filters that a [`Wrapper`](super::rewrite::Wrapper) inserts.
fn add_wrappers(environment: &mut Environment) {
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

/// Replaces MiniJinja's tests with ones that treat `undefined` as `none`, and a persona or a lane as its name.
fn add_comparisons(environment: &mut Environment) {
    for name in ["none", "undefined"] {
        environment.add_test(name, value::is_absent);
    }
    environment.add_test("defined", |value: &Value| !value::is_absent(value));
    environment.add_test("in", is_in);
    let mut add = |name, test: fn(&Value, &Value) -> Result<bool, Error>| {
        for alias in filters::TESTS.find(name).into_iter().flat_map(|entry| entry.names()) {
            environment.add_test(alias, test);
        }
    };
    add("eq", |a, b| Ok(equal(a, b)));
    add("ne", |a, b| Ok(!equal(a, b)));
    add("lt", |a, b| order(a, b).map(Ordering::is_lt));
    add("le", |a, b| order(a, b).map(Ordering::is_le));
    add("gt", |a, b| order(a, b).map(Ordering::is_gt));
    add("ge", |a, b| order(a, b).map(Ordering::is_ge));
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
