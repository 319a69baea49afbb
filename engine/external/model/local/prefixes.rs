//! Keeps the attention caches of recent requests, so that a shared prefix is computed only once.

use std::collections::VecDeque;

use super::attention::LayerCache;

const MAX_SEQUENCES: usize = 4;
/// An attention cache grows by this many tokens at a time.
const STEP: usize = 512;

pub struct Sequence {
    pub tokens: Vec<u32>,
    pub layers: Vec<LayerCache>,
    capacity: usize,
}

impl Sequence {
    pub fn new(layers: Vec<LayerCache>) -> Self {
        Self { tokens: Vec::new(), layers, capacity: 0 }
    }

    pub fn reserve(&mut self, more: usize) {
        let needed = self.tokens.len() + more;
        if needed > self.capacity {
            let capacity = room_for(needed);
            for layer in &mut self.layers {
                *layer = layer.copy(self.tokens.len(), capacity);
            }
            self.capacity = capacity;
        }
    }

    fn fork(&self, length: usize, capacity: usize) -> Self {
        let layers = self.layers.iter().map(|layer| layer.copy(length, capacity)).collect();
        Self { tokens: self.tokens.iter().take(length).copied().collect(), layers, capacity }
    }

    fn shared_length(&self, tokens: &[u32]) -> usize {
        self.tokens.iter().zip(tokens).take_while(|(ours, theirs)| ours == theirs).count()
    }
}

fn room_for(tokens: usize) -> usize {
    (tokens + STEP / 2).next_multiple_of(STEP)
}

pub struct PrefixCache {
    /// Ordered from least to most recently used.
    kept: VecDeque<Sequence>,
    /// How many tokens fit in memory, across all sequences.
    budget: usize,
}

impl PrefixCache {
    pub fn new(budget: usize) -> Self {
        Self { kept: VecDeque::new(), budget }
    }

    /// Returns the longest cached prefix of `tokens`. `None` if the cache is empty.
    pub fn take(&mut self, tokens: &[u32]) -> Option<Sequence> {
        let (shared, index) = self.kept.iter().map(|kept| kept.shared_length(tokens)).zip(0..).max()?;
        let mut best = self.kept.remove(index)?;
        let room = room_for(tokens.len());
        // If most of the cached sequence is shared, its tail is only an old question and answer, and is overwritten.
        // Otherwise the tail holds evidence that a later request may need, so the sequence is copied.
        let fork = shared < best.tokens.len() / 2 && best.capacity + room <= self.budget;
        self.evict_for(if fork { best.capacity + room } else { best.capacity.max(room) });
        if fork {
            let copy = best.fork(shared, room);
            self.kept.push_back(best);
            return Some(copy);
        }
        best.tokens.truncate(shared);
        Some(best)
    }

    pub fn keep(&mut self, sequence: Sequence) {
        self.evict_for(sequence.capacity);
        self.kept.push_back(sequence);
    }

    fn evict_for(&mut self, room: usize) {
        let held = |kept: &VecDeque<Sequence>| kept.iter().map(|sequence| sequence.capacity).sum::<usize>();
        while !self.kept.is_empty() && (self.kept.len() >= MAX_SEQUENCES || held(&self.kept) + room > self.budget) {
            self.kept.pop_front();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reads `tokens`, and returns how many of them were cached.
    fn read(prefixes: &mut PrefixCache, tokens: &[u32]) -> usize {
        let mut sequence = prefixes.take(tokens).unwrap_or_else(|| Sequence::new(Vec::new()));
        let known = sequence.tokens.len();
        sequence.reserve(tokens.len() - known);
        sequence.tokens = tokens.to_vec();
        prefixes.keep(sequence);
        known
    }

    #[test]
    fn other_evidence_survives_only_where_memory_allows() {
        for (budget, known) in [(2 * STEP, 5), (STEP, 1)] {
            let mut prefixes = PrefixCache::new(budget);
            assert_eq!(read(&mut prefixes, &[0, 1, 1, 1, 1, 7]), 0);
            assert_eq!(read(&mut prefixes, &[0, 2, 2, 2, 2, 7]), 1);
            assert_eq!(read(&mut prefixes, &[0, 1, 1, 1, 1, 8]), known);
        }
    }

    #[test]
    fn the_least_recently_used_sequence_goes_first() {
        let mut prefixes = PrefixCache::new(usize::MAX);
        for evidence in [1, 2, 3, 4, 1, 5] {
            read(&mut prefixes, &[evidence; 4]);
        }
        assert_eq!(read(&mut prefixes, &[1; 4]), 4);
        assert_eq!(read(&mut prefixes, &[2; 4]), 0);
    }
}
