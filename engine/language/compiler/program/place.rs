//! Where the values, gaps and errors that an expression reads are stored at run time.

use std::fmt;
use std::iter::successors;
use std::sync::Arc;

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

/// The steps whose gaps or errors an expression reads.
///
/// A persistent linked list. Each use of `gaps` needs every step above it, so the lists share their common start.
#[derive(Clone, Default)]
pub struct Fallible {
    last: Option<Arc<Link>>,
    /// The depth of the block that holds the expression.
    depth: usize,
}

struct Link {
    name: String,
    depth: usize,
    step: usize,
    above: Option<Arc<Link>>,
}

impl Fallible {
    pub fn push(&mut self, name: String, depth: usize, step: usize) {
        self.last = Some(Arc::new(Link { name, depth, step, above: self.last.take() }));
    }

    pub fn seen_from(&self, depth: usize) -> Self {
        Self { last: self.last.clone(), depth }
    }

    pub fn last(&self) -> Option<Place> {
        self.last.as_deref().map(|link| self.place(link))
    }

    /// The name and place of each step, in written order.
    pub fn steps(&self) -> Vec<(&String, Place)> {
        let links: Vec<&Link> = successors(self.last.as_deref(), |link| link.above.as_deref()).collect();
        links.into_iter().rev().map(|link| (&link.name, self.place(link))).collect()
    }

    fn place(&self, link: &Link) -> Place {
        Place { up: self.depth - link.depth, slot: Slot::Steps(vec![link.step]) }
    }
}

/// Drops the links in a loop, because the default recursion would overflow the stack.
impl Drop for Link {
    fn drop(&mut self) {
        let mut above = self.above.take();
        while let Some(mut link) = above.and_then(Arc::into_inner) {
            above = link.above.take();
        }
    }
}

impl fmt::Debug for Fallible {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.steps().fmt(f)
    }
}
