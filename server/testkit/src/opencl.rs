//! The files of a short run under the OpenCL Intercept Layer.

pub const TRACE: &str = r#"[
{"ph":"M","name":"clintercept_start_time","pid":9,"tid":0,"args":{"start_time":1}},
{"ph":"X","pid":9,"tid":9,"name":"clEnqueueNDRangeKernel( blur )","ts":100,"dur":40,"args":{"id":1}},
{"ph":"X","pid":9,"tid":9,"name":"clEnqueueNDRangeKernel( blur )","ts":200,"dur":40,"args":{"id":2}},
{"ph":"X","pid":9,"tid":9,"name":"clFinish","ts":300,"dur":200},
{"ph":"X","pid":9,"tid":1.1,"name":"blur","ts":310,"dur":150,"args":{"id":1}}
]"#;

pub const CALLS: &str = "\
>>>> clEnqueueNDRangeKernel( blur ): queue = 0x10
<<<< clEnqueueNDRangeKernel -> CL_SUCCESS
>>>> clEnqueueNDRangeKernel( blur ): queue = 0x10, local_work_size = < 7 >
ERROR! clEnqueueNDRangeKernel returned CL_INVALID_WORK_GROUP_SIZE (-54)
<<<< clEnqueueNDRangeKernel -> CL_INVALID_WORK_GROUP_SIZE
>>>> clFinish: queue = 0x10
<<<< clFinish -> CL_SUCCESS
";

pub const SHUTDOWN: &str = "CLIntercept is shutting down...\n... shutdown complete.\n";

pub const REPORT: &str = "\
Total Enqueues: 2

Leak Checking:
No cl_mem leaks detected.

Device Performance Timing Results for Synthetic GPU:
 Function Name,  Calls,  Time (ns), Time (%),  Average (ns),  Min (ns),  Max (ns)
   blur<1, 2>,      2,     150000,  100.00%,         75000,     70000,     80000
";

/// Two lines come before `body`.
pub fn log(control: &str, body: &[&str]) -> String {
    format!(
        "CLIntercept (64-bit) is loading...\nControl {control} is set to non-default value: true\n{}",
        body.concat()
    )
}
