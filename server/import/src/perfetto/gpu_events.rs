//! Render stages, Vulkan submissions and GPU logs.

use super::Parser;
use super::sequence::Interned;
use crate::proto::{ComputeArg, GpuInfo, GpuLog, RenderStageEvent, VulkanApiEvent, optional_text, text};
use foldhash::HashMap;
use tracedock_capture::{
    ArgsId, CaptureBuilder, Event, FlowId, FlowKind, FlowRole, Nesting, Owner, SliceKind, StringId, TrackId,
};

const COMMAND_BUFFER: i32 = 6;
const RENDER_PASS: i32 = 18;
const RENDER_TARGET: i32 = 24;
const LOG_SEVERITIES: [&str; 6] = ["UNSPECIFIED", "VERBOSE", "DEBUG", "INFO", "WARNING", "ERROR"];

#[derive(Default)]
pub struct GpuState {
    /// The lists that older drivers index in place of interning.
    queues: Vec<StringId>,
    stages: Vec<StringId>,
    /// By object type and handle.
    object_names: HashMap<(i32, u64), Vec<u8>>,
}

fn write_compute_args(args: &[ComputeArg], interned: &Interned, builder: &mut CaptureBuilder) {
    for arg in args {
        let key = match arg.name_iid {
            Some(iid) => interned.compute_arg_names.get(&iid).copied(),
            None => arg.name.as_ref().map(|name| builder.intern(name)),
        };
        let Some(key) = key else { continue };
        if let Some(value) = arg.int_value.or(arg.uint_value.map(u64::cast_signed)) {
            builder.args.int(key, value);
        } else if let Some(value) = arg.double_value {
            builder.args.real(key, value);
        } else if let Some(value) = arg.string_value_iid.and_then(|iid| interned.annotation_strings.get(&iid))
        {
            builder.args.interned(key, *value);
        } else if let Some(value) = &arg.string_value {
            builder.args.text(key, value);
        }
    }
}

