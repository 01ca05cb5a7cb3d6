//! The stack samples that rocprofiler-systems writes into rocpd as regions.

use super::rocpd_events::Categories;
use super::rocpd_reader::Reader;
use crate::error::Result;
use crate::sampled_frames::{CATEGORIES, SampledFrames};
use std::collections::BTreeMap;
use tracedock_capture::Owner;

/// The JSON describes the region's own frame alone.
fn file_in(call_stack: &str) -> Option<String> {
    Some(serde_json::from_str::<serde_json::Value>(call_stack).ok()?.get("file")?.as_str()?.to_owned())
}

impl Reader<'_> {
    pub fn read_stack_samples(&mut self, categories: &Categories) -> Result<()> {
        let sampling =
            categories.iter().filter(|(_, (name, _))| CATEGORIES.contains(&self.builder.string(*name)));
        let ids: Vec<_> = sampling.map(|(id, _)| id.to_string()).collect();
        if ids.is_empty() {
            return Ok(());
        }
        let tables = self.tables;
        let rest = format!(
            "CROSS JOIN {} e ON e.id = t.event_id WHERE e.category_id IN ({}) ORDER BY t.id",
            tables.name("event"),
            ids.join(", ")
        );
        let call_stack = if tables.has_column("event", "call_stack") { "=e.call_stack" } else { "=NULL" };
        let columns = ["start", "end", "tid", "name_id", "=e.category_id", call_stack];
        let mut samplers = BTreeMap::new();
        tables.select("region", &columns, &rest, |row| {
            let Some((start, end)) = row.int(0).zip(row.int(1)) else { return };
            let thread = self.thread(row.int(2));
            let name = self.string(row.int(3));
            let file = file_in(&row.text(5)).map(|file| self.builder.intern(file));
            let sampler = samplers
                .entry((thread, row.int(4)))
                .or_insert_with(|| SampledFrames::new(self.builder.stack_track(Owner::Thread(thread))));
            sampler.begin(self.builder, start, name, file);
            sampler.end(end);
        })?;
        for sampler in samplers.values_mut() {
            sampler.flush(self.builder);
        }
        Ok(())
    }
}
