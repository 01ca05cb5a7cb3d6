use crate::{FLOWS, ISSUES, import, refusal, tar};

const VALUES: &str = "SELECT sample, counter, value, unit FROM measurement ORDER BY 1, 2";
const GPA: &str = "Device Name: Radeon\nFrame,GPUTime,GPUBusy,\n0,1230457.5,99.25,\n\n1,2400,,\n";
const GPA_VALUES: [&str; 4] =
    ["0|GPUBusy|99.25|%", "0|GPUTime|1230457.5|ns", "1|GPUBusy||%", "1|GPUTime|2400.0|ns"];

#[test]
fn a_gpa_table_gives_values_with_units_and_its_device() {
    let capture = import(GPA);
    assert_eq!(
        (capture.format(), capture.rows(VALUES)),
        ("counter-csv", GPA_VALUES.map(String::from).into())
    );
    assert_eq!(capture.rows("SELECT name, str_value FROM metadata"), ["gpu_name|Radeon"]);
    assert_eq!(capture.rows(ISSUES), [""; 0]);
}

#[test]
fn a_table_as_people_save_it_gives_the_clean_result() {
    let texts = [
        "My results;;\r\n;;\r\nFrame;GPUTime;GPUBusy\r\n0;1.230.457,5;99,25\r\n;;\r\n1;2.400;N/A\r\n",
        "\u{feff}frame\tgputime\tGPUBUSY\n0\t1,230,457.5\t99.25\n1\t2,400\t-\n",
        "Frame,GPUTime,GPUBusy\r-,-,-\r0,\"1,230,457.5\", 99.25 \r1,\"2,400\",\r",
    ];
    let utf16 = "\u{feff}".encode_utf16().chain(GPA.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for bytes in texts.map(Vec::from).into_iter().chain([utf16]) {
        assert_eq!(import(&bytes).rows(VALUES), GPA_VALUES, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn a_number_that_could_be_read_two_ways_stops_the_import() {
    assert!(refusal("Frame;GPUTime\n0;1,234\n").contains("GPUTime is 1,234, and no other cell tells"));
}

#[test]
fn renderdoc_has_its_units_in_the_header_or_in_each_cell() {
    assert_eq!(import("EID,GPU Duration (ms)\n17,0.5\n").rows(VALUES), ["0|GPU Duration|0.5|ms"]);
    assert_eq!(import(b"EID,GPUTime\n17,239.76 \xb5s\n").rows(VALUES), ["0|GPUTime|239.76|µs"]);
}

#[test]
fn rcp_measures_time_but_not_its_other_leading_columns() {
    let capture = import(
        "#API=OpenCL\n#ListSeparator=;\nMethod; ExecutionOrder; VGPRs; Time; FetchSize\nblur__k1; 1; 24;   0.30193;  16.5\n",
    );
    assert_eq!(capture.rows(VALUES), ["0|FetchSize|16.5|KB", "0|Time|0.30193|ms"]);
}

#[test]
fn timestamps_give_a_timeline_unless_a_spreadsheet_rounded_them() {
    let header = "Dispatch_ID,Kernel_Name,GPU_ID,obj_1,SQ_REQ_1,Start_Timestamp,End_Timestamp\n";
    let capture = import(format!(
        "{header}0,\"k(a, b)\",2,0x1,7,9007199254740993,9007199254740999\n1,k,2,0x1,8,8.1E+14,8.1E+14\n"
    ));
    let rows = capture
        .rows("SELECT sample_name, counter, ts, dur FROM measurement LEFT JOIN slice ON id = slice_id");
    assert_eq!(rows, ["k(a, b)|SQ_REQ_1|9007199254740993|6", "k|SQ_REQ_1||"]);
    assert_eq!(capture.rows(ISSUES), ["timestamps_unusable|1"]);
}

#[test]
fn the_files_of_a_rocprofv3_run_are_one_capture() {
    let calls = "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp\nHIP_RUNTIME_API,hipLaunchKernel,1,1,5,10,20\n";
    let kernels = "Kind,Agent_Id,Queue_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp\nKERNEL_DISPATCH,Agent 1,1,gemm,5,30,40\n";
    let counters = "Dispatch_Id,Agent_Id,Queue_Id,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n\
                    1,Agent 1,1,gemm,SQ_WAVES,64,30,40\n1,Agent 1,1,gemm,GRBM_COUNT,9,30,40\n";
    let totals = "Name,Calls,TotalDurationNs\ngemm,1,10\n";
    let files = [
        ("9_hip_api_trace.csv", calls),
        ("9_kernel_trace.csv", kernels),
        ("9_counter_collection.csv", counters),
        ("9_kernel_stats.csv", totals),
    ];

    let capture = import(tar(&files.map(|(name, text)| (name, text.as_bytes()))));

    assert_eq!(capture.rows(FLOWS), ["hipLaunchKernel|gemm"]);
    assert_eq!(
        capture.rows(
            "SELECT count(*), count(DISTINCT sample), min(ts) FROM measurement JOIN slice ON id = slice_id"
        ),
        ["2|1|30"]
    );
    assert_eq!(
        capture.rows("SELECT gpu_id FROM slice JOIN track t ON t.id = track_id WHERE kind = 'kernel'"),
        ["1"]
    );
    assert_eq!(capture.rows(ISSUES), ["skipped_file|1"]);
    assert!(refusal(totals).contains("Send the *_trace.csv"));
}

#[test]
fn an_unknown_table_is_charted_with_a_note() {
    let capture = import("pass,milliseconds\nshadows,1.5\nlighting,oops\n");
    assert_eq!(
        capture.rows("SELECT sample_name, counter, value FROM measurement"),
        ["shadows|milliseconds|1.5", "lighting|milliseconds|"]
    );
    assert_eq!(capture.rows(ISSUES), ["not_a_number|1", "unknown_table|1"]);
}

#[test]
fn rows_of_units_and_totals_are_not_samples() {
    let capture = import("ID,Kernel Name,dram__bytes.sum\n,,Mbyte\n0,sum,1.5\nTotal,,1.5\n");
    assert_eq!(
        capture.rows("SELECT sample_name, counter, value, unit FROM measurement"),
        ["sum|dram__bytes.sum|1.5|Mbyte"]
    );
    assert_eq!(capture.rows(ISSUES), ["summary_row|1"]);
}

#[test]
fn ids_written_with_a_decimal_point_still_tell_dispatches_apart() {
    let capture = import("Dispatch_Id,Counter_Name,Counter_Value\n1.0,SQ_WAVES,4.0\n2.0,SQ_WAVES,5.0\n");
    assert_eq!(capture.rows("SELECT value FROM measurement"), ["4.0", "5.0"]);
}

#[test]
fn ranks_that_differ_by_a_suffix_keep_their_own_launches() {
    let table = |domain, name| {
        format!("Domain,Function,Correlation_Id,Start_Timestamp,End_Timestamp\n{domain},{name},1,10,20\n")
    };
    let files = ["0", "1"].map(|rank| {
        [("hip_api", "HIP_API"), ("kernel", "KERNEL_DISPATCH")]
            .map(|(file, domain)| (format!("{file}_trace_rank{rank}.csv"), table(domain, rank)))
    });
    let files: Vec<_> =
        files.as_flattened().iter().map(|(name, text)| (name.as_str(), text.as_bytes())).collect();
    assert_eq!(import(tar(&files)).rows(FLOWS), ["0|0", "1|1"]);
}

#[test]
fn times_that_were_averaged_over_passes_are_rounded() {
    let capture = import(
        "Dispatch_ID,Kernel_Name,Start_Timestamp,End_Timestamp\n0,k,73100200300400.25,73100200305400.75\n",
    );
    assert_eq!(capture.rows("SELECT ts, dur FROM slice"), ["73100200300400|5001"]);
}

#[test]
fn a_kernel_does_not_begin_before_its_dispatch() {
    let rows =
        ["0,stale,9000000,1000,9000400", "1,sound,9001000,9001030,9001400", "2,other pass,9002000,2000,2400"];
    let capture = import(format!("Index,KernelName,DispatchNs,BeginNs,EndNs\n{}\n", rows.join("\n")));
    assert_eq!(
        capture.rows("SELECT name, dur FROM slice ORDER BY 1"),
        ["other pass|400", "sound|370", "stale|400"]
    );
    assert_eq!(capture.rows(ISSUES), ["before_dispatch|1"]);
}

#[test]
fn a_converted_database_has_its_launches_its_gpus_name_and_no_invented_thread() {
    let files = [
        (
            "kernel_test_agent_info.csv",
            "Node_Id,Logical_Node_Id,Agent_Type,Name,Product_Name\n0,0,CPU,x86,A CPU\n2,1,GPU,gfx942,A GPU\n",
        ),
        (
            "kernel_test_kernel_trace.csv",
            "Kind,Agent_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp\nKERNEL_DISPATCH,Agent 1,gemm,5,30,40\n",
        ),
        (
            "kernel_test_memory_allocation_trace.csv",
            "Kind,Operation,Agent_Id,Start_Timestamp,End_Timestamp\nMEMORY_ALLOCATION,MEMORY_ALLOCATION_FREE,Agent 0,1,2\n",
        ),
        (
            "kernel_test_regions_trace.csv",
            "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp\nHIP_RUNTIME_API,hipLaunchKernel,7,8,5,10,20\n",
        ),
    ];

    let capture = import(tar(&files.map(|(name, text)| (name, text.as_bytes()))));

    assert_eq!(capture.rows(FLOWS), ["hipLaunchKernel|gemm"]);
    assert_eq!(capture.rows("SELECT gpu_id, name FROM gpu"), ["1|A GPU"]);
    assert_eq!(capture.rows("SELECT tid FROM thread"), ["8"]);
    assert_eq!(
        capture
            .rows("SELECT s.name, t.name FROM slice s JOIN track t ON t.id = track_id WHERE kind = 'other'"),
        ["MEMORY_ALLOCATION_FREE|Memory allocations"]
    );
}
