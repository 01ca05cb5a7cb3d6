//! Operators that move bytes and compute little.

use super::inputs::{Inputs, elements};
use tracedock_derive::{Category, OperatorFacts};

/// Their output has the shape of their broadcast inputs, and the widest of their types.
const ELEMENTWISE: [&str; 38] = [
    "add",
    "sub",
    "rsub",
    "mul",
    "div",
    "pow",
    "neg",
    "abs",
    "exp",
    "log",
    "sqrt",
    "rsqrt",
    "reciprocal",
    "sin",
    "cos",
    "erf",
    "tanh",
    "sigmoid",
    "relu",
    "leaky_relu",
    "gelu",
    "silu",
    "clamp",
    "clamp_min",
    "maximum",
    "minimum",
    "where",
    "masked_fill",
    "addcmul",
    "addcdiv",
    "lerp",
    "threshold",
    "tanh_backward",
    "sigmoid_backward",
    "gelu_backward",
    "silu_backward",
    "threshold_backward",
    "leaky_relu_backward",
];
/// Their output is like their first input, apart from a few statistics.
const NORMALISATIONS: [&str; 12] = [
    "_softmax",
    "_log_softmax",
    "_softmax_backward_data",
    "_log_softmax_backward_data",
    "native_layer_norm",
    "native_layer_norm_backward",
    "native_batch_norm",
    "native_batch_norm_backward",
    "native_group_norm",
    "native_group_norm_backward",
    "cudnn_batch_norm",
    "miopen_batch_norm",
];
const REDUCTIONS: [&str; 6] = ["sum", "mean", "prod", "amax", "amin", "linalg_vector_norm"];

pub fn facts_of(name: &str, inputs: &Inputs) -> OperatorFacts {
    let stem = name.strip_suffix('_').unwrap_or(name);
    let (category, bytes) = match stem {
        "copy" => (None, inputs.bytes(0).zip(inputs.bytes(1)).map(|(written, read)| written + read)),
        "fill" | "zero" => (Some(Category::Elementwise), inputs.bytes(0)),
        _ if ELEMENTWISE.contains(&stem) => (Some(Category::Elementwise), elementwise_bytes(inputs)),
        _ if NORMALISATIONS.contains(&stem) => {
            (Some(Category::Reduction), inputs.bytes(0).map(|written| written + read_bytes(inputs)))
        }
        _ if REDUCTIONS.contains(&stem) => (Some(Category::Reduction), None),
        _ => (None, None),
    };
    let largest_input = (0..inputs.count()).filter_map(|input| inputs.element_count(input)).reduce(f64::max);
    let is_fused = name.starts_with("triton_") || name.starts_with("_fused_");
    OperatorFacts {
        category,
        bytes: bytes.map(|bytes| bytes as i64),
        fusable_elements: if is_fused { None } else { largest_input.map(|count| count as i64) },
        ..OperatorFacts::default()
    }
}

fn read_bytes(inputs: &Inputs) -> f64 {
    (0..inputs.count()).filter_map(|input| inputs.bytes(input)).sum()
}

fn elementwise_bytes(inputs: &Inputs) -> Option<f64> {
    let mut output = Vec::new();
    let mut widest = None;
    for input in 0..inputs.count() {
        // A tensor of no dimensions is a number, whose type does not widen the result.
        let (Some(shape), Some(size)) = (inputs.shape(input), inputs.element_size(input)) else { continue };
        if shape.is_empty() {
            continue;
        }
        widest = Some(size.max(widest.unwrap_or(0.0)));
        output.resize(output.len().max(shape.len()), 1.0);
        for (broadcast, length) in output.iter_mut().zip(shape.iter().rev()) {
            *broadcast = length.max(*broadcast);
        }
    }
    Some(read_bytes(inputs) + elements(&output) * widest?)
}
