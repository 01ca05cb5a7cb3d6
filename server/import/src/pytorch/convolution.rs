//! Convolutions, forward and backward. Each weight is multiplied once for each position of the kernel.

use super::inputs::{Cost, Inputs, elements};
use tracedock_derive::{Category, OperatorFacts};

/// The inputs that hold the padding, the stride and the dilation.
type Parameters = [usize; 3];

pub fn facts_of(name: &str, inputs: &Inputs) -> Option<OperatorFacts> {
    let cost = match name {
        "cudnn_convolution" => forward(inputs, [2, 3, 4]),
        "miopen_convolution" | "miopen_depthwise_convolution" => forward(inputs, [3, 4, 5]),
        "cudnn_convolution_relu" | "miopen_convolution_relu" | "convolution_overrideable" => {
            forward(inputs, [4, 3, 5])
        }
        "_conv_depthwise2d" | "conv_depthwise3d" => forward(inputs, [5, 4, 6]),
        "cudnn_convolution_transpose" => transposed(inputs, [2, 4, 5]),
        "miopen_convolution_transpose" => transposed(inputs, [3, 5, 6]),
        "convolution_backward" => backward(inputs),
        _ => return None,
    };
    Some(inputs.facts(Category::Convolution, 0, cost))
}

/// The number of an output's positions. `size` is given the input's size, the span of the kernel, the padding and the stride.
fn output_positions(inputs: &Inputs, parameters: Parameters, size: fn([f64; 4]) -> f64) -> Option<f64> {
    let image = inputs.shape(0)?;
    let weight = inputs.shape(1)?;
    let mut positions = *image.first()?;
    for (axis, (length, kernel)) in image.get(2..)?.iter().zip(weight.get(2..)?).enumerate() {
        let along_axis = |input| inputs.scalars(input).and_then(|all| all.get(axis).or(all.first()).copied());
        let [padding, stride, dilation] = parameters.map(along_axis);
        positions *= size([*length, dilation? * (kernel - 1.0) + 1.0, padding?, stride?.max(1.0)]).max(0.0);
    }
    Some(positions)
}

fn bytes_with_output(inputs: &Inputs, outputs: f64) -> Option<f64> {
    Some(inputs.bytes(0)? + inputs.bytes(1)? + outputs * inputs.element_size(0)?)
}

/// Of the batch and the image, without the channels.
fn positions_of(shape: &[f64]) -> Option<f64> {
    Some(shape.first()? * elements(shape.get(2..)?))
}

fn forward(inputs: &Inputs, parameters: Parameters) -> Option<Cost> {
    let size =
        |[length, span, padding, stride]: [f64; 4]| ((length + 2.0 * padding - span) / stride).floor() + 1.0;
    let positions = output_positions(inputs, parameters, size)?;
    let weight = inputs.shape(1)?;
    Some(Cost {
        flops: 2.0 * positions * elements(&weight),
        bytes: bytes_with_output(inputs, positions * weight.first()?),
    })
}

fn transposed(inputs: &Inputs, parameters: Parameters) -> Option<Cost> {
    let size = |[length, span, padding, stride]: [f64; 4]| (length - 1.0) * stride - 2.0 * padding + span;
    let weight = inputs.shape(1)?;
    let channels = weight.get(1)? * inputs.scalars(parameters[2] + 1)?.first()?;
    Some(Cost {
        flops: 2.0 * positions_of(&inputs.shape(0)?)? * elements(&weight),
        bytes: bytes_with_output(inputs, output_positions(inputs, parameters, size)? * channels),
    })
}

/// The gradients of the input and of the weight each cost as much as the forward pass.
fn backward(inputs: &Inputs) -> Option<Cost> {
    const IS_TRANSPOSED: usize = 7;
    const WANTED_GRADIENTS: usize = 10;
    let positions = positions_of(&inputs.shape(usize::from(inputs.is_set(IS_TRANSPOSED)?))?)?;
    let wanted = inputs.scalars(WANTED_GRADIENTS)?;
    let [of_input, of_weight] = *wanted.first_chunk()?;
    let bytes = || {
        Some(inputs.bytes(0)? + inputs.bytes(1)? * (1.0 + of_input) + inputs.bytes(2)? * (1.0 + of_weight))
    };
    Some(Cost {
        flops: 2.0 * positions * elements(&inputs.shape(2)?) * (of_input + of_weight),
        bytes: bytes(),
    })
}
