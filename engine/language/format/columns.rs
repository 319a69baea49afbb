//! Joins lines into text. A run of spaces is kept only where it aligns a column with a neighbouring line.

use std::borrow::Cow;
use std::iter::repeat_n;

#[derive(Default)]
pub struct Line<'t> {
    pub indent: usize,
    pub cells: Vec<Cell<'t>>,
}

pub struct Cell<'t> {
    /// The number of spaces before the text.
    pub gap: usize,
    pub text: Cow<'t, str>,
}

impl Line<'_> {
    /// The column and the gap of each cell that follows a space, from left to right.
    fn stops(&self) -> impl Iterator<Item = (usize, usize)> {
        let mut end = self.indent;
        let stops = self.cells.iter().map(move |cell| {
            let start = end + cell.gap;
            end = start + cell.text.chars().count();
            (start, cell.gap)
        });
        stops.filter(|(_, gap)| *gap > 0)
    }
}

pub fn join(mut lines: Vec<Line>) -> String {
    let mut unchecked: Vec<usize> = (0..lines.len()).rev().collect();
    while let Some(index) = unchecked.pop() {
        let neighbours = [index.checked_sub(1), Some(index + 1).filter(|below| *below < lines.len())];
        let beside = neighbours.iter().flatten().map(|neighbour| &lines[*neighbour]);
        let stops = beside.filter(|line| line.indent == lines[index].indent).flat_map(Line::stops);
        let mut columns: Vec<usize> = stops.map(|(column, _)| column).collect();
        columns.sort_unstable();
        if lines[index].stops().any(|(column, gap)| gap > 1 && columns.binary_search(&column).is_err()) {
            lines[index].cells.iter_mut().for_each(|cell| cell.gap = cell.gap.min(1));
            // The neighbours may have been aligned only with this line.
            unchecked.extend(neighbours.into_iter().flatten());
        }
    }
    let mut text = String::new();
    for line in &lines {
        text.extend(repeat_n(' ', line.indent));
        for cell in &line.cells {
            text.extend(repeat_n(' ', cell.gap));
            text.push_str(&cell.text);
        }
        text.push('\n');
    }
    text
}
