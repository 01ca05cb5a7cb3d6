//! An operator's inputs, as PyTorch lists them.

use serde_json::Value;
use tracedock_derive::{Category, OperatorFacts, OperatorInputs, Precision};

/// PyTorch spells a type as C++ does for an operator, and by its own name for a collective.
pub fn element_bytes(data_type: &str) -> Option<i64> {
    Some(match data_type.trim_start_matches("c10::").to_ascii_lowercase().as_str() {
        "complex<double>" | "complexdouble" => 16,
        "double" | "long" | "long int" | "long long" | "long unsigned int" | "complex<float>"
        | "complexfloat" => 8,
        "float" | "int" | "unsigned int" => 4,
        "half" | "bfloat16" | "short" | "short int" => 2,
        "bool" | "byte" | "char" | "signed char" | "unsigned char" => 1,
        name if name.starts_with("float8") => 1,
        _ => return None,
    })
}

fn precision_of(data_type: &str) -> Option<Precision> {
    Some(match data_type.trim_start_matches("c10::") {
        "double" => Precision::Fp64,
        "float" => Precision::Fp32,
        "Half" => Precision::Fp16,
        "BFloat16" => Precision::Bf16,
        name if name.starts_with("Float8") => Precision::Fp8,
        _ => return None,
    })
}

/// Sizes are multiplied as floats, so that no file can make them overflow.
pub fn elements(shape: &[f64]) -> f64 {
    shape.iter().product()
}

fn numbers(list: &Value) -> Option<Vec<f64>> {
    list.as_array()?.iter().map(Value::as_f64).collect()
}

/// What an operator does, before it is rounded.
pub struct Cost {
    pub flops: f64,
    pub bytes: Option<f64>,
}

pub struct Inputs {
    shapes: Vec<Value>,
    strides: Vec<Value>,
    types: Vec<String>,
    scalars: Vec<String>,
}

impl Inputs {
    pub fn parse(inputs: &OperatorInputs) -> Self {
        Self {
            shapes: serde_json::from_str(inputs.shapes).unwrap_or_default(),
            strides: serde_json::from_str(inputs.strides).unwrap_or_default(),
            types: serde_json::from_str(inputs.types).unwrap_or_default(),
            scalars: serde_json::from_str(inputs.scalars).unwrap_or_default(),
        }
    }

    pub fn count(&self) -> usize {
        self.shapes.len()
    }

    pub fn shape(&self, input: usize) -> Option<Vec<f64>> {
        numbers(self.shapes.get(input)?)
    }

    pub fn strides(&self, input: usize) -> Option<Vec<f64>> {
        numbers(self.strides.get(input)?)
    }

    /// Of a tensor, or of all tensors of a list.
    pub fn element_count(&self, input: usize) -> Option<f64> {
        let of_list =
            || self.shapes.get(input)?.as_array()?.iter().map(|one| Some(elements(&numbers(one)?))).sum();
        self.shape(input).map(|shape| elements(&shape)).or_else(of_list)
    }

    /// `None` unless the input is one tensor.
    pub fn element_size(&self, input: usize) -> Option<f64> {
        element_bytes(self.types.get(input)?).map(|size| size as f64)
    }

    pub fn bytes(&self, input: usize) -> Option<f64> {
        Some(elements(&self.shape(input)?) * self.element_size(input)?)
    }

    /// A scalar or a list of them, with 1 for `True`.
    pub fn scalars(&self, input: usize) -> Option<Vec<f64>> {
        let number = |text: &str| match text.trim() {
            "True" => Some(1.0),
            "False" => Some(0.0),
            text => text.parse().ok(),
        };
        self.scalars.get(input)?.trim_matches(['[', ']']).split(',').map(number).collect()
    }

    pub fn is_set(&self, input: usize) -> Option<bool> {
        Some(*self.scalars(input)?.first()? != 0.0)
    }

    /// The facts of an operator that computes in the type of one of its inputs.
    pub fn facts(&self, category: Category, input: usize, cost: Option<Cost>) -> OperatorFacts {
        OperatorFacts {
            category: Some(category),
            precision: self.types.get(input).and_then(|name| precision_of(name)),
            flops: cost.as_ref().map(|cost| cost.flops as i64),
            bytes: cost.and_then(|cost| cost.bytes).map(|bytes| bytes as i64),
            ..OperatorFacts::default()
        }
    }
}
