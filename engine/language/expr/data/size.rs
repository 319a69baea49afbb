//! The limit on the size of values.
//!
//! A value that holds another twice takes no more memory until it is printed, hashed or compared. So values are
//! measured where they are built, and each part counts as often as it occurs.

use std::collections::HashMap;
use std::ptr;

use indexmap::IndexMap;
use minijinja::Value;

use super::value;
use crate::review::ChangedFile;
use crate::util::limits::VALUE_MIB;

/// Roughly the memory that a value takes once it is converted to JSON, besides its text.
const BYTES_PER_VALUE: u64 = 64;
/// A smaller part is quicker to measure again than to look up.
const MIN_CACHED_BYTES: u64 = 4096;

#[derive(Debug, thiserror::Error)]
#[error("the value is larger than the limit of {VALUE_MIB}; keep less in it, or {}", VALUE_MIB.raise())]
pub struct TooLarge;

/// The bytes that are left for values that will be held together.
pub struct SizeBudget(u64);

impl Default for SizeBudget {
    fn default() -> Self {
        Self(VALUE_MIB.bytes())
    }
}

impl SizeBudget {
    pub fn spend(&mut self, whole: &Value) -> Result<(), TooLarge> {
        self.0 -= measure(whole, self.0, &mut HashMap::new()).ok_or(TooLarge)?;
        Ok(())
    }
}

/// The size of `whole`, or `None` as soon as that exceeds `limit`. `measured` caches the sizes of large parts by
/// address, and keeps those parts alive so that no address is reused.
fn measure(whole: &Value, limit: u64, measured: &mut HashMap<usize, (Value, u64)>) -> Option<u64> {
    let mut bytes = BYTES_PER_VALUE + whole.as_str().map_or(0, str::len) as u64;
    // A changed file has limits of its own, and its hunks would be built only to be measured.
    if whole.as_object().is_some() && whole.downcast_object_ref::<ChangedFile>().is_none() {
        let address = address(whole);
        if let Some((_, known)) = address.and_then(|address| measured.get(&address)) {
            return Some(*known).filter(|known| *known <= limit);
        }
        for part in value::parts(whole) {
            bytes += measure(&part, limit.checked_sub(bytes)?, measured)?;
        }
        measured.extend(address.filter(|_| bytes > MIN_CACHED_BYTES).map(|address| (address, (whole.clone(), bytes))));
    }
    Some(bytes).filter(|bytes| *bytes <= limit)
}

fn address(container: &Value) -> Option<usize> {
    let list = container.downcast_object_ref::<Vec<Value>>().map(|list| ptr::from_ref(list).addr());
    list.or_else(|| {
        container.downcast_object_ref::<IndexMap<Value, Value>>().map(|record| ptr::from_ref(record).addr())
    })
}
