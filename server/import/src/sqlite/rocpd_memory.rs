//! Follows one process's blocks of device memory. A row that frees one has only its address.

use crate::track_registry::TrackRegistry;
use foldhash::HashMap;
use tracedock_capture::{Attribute, CaptureBuilder, CounterSpec, GpuId, Owner, ProcessId};

#[derive(Default)]
pub struct DeviceMemory {
    blocks: HashMap<i64, (GpuId, i64)>,
    totals: HashMap<GpuId, i64>,
}

pub struct MemoryChange {
    gpu: GpuId,
    address: i64,
    bytes: i64,
    total: i64,
}

impl DeviceMemory {
    fn change(&mut self, gpu: GpuId, address: i64, bytes: i64) -> MemoryChange {
        let total = self.totals.entry(gpu).or_default();
        *total = total.saturating_add(bytes);
        MemoryChange { gpu, address, bytes, total: *total }
    }

    pub fn take(&mut self, gpu: GpuId, address: i64, bytes: i64) -> MemoryChange {
        self.blocks.insert(address, (gpu, bytes));
        self.change(gpu, address, bytes)
    }

    /// `None` for a block of the host's, or one from before the recording.
    pub fn free(&mut self, address: i64) -> Option<MemoryChange> {
        let (gpu, bytes) = self.blocks.remove(&address)?;
        Some(self.change(gpu, address, bytes.saturating_neg()))
    }
}

impl MemoryChange {
    /// Writes the attributes of the next event, and the new total.
    pub fn write(
        &self,
        ts: i64,
        process: ProcessId,
        registry: &mut TrackRegistry,
        builder: &mut CaptureBuilder,
    ) {
        builder.args.attribute(Attribute::Device, self.gpu.index() as i64);
        builder.args.attribute(Attribute::Address, self.address);
        builder.args.attribute(Attribute::Bytes, self.bytes);
        let owner = Owner::ProcessOnGpu(process, self.gpu);
        let track =
            registry.counter(builder, owner, "Device memory allocated", || CounterSpec::in_unit("bytes"));
        builder.counter(track, ts, self.total as f64);
    }
}
