use crate::{FLOWS, ISSUES, SLICES, import, refusal, tar};
use tracedock_import::{ImportProgress, Input, Limits, import_within};
use tracedock_testkit::{NSYS_SECRET, nsys, nsys_run};

const LOSSES: &str = "SELECT code, message FROM import_issue WHERE severity = 'data_loss'";
const UNFINISHED: &str = "Not all CUDA events might have been collected.";

#[test]
fn each_table_gives_its_kind_and_role() {
    let capture = import(nsys_run());
    assert_eq!(capture.format(), "nsys");
    assert_eq!(
        capture.rows("SELECT name, kind, role, count(*) FROM slice GROUP BY 1 ORDER BY kind, name"),
        [
            "cudaDeviceSynchronize|api|wait|4",
            "cudaGraphLaunch|api||1",
            "cudaLaunchKernel|api|launch|4",
            "cudaMemcpyAsync|api|copy|1",
            "cudaMemsetAsync|api||1",
            "Memcpy HtoD (Pageable -> Device)|copy|blocking_copy|1",
            "Memset (Device)|copy|fill|1",
            "CUDA graph 3|kernel||1",
            "gemm(float *, int)|kernel||4",
            "step|marker||4",
            "Allocate device memory|other|allocation|2",
            "CUPTI Buffer flush|other|profiler|1",
            "Free device memory|other|allocation|1",
            "poll|other||1",
        ]
    );
    assert_eq!(capture.rows("SELECT count(*) FROM flow WHERE kind = 'launch'"), ["7"]);
    assert_eq!(capture.rows("SELECT str_value FROM metadata WHERE name = 'cuda_graph_trace'"), ["graph"]);
    assert_eq!(
        capture.rows("SELECT pid, process.name, thread.name FROM process JOIN thread USING (upid)"),
        ["500|python3|main"]
    );
    assert_eq!(capture.rows("SELECT gpu_id, name, host FROM gpu"), ["0|Synthetic GPU|node"]);
    assert_eq!(
        capture.rows("SELECT ts, dur, cpu, end_state FROM sched ORDER BY ts"),
        ["1000|9000|3|S", "20000|-1|4|"]
    );
    assert_eq!(capture.rows(ISSUES), ["environment_stored|1"]);
}

#[test]
fn a_kernel_and_a_copy_have_their_attributes() {
    let imported = import(nsys_run());
    let capture = imported.0.capture();
    let attributes = |name: &str| {
        let id =
            imported.rows(&format!("SELECT id FROM slice WHERE name GLOB '{name}*'"))[0].parse().unwrap();
        capture.attributes(&capture.slice(id).unwrap().unwrap()).unwrap()
    };
    assert_eq!(attributes("gemm").grid_blocks, [128, 2, 1].map(Some));
    assert_eq!(attributes("gemm").block, [256, 1, 1].map(Some));
    assert_eq!(attributes("Memcpy").bytes, Some(4096));
}

#[test]
fn counters_have_units_and_memory_adds_up_in_time_order() {
    let sql = "SELECT name, unit, ts, value FROM counter_sample JOIN counter_track t ON t.id = track_id ORDER BY 1, 3";
    assert_eq!(
        import(nsys_run()).rows(sql),
        [
            "Device memory allocated|bytes|5000|100.0",
            "Device memory allocated|bytes|6000|150.0",
            "Device memory allocated|bytes|9000|50.0",
            "GPC Clock Frequency [MHz]|Hz|0|1980000000.0",
            "SMs Active [Throughput %]|%|0|0.0",
            "SMs Active [Throughput %]|%|520000|97.0",
        ]
    );
}

#[test]
fn an_allocation_belongs_to_its_call_and_a_gpu_has_its_size() {
    let capture = import(nsys(|export, process| {
        process.call("cudaMalloc_v3020", 0..10, 4)?;
        export.execute(
            "INSERT INTO CUDA_GPU_MEMORY_USAGE_EVENTS VALUES (5, ?1, 0, 16, 100, 2, 0, 4), (50, ?1, 0, 16, 100, 2, 1, 9)",
            [process.global_pid()],
        )
    }));
    let sql = "SELECT a.ts, a.dur, bytes, name FROM allocation a JOIN slice s ON s.id = slice_id";
    assert_eq!(capture.rows(sql), ["5|45|100|cudaMalloc"]);
    assert_eq!(capture.0.capture().manifest().gpus[0].memory_bytes, Some(1 << 30));
}

