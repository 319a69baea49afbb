//! The limits that a user can change, each with a variable `MOOT_LIMIT_NAME`.
//!
//! Only the process's environment is read, so no repository, workflow or bundle can change a limit. Limits that protect
//! the stack are constants beside the code that recurses.

use std::sync::OnceLock;
use std::time::Duration;
use std::{env, fmt};

use crate::util::suggest;

const PREFIX: &str = "MOOT_LIMIT_";

macro_rules! limits {
    ($($name:ident = $default:literal $unit:ident;)*) => {
        $(pub static $name: Limit =
            Limit { name: stringify!($name), default: $default, unit: Unit::$unit, value: OnceLock::new() };)*
        static ALL: &[&Limit] = &[$(&$name),*];
    };
}

limits! {
    TEXT_MIB = 64 Mib;
    VALUE_MIB = 256 Mib;
    CHANGE_FILES = 100_000 Count;
    CHANGE_MIB = 1_024 Mib;
    FILE_MIB = 128 Mib;
    ITEMS = 100_000 Count;
    STEPS = 1_000_000 Count;
    ROUNDS = 1_000 Count;
    TOKENS = 5_000_000 Count;
    TOOL_TURNS = 20 Count;
    ANSWER_MIB = 16 Mib;
    IDLE_SECONDS = 600 Seconds;
    CALL_SECONDS = 3_600 Seconds;
    ATTEMPTS = 10 Count;
    RETRY_AFTER_SECONDS = 900 Seconds;
    COMMAND_SECONDS = 3_600 Seconds;
    COMMAND_MIB = 8_192 Mib;
    OUTPUT_MIB = 16 Mib;
}

/// Displays as its amount: `128 MiB`, `15 minutes`, `200`.
pub struct Limit {
    name: &'static str,
    default: u32,
    unit: Unit,
    value: OnceLock<u32>,
}

enum Unit {
    Count,
    Mib,
    Seconds,
}

impl Limit {
    /// The value, in the unit that the limit's name states.
    pub fn get(&self) -> u32 {
        *self
            .value
            .get_or_init(|| env::var(self.variable()).ok().and_then(|text| number(&text)).unwrap_or(self.default))
    }

    pub fn count(&self) -> usize {
        self.get() as usize
    }

    pub fn bytes(&self) -> u64 {
        u64::from(self.get()) << 20
    }

    pub fn time(&self) -> Duration {
        Duration::from_secs(self.get().into())
    }

    /// The hint on how to raise the limit, for the end of an error message.
    pub fn raise(&self) -> String {
        format!("set {} above {}", self.variable(), self.get())
    }

    fn variable(&self) -> String {
        format!("{PREFIX}{}", self.name)
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.unit, self.get()) {
            (Unit::Count, count) => write!(f, "{count}"),
            (Unit::Mib, mib) if mib.is_multiple_of(1024) => write!(f, "{} GiB", mib / 1024),
            (Unit::Mib, mib) => write!(f, "{mib} MiB"),
            (Unit::Seconds, seconds) if seconds > 60 && seconds.is_multiple_of(60) => {
                write!(f, "{} minutes", seconds / 60)
            }
            (Unit::Seconds, seconds) => write!(f, "{seconds} s"),
        }
    }
}

fn number(text: &str) -> Option<u32> {
    text.trim().replace('_', "").parse().ok().filter(|&number| number > 0)
}

/// An error message and a hint for the first `MOOT_LIMIT_` variable with a bad name or value. Blank counts as unset.
pub fn invalid_variable() -> Option<(String, Option<String>)> {
    env::vars_os().find_map(|(name, value)| {
        let name = name.to_str().filter(|name| name.starts_with(PREFIX))?;
        let value = value.to_string_lossy();
        match ALL.iter().find(|limit| limit.variable() == name) {
            _ if value.trim().is_empty() => None,
            None => {
                Some((format!("there is no limit {name}"), suggest::hint(name, ALL.iter().map(|it| it.variable()))))
            }
            Some(limit) => number(&value).is_none().then(|| {
                let hint = format!("write a whole number from 1 to {}; unset, it is {}", u32::MAX, limit.default);
                (format!("{name} cannot be `{}`", value.escape_debug()), Some(hint))
            }),
        }
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_has_every_variable_with_its_default() {
        let page = include_str!("../../docs/limits.md");
        for limit in super::ALL {
            assert!(page.contains(&format!("`{}={}`", limit.variable(), limit.default)), "{}", limit.name);
        }
        assert_eq!(page.matches("| `MOOT_LIMIT_").count(), super::ALL.len());
    }
}
