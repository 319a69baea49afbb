//! Causal attention over cached keys and values.

use candle_core::{Result, Tensor};
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, Array3, Axis, s};
use rayon::prelude::*;

use super::linear::{to_array, to_tensor};

/// Queries are processed in blocks of this size, so that their scores stay in the CPU cache.
const BLOCK: usize = 64;

/// One layer's keys and values, each shaped `[head, position, channel]`. The owner tracks the filled length.
pub struct LayerCache {
    keys: Array3<f32>,
    values: Array3<f32>,
}

impl LayerCache {
    pub fn empty(heads: usize, head_size: usize) -> Self {
        Self { keys: Array3::zeros((heads, 0, head_size)), values: Array3::zeros((heads, 0, head_size)) }
    }

    /// A copy of the first `filled` positions, with room for `capacity`.
    pub fn copy(&self, filled: usize, capacity: usize) -> Self {
        let copy = |old: &Array3<f32>| {
            let (heads, _, head_size) = old.dim();
            let mut new = Array3::zeros((heads, capacity, head_size));
            new.slice_mut(s![.., ..filled, ..]).assign(&old.slice(s![.., ..filled, ..]));
            new
        };
        Self { keys: copy(&self.keys), values: copy(&self.values) }
    }

    /// Stores the keys and values of the tokens from position `start` on, and computes attention for their queries. All
    /// tensors are shaped `[head, token, channel]`. Several query heads may share one key head.
    pub fn attend(&mut self, queries: &Tensor, keys: &Tensor, values: &Tensor, start: usize) -> Result<Tensor> {
        let (shared_heads, tokens, head_size) = keys.dims3()?;
        let end = start + tokens;
        for head in 0..shared_heads {
            self.keys.slice_mut(s![head, start..end, ..]).assign(&to_array(&keys.get(head)?)?);
            self.values.slice_mut(s![head, start..end, ..]).assign(&to_array(&values.get(head)?)?);
        }
        // Each query row is overwritten with its result.
        let mut rows = to_array(&queries.flatten_to(1)?)?;
        let rows_per_head = rows.nrows() / shared_heads;
        let heads: Vec<_> = rows.axis_chunks_iter_mut(Axis(0), rows_per_head).collect();
        heads.into_par_iter().enumerate().for_each(|(head, mut rows)| {
            let keys = self.keys.slice(s![head, ..end, ..]);
            let values = self.values.slice(s![head, ..end, ..]);
            let blocks: Vec<_> = rows.axis_chunks_iter_mut(Axis(0), BLOCK).collect();
            blocks.into_par_iter().enumerate().for_each(|(block, mut rows)| {
                let mut scores = Array2::zeros((rows.nrows(), end));
                general_mat_mul((head_size as f32).sqrt().recip(), &rows, &keys.t(), 0.0, &mut scores);
                for (row, scores) in scores.rows_mut().into_iter().filter_map(|row| row.into_slice()).enumerate() {
                    let (past, future) = scores.split_at_mut(start + (block * BLOCK + row) % tokens + 1);
                    softmax(past);
                    future.fill(0.0);
                }
                general_mat_mul(1.0, &scores, &values, 0.0, &mut rows);
            });
        });
        to_tensor(rows)?.reshape(queries.shape())
    }
}

fn softmax(scores: &mut [f32]) {
    // Lower scores would lead to subnormal products, which are slow.
    const NEGLIGIBLE: f32 = -60.0;
    let highest = scores.iter().copied().fold(f32::MIN, f32::max);
    let mut sum = 0.0;
    for score in scores.iter_mut() {
        *score = (*score - highest).max(NEGLIGIBLE).exp();
        sum += *score;
    }
    let share = sum.recip();
    scores.iter_mut().for_each(|score| *score *= share);
}
