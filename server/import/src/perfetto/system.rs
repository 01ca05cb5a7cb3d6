//! What a trace says about its machine and about its own losses.

use super::Parser;
use crate::issues::UNREAD;
use crate::proto::{BufferStats, FtraceStats, ServiceEvent, SystemInfo, TraceStats, text};
use foldhash::HashMap;
use tracedock_capture::{IssueKind, Position};
use tracedock_shared::units;

const FINAL_FLUSH_FAILED: i32 = 2;

const BUFFER_LOSS: IssueKind = IssueKind::loss("packets_lost", "The tracing service lost data");
const OVERWRITTEN: IssueKind =
    IssueKind::warning("buffer_overwritten", "The ring buffer wrapped, and its oldest data was overwritten");
const DISCARDED: IssueKind =
    IssueKind::warning("buffer_full", "The buffer was full, and the newest data was discarded");
const FLUSH_FAILED: IssueKind =
    IssueKind::loss("flush_failed", "A writer did not answer a flush, so its last events may be lost");
pub const KERNEL_EVENTS_LOST: IssueKind =
    IssueKind::loss("kernel_events_lost", "The kernel's ftrace buffer lost events");

const PACKET_NAMES: &[(u32, &str)] = &[
    (4, "inode_file_map"),
    (5, "chrome_events"),
    (7, "sys_stats"),
    (9, "process_stats"),
    (37, "profile_packet"),
    (38, "battery"),
    (39, "android_log"),
    (40, "power_rails"),
    (46, "trigger"),
    (47, "packages_list"),
    (48, "chrome_benchmark_metadata"),
    (49, "perfetto_metatrace"),
    (51, "chrome_metadata"),
    (54, "streaming_profile_packet"),
    (55, "profiled_frame_symbols"),
    (56, "heap_graph"),
    (57, "graphics_frame_event"),
    (61, "module_symbols"),
    (62, "vulkan_memory_event"),
    (64, "deobfuscation_mapping"),
    (67, "cpu_info"),
    (68, "smaps_packet"),
    (70, "initial_display_state"),
    (72, "extension_descriptor"),
    (73, "memory_tracker_snapshot"),
    (74, "streaming_allocation"),
    (75, "streaming_free"),
    (77, "android_energy_estimation_breakdown"),
    (78, "ui_state"),
    (80, "android_camera_frame_event"),
    (81, "android_camera_session_stats"),
    (82, "translation_table"),
    (83, "android_game_intervention_list"),
    (84, "statsd_atom"),
    (86, "android_system_property"),
    (88, "network_packet"),
    (90, "track_event_range_of_interest"),
    (91, "entity_state_residency"),
    (92, "network_packet_bundle"),
    (93, "surfaceflinger_layers_snapshot"),
    (94, "surfaceflinger_transactions"),
    (95, "etw_events"),
    (96, "shell_transition"),
    (97, "shell_handler_mappings"),
    (99, "v8_js_code"),
    (100, "v8_internal_code"),
    (101, "v8_wasm_code"),
    (102, "v8_reg_exp_code"),
    (103, "v8_code_move"),
    (104, "protolog_message"),
    (105, "protolog_viewer_config"),
    (106, "android_input_event"),
    (109, "chrome_trigger"),
    (110, "pixel_modem_events"),
    (111, "pixel_modem_token_database"),
    (112, "winscope_extensions"),
    (113, "clone_snapshot_trigger"),
    (114, "bluetooth_trace_event"),
    (115, "kernel_wakelock_data"),
    (116, "app_wakelock_bundle"),
    (117, "generic_kernel_task_state_event"),
    (118, "generic_kernel_cpu_freq_event"),
    (119, "cpu_per_uid_data"),
    (120, "generic_kernel_task_rename_event"),
    (121, "evdev_event"),
    (122, "generic_kernel_process_tree"),
    (123, "user_list"),
    (124, "trace_provenance"),
    (125, "protovms"),
    (126, "trace_attributes"),
    (127, "android_aflags"),
    (130, "interrupt_info"),
    (131, "art_process_metadata"),
    (132, "journald_event"),
    (134, "concurrent_session_event"),
    (138, "recovered_trace_info"),
    (139, "source_file"),
    (140, "module_disassembly"),
    (900, "for_testing"),
];

