//! Answers what `derive` asks about names.

use crate::vocabulary::has_any;
use crate::{counters, devices, pytorch};
use tracedock_capture::Gpu;
use tracedock_derive::{
    Category, Counters, DispatchFacts, DrawFacts, KernelFacts, Knowledge, OperatorFacts, OperatorInputs,
    Peaks,
};

/// In lower case: parts of the names that the vendors' libraries and the frameworks give their kernels. The first match
/// counts, since attention and convolution are built from matrix products and named after them too.
const KERNELS: [(Category, &[&str]); 6] = [
    (Category::Attention, &["attention", "attn", "fmha", "flash", "sdpa"]),
    (
        Category::Convolution,
        &[
            "convol", "conv1d", "conv2d", "conv3d", "conv_", "fprop", "dgrad", "wgrad", "igemm_", "winograd",
            "im2col",
        ],
    ),
    (
        Category::MatrixProduct,
        &["gemm", "gemv", "nvjet", "cijk_", "matmul", "splitkreduce", "triton_tem_", "marlin"],
    ),
    (Category::Copy, &["catarraybatchedcopy", "memcpy", "memset", "copybuffer", "fillbuffer", "transpose"]),
    (
        Category::Reduction,
        &["reduce", "softmax", "norm", "bn_fw", "bn_bw", "gammabeta", "triton_red_", "triton_per_"],
    ),
    (
        Category::Elementwise,
        &["elementwise", "pointwise", "multi_tensor_apply", "triton_poi_", "loop_", "dropout"],
    ),
];
/// Triton names a kernel after all that it fused, whatever it does itself.
const TRITON_KINDS: [&str; 4] = ["triton_poi_", "triton_red_", "triton_per_", "triton_tem_"];
/// In lower case: parts of the names of kernels that use tensor cores, whatever the type of their inputs.
const TENSOR_CORES: [&str; 6] = ["tf32", "tensorop", "s1688", "nvjet", "xf32", "_mx_"];

/// In lower case: parts of the names of cuBLAS's and cuDNN's products in plain fp32.
const FP32_PRODUCTS: [&str; 3] = ["sgemm", "gemm_f32f32_f32f32_f32", "scudnn"];

/// rocBLAS and hipBLASLt write the type after the three lists of indices, as in `Cijk_Ailk_Bljk_SB_`.
fn is_tensile_fp32(name: &str) -> bool {
    name.starts_with("cijk_") && matches!(name.split('_').nth(3), Some("s" | "sb")) && !name.contains("_mx_")
}

pub struct Vendors;

impl Knowledge for Vendors {
    fn kernel(&self, name: &str) -> KernelFacts {
        let name = name.to_ascii_lowercase();
        let telling = TRITON_KINDS.into_iter().find(|kind| name.starts_with(kind)).unwrap_or(&name);
        // PyTorch's elementwise kernels have the operation, such as `normal`, among their template's arguments.
        let outer = telling.split('<').next().unwrap_or(telling);
        let category_of = |name: &str| KERNELS.iter().find(|(_, parts)| has_any(name, parts));
        KernelFacts {
            category: category_of(outer).or_else(|| category_of(telling)).map(|(category, _)| *category),
            uses_tensor_cores: has_any(&name, &TENSOR_CORES),
            is_fp32_product: has_any(&name, &FP32_PRODUCTS) || is_tensile_fp32(&name),
        }
    }

    fn operator(&self, name: &str, inputs: &OperatorInputs) -> OperatorFacts {
        pytorch::facts_of(name, inputs)
    }

    fn only_allocates(&self, operator: &str) -> bool {
        pytorch::only_allocates(operator)
    }

    fn is_point_to_point(&self, collective: &str) -> bool {
        has_any(&collective.to_ascii_lowercase(), &["send", "recv"])
    }

    /// As NCCL's own tests count them. The input of an all-gather is one rank's share of its message.
    fn bus_factor(&self, collective: &str, ranks: i64) -> Option<f64> {
        let name = collective.to_ascii_lowercase().replace('_', "");
        let others = ranks.max(1) as f64 - 1.0;
        let share_of_others = others / (others + 1.0);
        let factors = [
            ("allreduce", 2.0 * share_of_others),
            ("allgather", others),
            ("reducescatter", share_of_others),
            ("alltoall", share_of_others),
            ("broadcast", 1.0),
            ("reduce", 1.0),
            ("send", 1.0),
            ("recv", 1.0),
        ];
        factors.into_iter().find(|(part, _)| name.contains(part)).map(|(_, factor)| factor)
    }

    fn peaks(&self, device: &Gpu) -> Option<Peaks> {
        devices::peaks_of(device.name.as_deref(), device.architecture.as_deref(), device.compute_units)
    }

    fn dispatch(&self, counters: Counters, device: Option<&Gpu>) -> DispatchFacts {
        counters::dispatch_facts(counters, device)
    }

    fn draw(&self, counters: Counters) -> DrawFacts {
        counters::draw_facts(counters)
    }

    fn is_render_thread(&self, name: &str) -> bool {
        name == "RenderThread"
    }

    fn is_render_work(&self, name: &str) -> bool {
        name.starts_with("DrawFrame")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_get_their_category_from_the_most_telling_part_of_their_name() {
        let cases = [
            ("sm90_xmma_fprop_implicit_gemm_bf16bf16", Some(Category::Convolution)),
            (
                "void cutlass::Kernel2<cutlass_80_simt_sgemm_256x128_8x4_nt_align1>(Params)",
                Some(Category::MatrixProduct),
            ),
            ("Cijk_Alik_Bljk_B_BS_BH_MT256x256x64", Some(Category::MatrixProduct)),
            ("fmha_cutlassF_f32_aligned_64x64_rf_sm80", Some(Category::Attention)),
            ("triton_poi_fused__scaled_dot_product_flash_attention_3", Some(Category::Elementwise)),
            (
                "void at::native::distribution_elementwise_grid_stride_kernel<normal>",
                Some(Category::Elementwise),
            ),
            ("void at::native::vectorized_layer_norm_kernel<float, float>", Some(Category::Reduction)),
            ("stencil", None),
        ];
        for (name, category) in cases {
            assert_eq!(Vendors.kernel(name).category, category, "{name}");
        }
    }
}