#[test]
fn ranks_that_reuse_correlation_ids_and_device_numbers_stay_apart() {
    let capture = import(nsys(|export, first| {
        let second = export.process(501, 0)?;
        export.execute("INSERT INTO TARGET_INFO_GPU VALUES (1, 'Other GPU', 1, 'GH100', 1)", [])?;
        export.execute("INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (0, 0, 500), (1, 0, 501)", [])?;
        first.call("cudaLaunchKernel_v7000", -10..-5, 7)?;
        first.kernel("gemm", 20..30, 7)?;
        second.call("cuLaunchKernelEx", 1..5, 7)?;
        second.kernel("ncclDevKernel_AllReduce", 20..30, 7)
    }));
    assert_eq!(capture.rows(FLOWS), ["cudaLaunchKernel|gemm", "cuLaunchKernelEx|ncclDevKernel_AllReduce"]);
    let places = "SELECT gpu.name, rank, track.name, role FROM slice JOIN track ON track.id = track_id \
        JOIN gpu USING (ugpu) ORDER BY rank";
    assert_eq!(
        capture.rows(places),
        ["Synthetic GPU|0|Stream 7 (pid 500)|", "Other GPU|1|Stream 7 (pid 501)|collective"]
    );
}

#[test]
fn a_graph_launch_owns_all_its_nodes_and_only_a_version_leaves_a_name() {
    let capture = import(nsys(|_, process| {
        process.call("cudaStreamGetCaptureInfo_v2_v11030", 0..1, 1)?;
        process.call("cudaGraphLaunch_v10000", 2..5, 2)?;
        process.kernel("a", 10..20, 2)?;
        process.kernel("b", 20..30, 2)
    }));
    assert_eq!(capture.rows(FLOWS), ["cudaGraphLaunch|a", "cudaGraphLaunch|b"]);
    assert_eq!(capture.rows("SELECT name FROM slice WHERE ts = 0"), ["cudaStreamGetCaptureInfo_v2"]);
}

#[test]
fn nvtx_gives_ranges_marks_and_names() {
    let capture = import(nsys(|export, process| {
        process.nvtx(39, "trainer", 0, None)?;
        process.range("outer", 0..100)?;
        process.nvtx(60, "request", 5, Some(150))?;
        process.nvtx(34, "mark", 10, None)?;
        process.nvtx(59, "open", 200, None)?;
        export.execute(
            "INSERT INTO NVTX_EVENTS VALUES (20, 30, 59, NULL, NULL, ?1, ?2, 1, 42), (-9, NULL, 75, NULL, 'NCCL', ?1, NULL, 1, NULL)",
            [process.global_tid(), export.string("registered")?],
        )
    }));
    assert_eq!(
        capture.rows(SLICES),
        ["outer|0|100|0", "request|5|145|0", "mark|10|0|1", "registered|20|10|1", "open|200|-1|0"]
    );
    let in_domain =
        "SELECT name, category, extract_arg(arg_set_id, 'payload') FROM slice WHERE category NOT NULL";
    assert_eq!(capture.rows(in_domain), ["registered|NCCL|42"]);
    assert_eq!(capture.rows("SELECT name FROM thread"), ["trainer"]);
}

#[test]
fn pytorchs_numbers_leave_the_names_of_its_operators() {
    let capture = import(nsys(|_, process| {
        process.range("aten::mm, seq = 4, op_id = 17, sizes = [[8, 4], [4, 2]]", 0..10)?;
        process.range("forward, op_id = 18", 20..30)?;
        process.range("load, size = big", 40..50)
    }));
    let sql = "SELECT name, role, extract_arg(arg_set_id, 'op_id'), extract_arg(arg_set_id, 'sizes') FROM slice ORDER BY ts";
    assert_eq!(
        capture.rows(sql),
        ["aten::mm|operator|17|[[8, 4], [4, 2]]", "forward||18|", "load, size = big|||"]
    );
}

#[test]
fn only_real_loss_is_loss() {
    let losses = |texts: &[&str], has_kernel: bool| {
        let export = nsys(|_, process| {
            process.range("step", 0..10)?;
            if has_kernel {
                process.kernel("gemm", 1..5, 1)?;
            }
            texts.iter().try_for_each(|text| process.diagnostic(2, text).map(drop))
        });
        import(export).rows(LOSSES)
    };
    assert_eq!(losses(&[UNFINISHED, "Number of CUPTI events produced: 3"], true), [""; 0]);
    assert_eq!(losses(&["No CUDA events collected. Does the process use CUDA?"], false), [""; 0]);
    assert_eq!(
        losses(&["CUPTI dropped 3 records."], true),
        ["records_dropped|The profiler lost records: CUPTI dropped 3 records."]
    );
    assert!(losses(&[UNFINISHED], false)[0].starts_with("nothing_flushed|The capture has no kernel"));
    assert!(losses(&[UNFINISHED], true)[0].starts_with("not_flushed|The last GPU work may be missing"));
}

