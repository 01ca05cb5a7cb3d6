//! Fused attention, forward and backward.

use super::inputs::{Cost, Inputs};
use tracedock_derive::{Category, OperatorFacts};

#[derive(Clone, Copy, PartialEq)]
enum Pass {
    Forward,
    /// Has the output's gradient in front of the query, the key and the value.
    Backward,
}

/// The operators that launch the kernels, each with its pass, the axis of its sequence, and the input that makes it causal.
const OPERATORS: [(&str, Pass, usize, usize); 10] = [
    ("_flash_attention_forward", Pass::Forward, 1, 8),
    ("_flash_attention_backward", Pass::Backward, 1, 11),
    ("_efficient_attention_forward", Pass::Forward, 1, 9),
    ("_efficient_attention_backward", Pass::Backward, 1, 14),
    ("_cudnn_attention_forward", Pass::Forward, 2, 10),
    ("_cudnn_attention_backward", Pass::Backward, 2, 14),
    ("_scaled_dot_product_cudnn_attention", Pass::Forward, 2, 6),
    ("_scaled_dot_product_cudnn_attention_backward", Pass::Backward, 2, 14),
    ("flash_attn::_flash_attn_forward", Pass::Forward, 1, 5),
    ("flash_attn::_flash_attn_backward", Pass::Backward, 1, 11),
];

pub fn facts_of(name: &str, inputs: &Inputs) -> Option<OperatorFacts> {
    let (_, pass, sequence_axis, causal_input) = OPERATORS.into_iter().find(|(known, ..)| *known == name)?;
    Some(inputs.facts(Category::Attention, 0, cost(inputs, pass, sequence_axis, causal_input)))
}

/// `None` for packed sequences, which have three axes and whose lengths are not recorded.
fn cost(inputs: &Inputs, pass: Pass, sequence_axis: usize, causal_input: usize) -> Option<Cost> {
    let first = usize::from(pass == Pass::Backward);
    let shape = |input| <[f64; 4]>::try_from(inputs.shape(first + input)?).ok();
    let query = shape(0)?;
    let value = shape(2)?;
    let queries = query[0] * query[1] * query[2];
    let pairs = queries * value[sequence_axis] / if inputs.is_set(causal_input)? { 2.0 } else { 1.0 };
    // The backward pass computes the scores again, and then four gradients.
    let width = match pass {
        Pass::Forward => query[3] + value[3],
        Pass::Backward => 3.0 * query[3] + 2.0 * value[3],
    };
    let read: Option<f64> = (first..first + 3).map(|input| inputs.bytes(input)).sum();
    let forward_bytes =
        read.zip(inputs.element_size(first)).map(|(read, size)| read + queries * value[3] * size);
    let passes = if pass == Pass::Backward { 2.0 } else { 1.0 };
    Some(Cost { flops: 2.0 * pairs * width, bytes: forward_bytes.map(|bytes| passes * bytes) })
}
