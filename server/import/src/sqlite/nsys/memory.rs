//! The blocks of device memory that each process takes and frees, and their sum.

use super::ids::GlobalPid;
use super::reader::Reader;
use super::tables::Scanner;
use crate::error::Result;
use crate::issues::NO_TIME;
use foldhash::{HashMap, HashSet};
use tracedock_capture::{Attribute, CounterSpec, Event, Nesting, Owner, Role, SliceKind, TrackId};

const EVENTS: &str = "CUDA_GPU_MEMORY_USAGE_EVENTS";
const DEVICE_MEMORY: i64 = 2;
const ALLOCATION: i64 = 0;
const RELEASE: i64 = 1;
/// Keeps memory flat. Later blocks are shown on their process's track, and not inside their calls.
const MAX_CALLS: usize = 500_000;

/// The calls that took or freed memory, by process and correlation id. Reading the calls fills in their tracks.
pub type MemoryCalls = HashMap<(GlobalPid, i64), Option<TrackId>>;

impl Reader<'_> {
    pub fn memory_calls(&self) -> Result<MemoryCalls> {
        let mut calls = MemoryCalls::default();
        self.tables.select(
            EVENTS,
            &["globalPid", "correlationId"],
            &format!("LIMIT {MAX_CALLS}"),
            |row| {
                if let Some(id @ 1..) = row.int(1) {
                    calls.insert((GlobalPid::of(row.int(0).unwrap_or(0)), id), None);
                }
            },
        )?;
        Ok(calls)
    }

    pub fn read_memory(&mut self, scanner: &mut Scanner, calls: &MemoryCalls) -> Result<()> {
        let mut totals = HashMap::default();
        let mut held = HashSet::default();
        let columns = [
            "start",
            "globalPid",
            "deviceId",
            "memKind",
            "memoryOperationType",
            "bytes",
            "address",
            "correlationId",
        ];
        scanner.scan(EVENTS, &columns, "ORDER BY 1", |row| {
            if row.get(3) != Some(DEVICE_MEMORY) {
                return;
            }
            let Some(ts) = row.get(0) else { return self.builder.issue(NO_TIME) };
            let key = GlobalPid::of(row.or_zero(1));
            let process = self.process(key);
            let gpu = self.devices.of_event(self.builder, key, row.or_zero(2));
            let owner = Owner::ProcessOnGpu(process, gpu);
            let size = row.or_zero(5);
            let address = row.get(6);
            let (name, change) = match row.get(4) {
                Some(ALLOCATION) => {
                    held.insert((owner, address));
                    ("Allocate device memory", size)
                }
                // A block from before the recording was never added.
                Some(RELEASE) if address.is_none() || held.remove(&(owner, address)) => {
                    ("Free device memory", -size)
                }
                _ => return,
            };

            let total: &mut f64 = totals.entry(owner).or_default();
            *total += change as f64;
            let spec = || CounterSpec::in_unit("bytes");
            let counter = self.registry.counter(self.builder, owner, "Device memory allocated", spec);
            self.builder.counter(counter, ts, *total);

            let track = calls.get(&(key, row.or_zero(7))).copied().flatten().unwrap_or_else(|| {
                self.registry.slices(
                    self.builder,
                    Owner::Process(process),
                    "Memory allocations",
                    Nesting::Flat,
                )
            });
            self.builder.int_arg("bytes", size);
            self.builder.args.attribute(Attribute::Device, gpu.index() as i64);
            self.builder.args.attribute(Attribute::Bytes, change);
            if let Some(address) = address {
                self.builder.int_arg("address", address);
                self.builder.args.attribute(Attribute::Address, address);
            }
            let event =
                Event { role: Role::Allocation, ..Event::new(self.builder.intern(name), SliceKind::Other) };
            self.slice(track, Some(ts), Some(ts), event);
        })
    }
}
