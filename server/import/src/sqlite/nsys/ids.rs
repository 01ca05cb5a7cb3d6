//! The numbers in which the export packs a thread (bits 0 to 23), its process (24 to 47) and its machine.

const BITS: u32 = 24;
const MASK: i64 = (1 << BITS) - 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct GlobalTid(pub i64);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GlobalPid(i64);

impl GlobalTid {
    pub fn tid(self) -> i64 {
        self.0 & MASK
    }

    pub fn process(self) -> GlobalPid {
        GlobalPid::of(self.0)
    }
}

impl GlobalPid {
    /// From a `globalPid` or a `globalTid`.
    pub fn of(packed: i64) -> Self {
        Self(packed >> BITS)
    }

    pub fn pid(self) -> i64 {
        self.0 & MASK
    }
}