#[derive(Default)]
pub struct SystemState {
    /// The last, since each includes the ones before.
    pub stats: Option<TraceStats>,
    pub kernel_version: Option<(u32, u32)>,
    pub tracing_started: Option<i64>,
    /// The same moment, where the service gave it on the boot clock.
    pub boot_time_at_start: Option<i64>,
    pub keeps_early_events: bool,
    /// By CPU: the overruns at the start, and at the end.
    overruns: HashMap<u64, (Option<u64>, Option<u64>)>,
}

impl Parser<'_> {
    pub(super) fn system_info(&mut self, info: SystemInfo) {
        let system = info.utsname.unwrap_or_default();
        let release = text(system.release());
        let mut numbers = release.split(|c: char| !c.is_ascii_digit()).map(|number| number.parse().ok());
        self.system.kernel_version =
            numbers.next().flatten().zip(numbers.next().flatten()).or(self.system.kernel_version);
        let facts = [
            ("system_name", system.name),
            ("system_version", system.version),
            ("system_release", system.release),
            ("system_machine", system.machine),
            ("android_build_fingerprint", info.android_build_fingerprint),
            ("android_soc_model", info.android_soc_model),
            ("android_device_manufacturer", info.android_device_manufacturer),
            ("tracing_service_version", info.tracing_service_version),
        ];
        for (name, value) in facts.into_iter().filter_map(|(name, value)| Some((name, value?))) {
            self.builder.add_metadata(name, text(&value));
        }
        if let Some(version) = info.android_sdk_version {
            self.builder.add_metadata("android_sdk_version", version as i64);
        }
    }

    pub(super) fn service_event(&mut self, event: ServiceEvent, ts: i64) {
        if event.tracing_started() {
            self.system.tracing_started.get_or_insert(ts);
        }
    }

    pub(super) fn ftrace_stats(&mut self, stats: FtraceStats) {
        self.system.keeps_early_events |= stats.preserve_buffer();
        for cpu in &stats.cpus {
            let (at_start, at_end) = self.system.overruns.entry(cpu.cpu()).or_default();
            *if stats.phase() == 1 { at_start } else { at_end } = Some(cpu.overrun());
        }
    }

    pub(super) fn report_totals(&mut self) {
        for (number, (count, first)) in std::mem::take(&mut self.packets.unread) {
            let name = PACKET_NAMES.iter().find(|(known, _)| *known == number);
            let name =
                name.map_or(format!("packets with field {number}"), |(_, name)| format!("{name} packets"));
            self.builder.position = first;
            self.builder.issue_about(UNREAD, &name, count);
        }
        self.builder.position = Position::Nowhere;
        let stats = self.system.stats.take().unwrap_or_default();
        let total =
            |count: fn(&BufferStats) -> u64| stats.buffers.iter().map(count).fold(0, u64::saturating_add);
        let overwritten = total(BufferStats::bytes_overwritten);
        let overrun = |(start, end): &(Option<u64>, Option<u64>)| Some((*end)?.saturating_sub((*start)?));
        let losses = [
            (BUFFER_LOSS, "packets dropped by their writer", total(BufferStats::writer_packet_loss)),
            (BUFFER_LOSS, "chunks that could not be patched", total(BufferStats::patches_failed)),
            (BUFFER_LOSS, "chunks that break the shared memory protocol", total(BufferStats::abi_violations)),
            (
                OVERWRITTEN,
                &units::size(overwritten as f64),
                total(BufferStats::chunks_overwritten).max(overwritten.min(1)),
            ),
            (DISCARDED, "", total(BufferStats::chunks_discarded)),
            (
                FLUSH_FAILED,
                "",
                stats.flushes_failed().max((stats.final_flush_outcome() == FINAL_FLUSH_FAILED).into()),
            ),
            (
                KERNEL_EVENTS_LOST,
                "overruns",
                self.system.overruns.values().filter_map(overrun).fold(0, u64::saturating_add),
            ),
        ];
        for (kind, detail, count) in losses.into_iter().filter(|(.., count)| *count > 0) {
            self.builder.issue_about(kind, detail, count);
        }
    }
}
