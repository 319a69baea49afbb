//! How large a value may grow. One that holds another twice takes no more memory, until it is printed, hashed or
//! compared. So values are weighed where they are built, and each part counts as often as it occurs.

use std::collections::HashMap;
use std::ptr;

use indexmap::IndexMap;
use minijinja::Value;

use super::value;
use crate::review::ChangedFile;
use crate::util::limits::VALUE_MIB;

/// About what a value takes once it is JSON, besides its text.
const BYTES_PER_VALUE: u64 = 64;
/// A smaller part is weighed again more quickly than it is looked up.
const LEAST_REMEMBERED: u64 = 4096;

#[derive(Debug, thiserror::Error)]
#[error("the value is larger than the limit of {VALUE_MIB}; keep less in it, or {}", VALUE_MIB.raise())]
pub struct TooLarge;

/// The bytes that are left for values that will be held together.
pub struct Room(u64);

impl Default for Room {
    fn default() -> Self {
        Self(VALUE_MIB.bytes())
    }
}

impl Room {
    pub fn take(&mut self, whole: &Value) -> Result<(), TooLarge> {
        self.0 -= weigh(whole, self.0, &mut HashMap::new()).ok_or(TooLarge)?;
        Ok(())
    }
}

/// `None` as soon as it is past `room`. `weighed` has the large parts by address, and holds them so that it stays theirs.
fn weigh(whole: &Value, room: u64, weighed: &mut HashMap<usize, (Value, u64)>) -> Option<u64> {
    let mut bytes = BYTES_PER_VALUE + whole.as_str().map_or(0, str::len) as u64;
    // A changed file has limits of its own, and its hunks would be built only to be weighed.
    if whole.as_object().is_some() && whole.downcast_object_ref::<ChangedFile>().is_none() {
        let address = address(whole);
        if let Some((_, known)) = address.and_then(|address| weighed.get(&address)) {
            return Some(*known).filter(|known| *known <= room);
        }
        let items = value::is_list(whole).then(|| whole.try_iter().ok()).flatten().into_iter().flatten();
        for part in items.chain(value::pairs(whole).map(|(_, field)| field)) {
            bytes += weigh(&part, room.checked_sub(bytes)?, weighed)?;
        }
        weighed.extend(address.filter(|_| bytes > LEAST_REMEMBERED).map(|address| (address, (whole.clone(), bytes))));
    }
    Some(bytes).filter(|bytes| *bytes <= room)
}

fn address(holder: &Value) -> Option<usize> {
    let list = holder.downcast_object_ref::<Vec<Value>>().map(|list| ptr::from_ref(list).addr());
    list.or_else(|| holder.downcast_object_ref::<IndexMap<Value, Value>>().map(|record| ptr::from_ref(record).addr()))
}
