//! Where a step stands in a forecast, and how often a run gets there.

use crate::language::expr::{Count, Guess, Segment};
use crate::runtime::exec::location::Location;
use crate::util::step_path::Index;

#[derive(Clone)]
pub struct Position {
    pub location: Location,
    pub times: Count,
    /// The index of the innermost unbounded loop around the step, and how often the step runs for each item there.
    pub per_item: Option<(usize, Count)>,
}

impl Position {
    pub fn step(&self, name: &str) -> Self {
        Self { location: self.location.step(name), ..*self }
    }

    pub fn times(&self, count: Count) -> Self {
        let per_item = self.per_item.map(|(unbounded_loop, times)| (unbounded_loop, times * count));
        Self { location: self.location.clone(), times: self.times * count, per_item }
    }

    /// Each segment of the list that a loop here goes over, with the position of its items. That position is not yet
    /// multiplied by the segment's count.
    pub fn items(&self, list: &Guess) -> Vec<(Segment, Self)> {
        let mut is_numbered = true;
        let item = |(index, segment): (usize, Segment)| {
            is_numbered &= segment.count.max == Some(1);
            let index = if is_numbered { Index::Number(index) } else { Index::Any };
            is_numbered &= segment.count == Count::ONCE;
            let location = Location { path: self.location.path.with_index(index), ..self.location.clone() };
            (segment, Self { location, ..*self })
        };
        list.segments().into_iter().enumerate().map(item).collect()
    }
}
