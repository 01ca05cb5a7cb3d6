//! What the passes need to know about kernels, operators and devices. It goes by their names, so importers supply it.

use crate::dispatches::DispatchFacts;
use crate::draws::DrawFacts;
use crate::rows::coded_enum;
use serde::{Deserialize, Serialize};
use tracedock_capture::Gpu;

coded_enum! {
    /// What a piece of GPU work does.
    pub enum Category {
        MatrixProduct = "matrix_product",
        Attention = "attention",
        Convolution = "convolution",
        Elementwise = "elementwise",
        Reduction = "reduction",
        Communication = "communication",
        Copy = "copy",
        Other = "other",
    }
}

impl Category {
    pub(crate) fn has_flops(self) -> bool {
        matches!(self, Self::MatrixProduct | Self::Attention | Self::Convolution)
    }
}

coded_enum! {
    /// The type in which an operator computes.
    pub enum Precision {
        Fp64 = "fp64",
        Fp32 = "fp32",
        Tf32 = "tf32",
        Fp16 = "fp16",
        Bf16 = "bf16",
        Fp8 = "fp8",
    }
}

/// The most that a device can do: FLOP/s for each type, and the bytes per second of its memory.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Peaks {
    pub fp64: Option<f64>,
    pub fp32: Option<f64>,
    pub tf32: Option<f64>,
    pub fp16: Option<f64>,
    pub bf16: Option<f64>,
    pub fp8: Option<f64>,
    pub bandwidth: Option<f64>,
    /// Of the vector units, where they are slower than the matrix units.
    pub fp64_vector: Option<f64>,
    pub fp32_vector: Option<f64>,
}

impl Peaks {
    pub fn flops(&self, precision: Precision) -> Option<f64> {
        match precision {
            Precision::Fp64 => self.fp64,
            Precision::Fp32 => self.fp32,
            Precision::Tf32 => self.tf32,
            Precision::Fp16 => self.fp16,
            Precision::Bf16 => self.bf16,
            Precision::Fp8 => self.fp8,
        }
    }

    /// Vector units run 16-bit instructions as fast as those of 32 bits.
    pub fn vector_flops(&self, precision: Precision) -> Option<f64> {
        match precision {
            Precision::Fp64 => self.fp64_vector.or(self.fp64),
            _ => self.fp32_vector.or(self.fp32),
        }
    }

    /// The rate of the 16-bit type that a program would change to.
    pub fn half_precision(&self) -> Option<f64> {
        self.bf16.or(self.fp16)
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct KernelFacts {
    pub category: Option<Category>,
    pub uses_tensor_cores: bool,
    /// A matrix product or a convolution in plain fp32.
    pub is_fp32_product: bool,
}

/// The texts of an operator's attributes. One that was not recorded is empty.
pub struct OperatorInputs<'a> {
    pub shapes: &'a str,
    pub types: &'a str,
    pub scalars: &'a str,
    pub strides: &'a str,
}

/// Of one call.
#[derive(Debug, Clone, Copy, Default)]
pub struct OperatorFacts {
    pub category: Option<Category>,
    pub precision: Option<Precision>,
    pub flops: Option<i64>,
    /// Inputs and outputs.
    pub bytes: Option<i64>,
    /// A dimension that keeps it off the fastest kernels.
    pub unaligned_size: Option<i64>,
    /// The size of its largest input, unless it is the result of a fusion itself.
    pub fusable_elements: Option<i64>,
}

/// Gives the value of a counter for one draw or dispatch, by its name. Times are in nanoseconds.
pub type Counters<'a> = &'a dyn Fn(&str) -> Option<f64>;

/// By default nothing is known.
pub trait Knowledge: Sync {
    fn kernel(&self, _name: &str) -> KernelFacts {
        KernelFacts::default()
    }

    fn operator(&self, _name: &str, _inputs: &OperatorInputs) -> OperatorFacts {
        OperatorFacts::default()
    }

    /// Whether an operator takes memory on behalf of the one that calls it.
    fn only_allocates(&self, _operator: &str) -> bool {
        false
    }

    /// Whether a collective, or its kernel, involves a pair of ranks and not its whole group.
    fn is_point_to_point(&self, _collective: &str) -> bool {
        false
    }

    /// The bytes that each rank of a collective must send, for each byte of its input.
    fn bus_factor(&self, _collective: &str, _ranks: i64) -> Option<f64> {
        None
    }

    fn peaks(&self, _device: &Gpu) -> Option<Peaks> {
        None
    }

    /// What the counters of one dispatch say.
    fn dispatch(&self, _counters: Counters, _device: Option<&Gpu>) -> DispatchFacts {
        DispatchFacts::default()
    }

    fn draw(&self, _counters: Counters) -> DrawFacts {
        DrawFacts::default()
    }

    /// Whether a thread of this name turns an app's frames into GPU commands.
    fn is_render_thread(&self, _name: &str) -> bool {
        false
    }

    /// Whether a frame's slice of this name is a render thread's work. Any other is that of the thread that runs the UI.
    fn is_render_work(&self, _name: &str) -> bool {
        false
    }
}
