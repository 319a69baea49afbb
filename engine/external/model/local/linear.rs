//! Linear layers with quantized weights.

use candle_core::quantized::{GgmlDType, QMatMul, QTensor};
use candle_core::{Device, Error, Module, Result, Tensor};
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, Axis};
use rayon::prelude::*;

/// From this many rows on, expanding the weights to floats is faster on x86 than candle's 8-bit kernels.
const MANY_ROWS: usize = 12;
/// Weights are expanded in slabs of this many outputs, so that they stay in the CPU cache.
const SLAB: usize = 192;

#[derive(Clone)]
pub struct Linear {
    matrix: QMatMul,
    bias: Option<Tensor>,
    inputs: usize,
    pub outputs: usize,
}

impl Linear {
    pub fn new(mut matrix: QTensor, bias: Option<Tensor>) -> Result<Self> {
        let (outputs, inputs) = matrix.shape().dims2()?;
        if matches!(matrix.dtype(), GgmlDType::F32 | GgmlDType::F16 | GgmlDType::BF16) {
            matrix = quantize(&matrix.dequantize(&Device::Cpu)?)?;
        }
        Ok(Self { matrix: QMatMul::from_qtensor(matrix)?, bias, inputs, outputs })
    }

    pub fn apply(&self, rows: &Tensor) -> Result<Tensor> {
        let (count, inputs) = rows.dims2()?;
        let expand = cfg!(target_arch = "x86_64") && count >= MANY_ROWS && inputs == self.inputs;
        let product = if expand { self.multiply_expanded(rows)? } else { self.matrix.forward(rows)? };
        match &self.bias {
            Some(bias) => product.broadcast_add(bias),
            None => Ok(product),
        }
    }

    /// Looks up rows of the matrix, as for a table of embeddings.
    pub fn rows(&self, indices: &[u32]) -> Result<Tensor> {
        self.matrix.embedding(&Tensor::new(indices, &Device::Cpu)?)
    }

    fn multiply_expanded(&self, rows: &Tensor) -> Result<Tensor> {
        let rows = to_array(rows)?;
        let mut product = Array2::zeros((rows.nrows(), self.outputs));
        let outputs: Vec<u32> = (0..).take(self.outputs).collect();
        let slabs: Vec<_> = outputs.chunks(SLAB).zip(product.axis_chunks_iter_mut(Axis(1), SLAB)).collect();
        slabs.into_par_iter().try_for_each(|(outputs, mut columns)| -> Result<()> {
            general_mat_mul(1.0, &rows, &to_array(&self.rows(outputs)?)?.t(), 0.0, &mut columns);
            Ok(())
        })?;
        to_tensor(product)
    }
}

/// Quantizes a matrix to eight bits per weight. Vectors are small and sensitive to rounding, so they stay exact.
pub fn quantize(tensor: &Tensor) -> Result<QTensor> {
    let fits = matches!(tensor.dims(), [_, inputs] if inputs.is_multiple_of(GgmlDType::Q8_0.block_size()));
    QTensor::quantize(tensor, if fits { GgmlDType::Q8_0 } else { GgmlDType::F32 })
}

/// Floats are multiplied with ndarray, because candle's multiplication reads `/proc/cpuinfo` on every call.
pub fn to_array(matrix: &Tensor) -> Result<Array2<f32>> {
    Array2::from_shape_vec(matrix.dims2()?, matrix.flatten_all()?.to_vec1()?).map_err(Error::wrap)
}

/// The array must have the standard layout.
pub fn to_tensor(matrix: Array2<f32>) -> Result<Tensor> {
    let shape = matrix.dim();
    Tensor::from_vec(matrix.into_raw_vec_and_offset().0, shape, &Device::Cpu)
}
