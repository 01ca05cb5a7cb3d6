//! What PyTorch's operators compute: their category, their FLOPs and the bytes that they move.

mod attention;
mod convolution;
mod inputs;
mod pointwise;
mod products;

pub use inputs::element_bytes;

use inputs::Inputs;
use memchr::memmem::find;
use tracedock_derive::{OperatorFacts, OperatorInputs};

/// A quick test that passes for all operators that have FLOPs, and for few others.
#[inline]
pub fn has_flops(name: &[u8]) -> bool {
    name.ends_with(b"mm")
        || (name.len() > 16 && [&b"conv"[..], b"att"].iter().any(|part| find(name, part).is_some()))
}

/// Other operators call these for their outputs.
pub fn only_allocates(name: &str) -> bool {
    name.starts_with("aten::empty") || name.starts_with("aten::new_empty") || name == "aten::resize_"
}

pub fn facts_of(name: &str, inputs: &OperatorInputs) -> OperatorFacts {
    let inputs = Inputs::parse(inputs);
    let name = name.strip_prefix("aten::").unwrap_or(name);
    products::facts_of(name, &inputs)
        .or_else(|| convolution::facts_of(name, &inputs))
        .or_else(|| attention::facts_of(name, &inputs))
        .unwrap_or_else(|| pointwise::facts_of(name, &inputs))
}
