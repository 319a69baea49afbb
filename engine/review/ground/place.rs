//! Where a grounded quote is.

use crate::review::Side;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// `None` for a quote from evidence that is no file.
    pub path: Option<String>,
    /// `None` without a path, and for a file that has no lines to show.
    pub lines: Option<Lines>,
    pub in_diff: bool,
    /// The real text of the lines.
    pub quote: String,
    /// Stays the same when the lines move, and differs between identical lines of one file.
    pub id: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lines {
    pub side: Side,
    pub first: u32,
    pub last: u32,
}
