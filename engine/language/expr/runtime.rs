//! What filters, tests and wrappers share at run time: errors, fuel, size limits and the one kind of nothing.

use minijinja::{Error, ErrorKind, State, Value};

use super::{SizeBudget, value};
use crate::util::limits::TEXT_MIB;

const BYTES_PER_FUEL: usize = 64;

pub fn failure(message: impl ToString) -> Error {
    Error::new(ErrorKind::InvalidOperation, message.to_string())
}

/// Uses up the fuel for work on this many bytes.
pub fn charge(state: &State, bytes: usize) -> Result<(), Error> {
    state.consume_fuel((bytes / BYTES_PER_FUEL) as u64)
}

/// A list's items. The fuel for them is charged before they are made.
pub fn collect(state: &State, list: &Value) -> Result<Vec<Value>, Error> {
    charge(state, list.len().unwrap_or_default().saturating_mul(size_of::<Value>()))?;
    value::items(list).map_err(failure)
}

/// Fails if a text of this length would be past the limit.
pub fn check_text_size(bytes: usize) -> Result<(), Error> {
    if bytes as u64 > TEXT_MIB.bytes() { Err(ErrorKind::WriteFailure.into()) } else { Ok(()) }
}

/// A value as text. A short list can hold one long text many times, so the size is checked before printing.
pub fn printed(value: &Value) -> Result<String, Error> {
    fn room_after(room: u64, value: Value) -> Option<u64> {
        if value::is_list(&value) || value::is_record(&value) {
            value::parts(&value).try_fold(room, room_after)
        } else {
            room.checked_sub(value.as_str().map_or(1, |text| text.len() as u64))
        }
    }
    room_after(TEXT_MIB.bytes(), value.clone()).ok_or(Error::from(ErrorKind::WriteFailure))?;
    Ok(value::to_text(value))
}

/// Returns a value that was just built, or fails if it is too large.
pub fn bounded(value: Value) -> Result<Value, Error> {
    check_text_size(value.as_str().map_or(0, str::len))?;
    SizeBudget::default().spend(&value).map_err(failure)?;
    Ok(value)
}

/// The value to compare or group by: for a persona or a lane, its name.
pub fn key(value: &Value) -> Value {
    match value::as_member(value) {
        Some(member) => member.name.as_str().into(),
        None => or_none(value),
    }
}

pub fn or_none(value: &Value) -> Value {
    if value.is_undefined() { Value::from(()) } else { value.clone() }
}
