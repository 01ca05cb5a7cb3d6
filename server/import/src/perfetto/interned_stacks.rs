//! The interned parts of call stacks. They may refer to each other in any order, so a stack is put together when a
//! sample first uses it.

use crate::proto::{InternedData, InternedFrame, Task};
use foldhash::HashMap;
use tracedock_capture::{CallSiteId, CaptureBuilder, Frame, StringId};

#[derive(Default)]
pub struct InternedStacks {
    function_names: HashMap<u64, StringId>,
    path_parts: HashMap<u64, StringId>,
    mappings: HashMap<u64, Vec<u64>>,
    frames: HashMap<u64, InternedFrame>,
    callstacks: HashMap<u64, Vec<u64>>,
    pub tasks: HashMap<u64, Task>,
    modules: HashMap<u64, StringId>,
    sites: HashMap<u64, Option<CallSiteId>>,
}

/// A sample names a stack or frame that was never interned.
pub struct Unknown;

impl InternedStacks {
    /// Takes its parts out of `data`.
    pub fn add(&mut self, data: &mut InternedData, builder: &mut CaptureBuilder) {
        let names =
            [(&data.function_names, &mut self.function_names), (&data.mapping_paths, &mut self.path_parts)];
        for (entries, table) in names {
            table.extend(entries.iter().map(|entry| (entry.iid(), builder.intern(entry.name()))));
        }
        self.mappings.extend(data.mappings.drain(..).map(|entry| (entry.iid(), entry.path_string_ids)));
        self.frames.extend(data.frames.drain(..).map(|entry| (entry.iid(), entry)));
        self.callstacks.extend(data.callstacks.drain(..).map(|entry| (entry.iid(), entry.frame_ids)));
        self.tasks.extend(data.tasks.drain(..).map(|entry| (entry.iid(), entry)));
    }

    /// `max_bytes` bounds a path, since its parts may repeat without end.
    fn module(&mut self, mapping: u64, max_bytes: usize, builder: &mut CaptureBuilder) -> Option<StringId> {
        if let Some(module) = self.modules.get(&mapping) {
            return Some(*module);
        }
        let mut path = String::new();
        for part in self.mappings.get(&mapping)?.iter().filter_map(|iid| self.path_parts.get(iid)) {
            if path.len() <= max_bytes {
                path.push('/');
                path.push_str(builder.string(*part));
            }
        }
        let module = builder.intern(if path.starts_with("//") { &path[1..] } else { &path });
        self.modules.insert(mapping, module);
        Some(module)
    }

    /// The innermost frame of a stack, or `None` for a stack with no frame.
    pub fn site(
        &mut self,
        callstack: u64,
        max_path_bytes: usize,
        builder: &mut CaptureBuilder,
    ) -> Result<Option<CallSiteId>, Unknown> {
        if let Some(site) = self.sites.get(&callstack) {
            return Ok(*site);
        }
        let mut site = None;
        for iid in self.callstacks.remove(&callstack).ok_or(Unknown)? {
            let frame = self.frames.get(&iid).ok_or(Unknown)?;
            let function = self.function_names.get(&frame.function_name_id()).copied();
            let module = self.module(frame.mapping_id(), max_path_bytes, builder);
            site = Some(builder.call_site(site, Frame { function, module, is_address: false }));
        }
        self.sites.insert(callstack, site);
        Ok(site)
    }
}
