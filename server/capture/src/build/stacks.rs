//! Collects call sites, stacks and their samples. Memory grows with distinct stacks, not with samples.

use crate::manifest::StackTables;
use crate::stacks::{CallSiteId, Frame, StackId, Unwinding};
use crate::strings::{Interner, StringId};
use foldhash::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use tracedock_store::{SegmentWriter, TableWriter};

#[derive(Default)]
pub struct Stacks {
    site_ids: HashMap<(Option<CallSiteId>, Frame), CallSiteId>,
    /// For each call site, what it is shown as.
    names: Vec<Option<StringId>>,
    sites: TableWriter<5>,
    stack_ids: HashMap<(CallSiteId, Unwinding), StackId>,
    stacks: TableWriter<2>,
}

/// An address says less than the name of the file in which it lies.
fn name_of(frame: Frame, strings: &mut Interner) -> Option<StringId> {
    match frame.module {
        Some(module) if !frame.has_symbol() => {
            let file = strings.get(module).rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
            Some(strings.intern(file.as_bytes()))
        }
        _ => frame.function,
    }
}

impl Stacks {
    pub fn call_site(
        &mut self,
        caller: Option<CallSiteId>,
        frame: Frame,
        strings: &mut Interner,
        segment: &mut SegmentWriter,
    ) -> CallSiteId {
        *self.site_ids.entry((caller, frame)).or_insert_with(|| {
            // A call site costs as much memory as a name does, so it falls under the same limit.
            strings.counts.names.fetch_add(1, Relaxed);
            let name = name_of(frame, strings);
            let [function, module, name_cell] = [frame.function, frame.module, name].map(StringId::to_cell);
            let caller = caller.map_or(-1, |caller| caller.0.into());
            self.sites.push([caller, function, module, frame.is_address.into(), name_cell], segment);
            self.names.push(name);
            CallSiteId(self.names.len() as u32 - 1)
        })
    }

    pub fn name(&self, site: CallSiteId) -> Option<StringId> {
        self.names[site.0 as usize]
    }

    pub fn stack(&mut self, site: CallSiteId, unwinding: Unwinding, segment: &mut SegmentWriter) -> StackId {
        *self.stack_ids.entry((site, unwinding)).or_insert_with(|| {
            self.stacks.push([site.0.into(), (unwinding == Unwinding::Unwound).into()], segment);
            StackId(self.stacks.rows() as u32 - 1)
        })
    }

    pub fn finish(self, segment: &mut SegmentWriter) -> StackTables {
        StackTables { call_sites: self.sites.finish(segment), stacks: self.stacks.finish(segment) }
    }
}