impl Parser<'_> {
    /// From the slice that submits a stage to the stage.
    pub(super) fn submission_flow(&self, event_id: u64) -> FlowId {
        self.flow_space("submitted").plus(event_id)
    }

    /// From a stage to what waits for it.
    pub(super) fn completion_flow(&self, event_id: u64) -> FlowId {
        self.flow_space("awaited").plus(event_id).of_kind(FlowKind::Synchronisation)
    }

    /// Puts the last slice into the flow from a `vkQueueSubmit` to its stages. Processes may use the same ids, so a stage
    /// follows the latest submit that has its id.
    fn link_to_submit(&mut self, submission_id: u32, role: FlowRole) {
        if submission_id != 0 {
            let flow = self.flow_space("vulkan").plus(submission_id.into()).of_kind(FlowKind::Submission);
            self.builder.link_last(flow, role);
        }
    }

    pub(super) fn render_stage(&mut self, stage: RenderStageEvent, ts: i64) {
        if let Some(specifications) = &stage.specifications {
            let lists = [
                (&specifications.queues, &mut self.gpu.queues),
                (&specifications.stages, &mut self.gpu.stages),
            ];
            for (entries, known) in lists {
                known.extend(entries.iter().skip(known.len()).map(|entry| self.builder.intern(entry.name())));
            }
        }
        let Some(event_id) = stage.event_id else { return };
        let Some(queue) = self.queue_name(&stage) else {
            return self.drop_event("render stages name an unknown queue");
        };
        let owner = Owner::Gpu(self.registry.gpu(self.builder, stage.gpu_id().into()));
        let track = self.registry.slices(self.builder, owner, &queue, Nesting::Flat);
        let specifications = &self.sequences.current().interned.gpu_specifications;
        let kind = match stage.stage_iid.and_then(|iid| specifications.get(&iid)) {
            _ if stage.kernel_iid.is_some() => SliceKind::Kernel,
            Some(specification) => specification.kind,
            None => SliceKind::RenderStage,
        };
        let event =
            Event { name: self.stage_name(&stage), kind, args: self.stage_args(&stage), ..Event::default() };
        self.builder.slice(track, ts, ts.saturating_add_unsigned(stage.duration()), event);
        self.builder.link_last(self.submission_flow(event_id), FlowRole::Launched);
        self.builder.link_last(self.completion_flow(event_id), FlowRole::Launch);
        self.link_to_submit(stage.submission_id(), FlowRole::Branch);
        for awaited in stage.awaited_ids {
            self.builder.link_last(self.completion_flow(awaited), FlowRole::Launched);
        }
    }

    fn queue_name(&self, stage: &RenderStageEvent) -> Option<String> {
        let name = match stage.queue_iid {
            Some(iid) => Some(&self.sequences.current().interned.gpu_specifications.get(&iid)?.name),
            None => self.gpu.queues.get(stage.queue_index() as usize),
        };
        Some(name.map_or_else(
            || format!("Unknown GPU Queue {}", stage.queue_index()),
            |name| self.builder.string(*name).into(),
        ))
    }

    fn stage_name(&mut self, stage: &RenderStageEvent) -> Option<StringId> {
        let interned = &self.sequences.current().interned;
        match (stage.name_iid, &stage.name, stage.stage_iid) {
            (Some(iid), ..) => interned.event_names.get(&iid).copied(),
            (_, Some(name), _) => Some(self.builder.intern(name)),
            (.., Some(iid)) => interned.gpu_specifications.get(&iid).map(|stage| stage.name),
            _ => Some(match self.gpu.stages.get(stage.stage_index() as usize) {
                Some(name) => *name,
                None => self.builder.intern(format!("render stage({})", stage.stage_index())),
            }),
        }
    }

    fn stage_args(&mut self, stage: &RenderStageEvent) -> ArgsId {
        let (builder, interned) = (&mut *self.builder, &self.sequences.current().interned);
        if let Some(pid) = interned.gpu_contexts.get(&stage.context()) {
            self.threads.process(builder, (*pid).into());
            builder.int_arg("pid", (*pid).into());
        }
        builder.int_arg("submission_id", stage.submission_id().into());
        builder.int_arg("context_id", stage.context() as i64);
        builder.int_arg("hw_queue_id", stage.queue_iid.map_or(stage.queue_index().into(), u64::cast_signed));
        let handles = [
            ("command_buffer", COMMAND_BUFFER, stage.command_buffer()),
            ("render_pass", RENDER_PASS, stage.render_pass()),
            ("render_target", RENDER_TARGET, stage.render_target()),
        ];
        for (key, object_type, handle) in handles {
            builder.int_arg(key, handle as i64);
            if let Some(name) = self.gpu.object_names.get(&(object_type, handle)) {
                builder.text_arg(&format!("{key}_name"), name);
            }
        }
        let subpasses = (0..stage.subpass_masks.len() * 64)
            .filter(|bit| stage.subpass_masks[bit / 64] >> (bit % 64) & 1 == 1);
        let subpasses: Vec<_> = subpasses.map(|bit| bit.to_string()).collect();
        if !subpasses.is_empty() {
            builder.text_arg("render_subpasses", subpasses.join(","));
        }
        for extra in &stage.extra_data {
            builder.text_arg(&text(extra.name()), extra.value());
        }
        if let Some(kernel) = stage.kernel_iid.and_then(|iid| interned.gpu_kernels.get(&iid)) {
            let texts = [
                ("kernel_name", &kernel.name),
                ("kernel_demangled_name", &kernel.demangled_name),
                ("arch", &kernel.arch),
            ];
            texts
                .into_iter()
                .filter_map(|(key, value)| Some((key, value.as_ref()?)))
                .for_each(|(key, value)| builder.text_arg(key, value));
            write_compute_args(&kernel.args, interned, builder);
        }
        if let Some(launch) = &stage.launch {
            write_compute_args(&launch.args, interned, builder);
        }
        let sizes = stage
            .launch
            .iter()
            .flat_map(|launch| [("grid_size", &launch.grid), ("workgroup_size", &launch.workgroup)]);
        for (name, size) in sizes.filter_map(|(name, size)| Some((name, size.as_ref()?))) {
            for (axis, extent) in [("x", size.x), ("y", size.y), ("z", size.z)] {
                if let Some(extent) = extent {
                    let key = builder.intern(format!("launch.{name}.{axis}"));
                    self.attribute_keys.write_int(key, extent as i64, builder);
                }
            }
        }
        builder.args.finish()
    }

    pub(super) fn vulkan_event(&mut self, event: VulkanApiEvent, ts: i64) {
        if let Some(object) = event.object_name {
            self.gpu.object_names.insert((object.object_type(), object.object()), object.name().to_vec());
        }
        let Some(submit) = event.queue_submit else { return };
        for (key, value) in
            [("pid", submit.pid()), ("tid", submit.tid()), ("submission_id", submit.submission_id())]
        {
            self.builder.int_arg(key, value.into());
        }
        if let Some(first) = submit.command_buffers.first() {
            self.builder.int_arg("command_buffer", *first as i64);
        }
        let track = self.gpu_track("Vulkan Events");
        let event = Event {
            args: self.builder.args.finish(),
            ..Event::new(self.builder.intern("vkQueueSubmit"), SliceKind::Other)
        };
        self.builder.slice(track, ts, ts.saturating_add_unsigned(submit.duration_ns()), event);
        self.link_to_submit(submit.submission_id(), FlowRole::Restart);
    }

    pub(super) fn gpu_log(&mut self, log: GpuLog, ts: i64) {
        self.builder.text_arg("tag", log.tag());
        self.builder.text_arg("message", log.message());
        let name =
            self.builder.intern(LOG_SEVERITIES.get(log.severity() as usize).unwrap_or(&"UNKNOWN_SEVERITY"));
        let (track, args) = (self.gpu_track("GPU Log"), self.builder.args.finish());
        self.builder.instant(track, ts, Event { args, ..Event::new(name, SliceKind::Other) });
    }

    /// These events do not say which GPU they are of.
    fn gpu_track(&mut self, name: &str) -> TrackId {
        self.registry.slices(self.builder, Owner::Global, name, Nesting::InOrder)
    }

    pub(super) fn gpu_info(&mut self, info: GpuInfo) {
        for (number, gpu) in (0..).zip(info.gpus) {
            let id = self.registry.gpu(self.builder, number);
            self.builder.gpu_mut(id).name = optional_text(&gpu.name);
            let facts = [
                ("name", gpu.name),
                ("vendor", gpu.vendor),
                ("model", gpu.model),
                ("architecture", gpu.architecture),
            ];
            for (key, value) in facts.into_iter().filter_map(|(key, value)| Some((key, value?))) {
                self.builder.add_metadata(&format!("gpu_{key}"), text(&value));
            }
        }
    }
}
