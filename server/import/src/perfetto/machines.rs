//! A trace of several machines. Each has its own pids, GPUs and clocks, so the packets of all but the recording
//! machine are set aside, and read afterwards like a trace of their own.

use super::Parser;
use super::clocks::{ClockId, Clocks};
use super::packet::{CLOCK_SNAPSHOT, Envelope, REMOTE_CLOCK_SYNC};
use crate::error::Result;
use crate::proto::{ClockSnapshot, RemoteClockSync};
use prost::Message;
use std::collections::BTreeMap;
use std::path::Path;
use tracedock_capture::{BlobReader, BlobWriter, CaptureBuilder, IssueKind, Position};

const MAX_MACHINES: usize = 1024;

const TOO_MANY: IssueKind =
    IssueKind::loss("malformed_event", "Packets of machines beyond the first 1,024 were skipped");
const CLOCK_UNRELATED: IssueKind = IssueKind::warning(
    "clocks_assumed",
    "Nothing ties a machine's clock to the trace's, so its times are as recorded",
);

#[derive(Default)]
pub struct Machine {
    pub id: u32,
    packets: Vec<i64>,
    /// One moment on its boot clock, and on a clock that the recording machine has too.
    tie: Option<(i64, ClockId, i64)>,
    /// What to add to its boot time to get the trace's time.
    offset: Option<i64>,
}

pub struct OtherMachines {
    by_id: BTreeMap<u32, Machine>,
    packets: Option<BlobWriter>,
}

/// The recording machine reads its clock between two readings of the other's.
fn tie_by_exchange(payload: &[u8]) -> Option<(i64, ClockId, i64)> {
    let exchanges = RemoteClockSync::decode(payload).ok()?.exchanges;
    let client_time = |index: usize| ClockId::BOOTTIME.reading_in(exchanges.get(index)?.client.as_ref()?);
    let sent = client_time(0)?;
    let host_time = ClockId::BOOTTIME.reading_in(exchanges[0].host.as_ref()?)?;
    Some((sent.midpoint(client_time(1).unwrap_or(sent)), ClockId::BOOTTIME, host_time))
}

fn tie_by_wall_clock(payload: &[u8]) -> Option<(i64, ClockId, i64)> {
    let snapshot = ClockSnapshot::decode(payload).ok()?;
    let wall_time = ClockId::REALTIME.reading_in(&snapshot)?;
    Some((ClockId::BOOTTIME.reading_in(&snapshot)?, ClockId::REALTIME, wall_time))
}

impl OtherMachines {
    pub fn new(scratch: &Path) -> Result<Self> {
        Ok(Self { by_id: BTreeMap::new(), packets: Some(BlobWriter::new(scratch)?) })
    }

    #[cold]
    pub fn set_aside(&mut self, envelope: &Envelope, packet: &[u8], builder: &mut CaptureBuilder) {
        let id = envelope.machine;
        let has_room = self.by_id.len() < MAX_MACHINES || self.by_id.contains_key(&id);
        let (Some(packets), true) = (&mut self.packets, has_room) else { return builder.issue(TOO_MANY) };
        let machine = self.by_id.entry(id).or_insert_with(|| Machine { id, ..Machine::default() });
        machine.packets.push(packets.push(packet));
        match envelope.kind {
            REMOTE_CLOCK_SYNC => machine.tie = tie_by_exchange(envelope.payload).or(machine.tie),
            CLOCK_SNAPSHOT => machine.tie = machine.tie.or_else(|| tie_by_wall_clock(envelope.payload)),
            _ => {}
        }
    }

    /// `clocks` are those of the recording machine. A trace of one machine gives no packets.
    pub fn take(&mut self, clocks: &mut Clocks) -> Result<(Vec<Machine>, Option<BlobReader>)> {
        let mut machines: Vec<_> = std::mem::take(&mut self.by_id).into_values().collect();
        if machines.is_empty() {
            return Ok((machines, None));
        }
        for machine in &mut machines {
            machine.offset =
                machine.tie.and_then(|(own, clock, ns)| clocks.convert(clock, ns)?.checked_sub(own));
        }
        Ok((machines, self.packets.take().map(BlobWriter::finish).transpose()?))
    }
}

impl Parser<'_> {
    pub(super) fn read_machine(&mut self, machine: &Machine, packets: &BlobReader) -> Result<()> {
        self.builder.position = Position::Nowhere;
        if machine.offset.is_none() && self.builder.earliest(self.builder.source()).is_some() {
            self.builder.issue_about(CLOCK_UNRELATED, &name_of(machine.id), 1);
        }
        self.clocks.shift_boot_time(machine.offset.unwrap_or(0));
        for packet in &machine.packets {
            // A depth above 0 keeps what is compressed in it off the path that knows no machines.
            self.packet(packets.get(*packet)?, 1);
        }
        self.budget.check()
    }
}

fn name_of(machine: u32) -> String {
    format!("machine {machine}")
}

/// How many processes and GPUs there were before a machine was read.
pub struct Start {
    processes: usize,
    gpus: usize,
}

impl Start {
    pub fn of(builder: &CaptureBuilder) -> Self {
        Self { processes: builder.manifest().processes.len(), gpus: builder.manifest().gpus.len() }
    }

    pub fn assign_host(self, machine: u32, builder: &mut CaptureBuilder) {
        let host = builder.host(&name_of(machine));
        builder.set_host_from(self.processes, self.gpus, host);
    }
}