#[test]
fn a_killed_process_that_had_no_context_lost_nothing() {
    let capture = import(nsys(|export, process| {
        process.steps(1)?;
        export.process(400, 0)?.diagnostic(2, UNFINISHED)?;
        export.execute("DELETE FROM TARGET_INFO_CUDA_CONTEXT_INFO WHERE processId = 400", [])
    }));
    assert_eq!(capture.rows(LOSSES), [""; 0]);
}

#[test]
fn no_file_of_the_index_holds_the_environment_or_the_arguments() {
    let export = nsys(|export, process| {
        process.steps(1)?;
        export.execute("UPDATE PROCESSES SET name = name || ' --token ' || ?", [NSYS_SECRET])?;
        export.execute("UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET demangledName = 1", [])
    });
    let has_secret = |bytes: &[u8]| memchr::memmem::find(bytes, NSYS_SECRET.as_bytes()).is_some();
    assert!(has_secret(&export));
    let folder = tempfile::tempdir().unwrap();
    let [path, index] = ["report.sqlite", "index"].map(|name| folder.path().join(name));
    std::fs::write(&path, export).unwrap();

    import_within(
        Limits::default(),
        Input { path: &path, name: "upload" },
        &index,
        "",
        &ImportProgress::default(),
    )
    .unwrap();

    let files: Vec<_> =
        std::fs::read_dir(index).unwrap().map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect();
    assert!(files.len() > 1 && !files.iter().any(|bytes| has_secret(bytes)));
}

#[test]
fn absent_columns_and_unknown_tables_cost_only_themselves() {
    let capture = import(nsys(|export, process| {
        process.steps(1)?;
        for change in [
            "ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL DROP COLUMN gridX",
            "DROP TABLE TARGET_INFO_GPU",
            "DROP TABLE SAMPLING_CALLCHAINS",
            "CREATE TABLE VULKAN_API AS SELECT 1 AS start",
            "UPDATE META_DATA_EXPORT SET value = '9.0.0'",
        ] {
            export.execute(change, [])?;
        }
        Ok(())
    }));
    assert_eq!(capture.rows(FLOWS), ["cudaLaunchKernel|gemm(float *, int)"]);
    assert_eq!(capture.rows("SELECT count(*), count(stack_id) FROM stack_sample"), ["5|0"]);
    assert_eq!(capture.rows(ISSUES), ["environment_stored|1", "unknown_version|1", "unread|1"]);
}

#[test]
fn exports_are_lined_up_by_the_time_at_which_each_began() {
    let export = |delay: i64| {
        nsys(|export, process| {
            process.range("step", 0..10)?;
            export.execute("UPDATE TARGET_INFO_SESSION_START_TIME SET utcEpochNs = utcEpochNs + ?", [delay])
        })
    };
    let capture = import(tar(&[("a.sqlite", &export(0)), ("b.sqlite", &export(700))]));
    assert_eq!(capture.rows(SLICES), ["step|0|10|0", "step|700|10|0"]);
}

#[test]
fn a_large_table_arrives_whole() {
    let mut expected = String::new();
    let export = nsys(|_, process| {
        let totals = process.launches(5000)?;
        expected = format!("{}|{}|5000", totals.slices, totals.total_dur);
        Ok(())
    });
    assert_eq!(
        import(export).rows("SELECT count(*), sum(dur), (SELECT count(*) FROM flow) FROM slice"),
        [expected]
    );
}

#[test]
fn a_cut_or_damaged_export_is_refused_by_name() {
    let mut export = nsys(|_, process| process.launches(2000));
    assert!(refusal(&export[..export.len() / 2]).starts_with("upload is cut short"));
    let page = export.len() / 4096 - 10;
    export[page * 4096..][..4096].fill(0xff);
    assert!(refusal(export).starts_with("upload is damaged"));
}

#[test]
fn call_sites_fall_under_the_limit_of_names() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, nsys(|_, process| process.sample(0, &["recurse"; 500]))).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let limits = Limits { names: 200, ..Limits::default() };
    let input = Input { path: file.path(), name: "upload" };

    let outcome = import_within(limits, input, &folder.path().join("index"), "", &ImportProgress::default());

    assert!(outcome.err().unwrap().to_string().contains("--max-names"));
}
