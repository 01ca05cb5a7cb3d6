//! Matrix products.

use super::inputs::{Cost, Inputs, elements};
use tracedock_derive::{Category, OperatorFacts};

/// The fast kernels load 16 bytes at a time, so each row of a matrix must start at a multiple of that.
const ALIGNMENT_BYTES: f64 = 16.0;

pub fn facts_of(name: &str, inputs: &Inputs) -> Option<OperatorFacts> {
    // The others have what they add to the product as their first input.
    let left = match name {
        "mm" | "bmm" | "mv" | "dot" | "_scaled_mm" | "_int_mm" => 0,
        "addmm" | "addmm_" | "baddbmm" | "baddbmm_" | "addmv" | "addmv_" | "_addmm_activation" => 1,
        _ => return None,
    };
    let facts = inputs.facts(Category::MatrixProduct, left, cost(inputs, left));
    Some(OperatorFacts { unaligned_size: unaligned_size(inputs, left), ..facts })
}

/// A vector has one.
fn columns(shape: &[f64]) -> f64 {
    if let [.., _, columns] = shape { *columns } else { 1.0 }
}

fn cost(inputs: &Inputs, left: usize) -> Option<Cost> {
    let left_shape = inputs.shape(left)?;
    let (inner, rows) = left_shape.split_last()?;
    let outputs = elements(rows) * columns(&inputs.shape(left + 1)?);
    let read: Option<f64> = (0..left + 2).map(|input| inputs.bytes(input)).sum();
    Some(Cost {
        flops: 2.0 * outputs * inner,
        bytes: read.zip(inputs.element_size(left)).map(|(read, size)| read + outputs * size),
    })
}

/// The distance between a matrix's rows, or between its columns if it is transposed.
fn leading_dimension(inputs: &Inputs, input: usize) -> Option<f64> {
    match inputs.strides(input).as_deref() {
        Some([.., rows, columns]) => Some(rows.max(*columns)),
        _ => inputs.shape(input)?.last().copied(),
    }
}

fn unaligned_size(inputs: &Inputs, left: usize) -> Option<i64> {
    let element_size = inputs.element_size(left)?;
    let sizes = [
        leading_dimension(inputs, left)?,
        leading_dimension(inputs, left + 1)?,
        columns(&inputs.shape(left + 1)?),
    ];
    let is_unaligned = |size: &f64| *size > 1.0 && (size * element_size) % ALIGNMENT_BYTES != 0.0;
    sizes.into_iter().filter(is_unaligned).map(|size| size as i64).max()
}
