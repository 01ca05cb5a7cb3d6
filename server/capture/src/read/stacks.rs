//! Reads the stacks of CPU samples.

use super::capture::Capture;
use crate::model::{Content, TrackId};
use crate::stacks::{Frame, StackId, Unwinding};
use crate::strings::StringId;
use tracedock_store::{IndexError, Result, Table};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StackFrame {
    pub frame: Frame,
    /// Its function or, where that has no symbol, the file name of its module.
    pub name: Option<StringId>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stack {
    /// The outermost first.
    pub frames: Vec<StackFrame>,
    pub unwinding: Unwinding,
}

pub struct StackReader {
    call_sites: Table<5>,
    stacks: Table<2>,
}

impl Capture {
    pub fn stacks(&self) -> StackReader {
        let tables = self.manifest.stacks;
        StackReader { call_sites: self.table(tables.call_sites), stacks: self.table(tables.stacks) }
    }

    pub fn stack_count(&self) -> u64 {
        self.manifest.stacks.stacks.rows
    }

    pub fn stack_id(&self, index: u64) -> Option<StackId> {
        if index < self.stack_count() { Some(StackId(index as u32)) } else { None }
    }

    /// The tracks of `Content::StackSamples`.
    pub fn stack_tracks(&self) -> impl Iterator<Item = TrackId> {
        self.manifest.track_ids().filter(|id| self.manifest.track(*id).content == Content::StackSamples)
    }
}

impl StackReader {
    pub fn read(&mut self, id: StackId) -> Result<Stack> {
        let [mut site, is_unwound] = self.stacks.row(id.0.into())?;
        let mut frames = Vec::new();
        while site >= 0 {
            let [caller, function, module, is_address, name] = self.call_sites.row(site as u64)?;
            if caller >= site {
                return Err(IndexError::Damaged("a call site precedes its caller"));
            }
            let [function, module, name] = [function, module, name].map(StringId::from_cell);
            frames.push(StackFrame { frame: Frame { function, module, is_address: is_address != 0 }, name });
            site = caller;
        }
        frames.reverse();
        let unwinding = if is_unwound != 0 { Unwinding::Unwound } else { Unwinding::InnermostOnly };
        Ok(Stack { frames, unwinding })
    }
}
