//! Where the value of a name is stored at run time.

#[derive(Clone, Debug)]
pub struct Place {
    /// How many blocks out from the expression the value is declared.
    pub up: usize,
    pub slot: Slot,
}

#[derive(Clone, Debug)]
pub enum Slot {
    /// A value that the block starts with: an input, an item, a carry.
    Local(usize),
    /// Whichever of these steps ran.
    Steps(Vec<usize>),
}
