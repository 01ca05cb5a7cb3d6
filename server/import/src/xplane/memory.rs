//! The instants with which an allocator reports each block, and its total.

use super::events::Decoded;
use crate::track_registry::TrackRegistry;
use tracedock_capture::{Attribute, CaptureBuilder, CounterRole, CounterSpec, Owner, ProcessId};

/// Adds a sample to the allocator's counter. Returns whether the event takes or frees a GPU's memory, in which case
/// the block is now among the builder's attributes.
pub fn write(
    event: &Decoded,
    process: ProcessId,
    registry: &mut TrackRegistry,
    builder: &mut CaptureBuilder,
) -> bool {
    let Some((allocator, total)) = event.allocator.zip(event.bytes_allocated) else { return false };
    let name = builder.string(allocator).to_owned();
    // A GPU's allocator is named `GPU_0_bfc`.
    let number = name.strip_prefix("GPU_").and_then(|rest| rest.split('_').next()?.parse().ok());
    let gpu = number.map(|number| registry.gpu(builder, number));
    let spec = || CounterSpec {
        description: Some("Memory that this allocator has handed out".to_owned()),
        role: gpu.map(|_| CounterRole::MemoryAllocated),
        ..CounterSpec::in_unit("bytes")
    };
    let track = registry.counter(builder, gpu.map_or(Owner::Process(process), Owner::Gpu), name, spec);
    builder.counter(track, event.span.start, total as f64);

    let (Some(gpu), Some(address), Some(bytes)) = (gpu, event.block_address, event.block_bytes) else {
        return false;
    };
    let is_freed = event.name.is_some_and(|name| builder.string(name) == "MemoryDeallocation");
    builder.args.attribute(Attribute::Device, gpu.index() as i64);
    builder.args.attribute(Attribute::Address, address);
    builder.args.attribute(Attribute::Bytes, if is_freed { bytes.saturating_neg() } else { bytes });
    true
}
