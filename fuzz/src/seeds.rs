//! Small synthetic inputs for each target.

use std::io::Write;
use tracedock_testkit::{LargeTrace, nsight_compute, opencl, radeon, tar, xplane};

const TABLES: [&str; 3] = [
    "Device Name: Synthetic GPU\nFrame,Sample,GPUTime,GPUBusy\n0,0,1000,99\n0,1,4000,98.5\n",
    "Domain,Function,Start_Timestamp,End_Timestamp\nHIP_API,hipMemcpy,1000,1500\nHIP_API,\"f(a, b)\",2000,2500\n",
    "Dispatch_Id;Kernel_Name;Counter_Name;Counter_Value\n1;k;SQ_WAVES;1,5\n2;k;SQ_WAVES;N/A\n",
];
const EVENTS: &str = r#"[{"ph":"B","name":"a","ts":1,"pid":1,"tid":1,"args":{"x":[1,{"y":2.5}]}},
{"ph":"s","id":1,"cat":"c","ts":1,"pid":1,"tid":1},{"ph":"E","ts":3.5,"pid":1,"tid":1},
{"ph":"b","id":"0x1","cat":"c","name":"b","ts":2},{"ph":"e","id":"0x1","cat":"c","name":"b","ts":4},
{"ph":"X","cat":"kernel","name":"k","ts":5,"dur":1},{"ph":"f","id":1,"cat":"c","ts":5,"bp":"e"},
{"ph":"C","name":"n","ts":1,"args":{"v":1}},{"ph":"M","name":"thread_name","pid":1,"tid":1,"args":{"name":"t"}}]"#;

pub fn perfetto() -> Vec<Vec<u8>> {
    let mut nested = Vec::new();
    LargeTrace { threads: 2, names: 3, flow_interval: Some(5), ..LargeTrace::of(40) }
        .write(&mut nested)
        .unwrap();
    let start = |bytes: Vec<u8>| bytes.into_iter().take(4000).collect();
    vec![start(nested), start(tracedock_testkit::adreno(true)), start(tracedock_testkit::scheduling())]
}

pub fn json() -> Vec<Vec<u8>> {
    vec![EVENTS.into(), opencl::TRACE.into(), tracedock_testkit::training()]
}

pub fn tables() -> Vec<Vec<u8>> {
    TABLES.map(Vec::from).into()
}

pub fn nsight_compute() -> Vec<Vec<u8>> {
    vec![nsight_compute::raw_page().into(), nsight_compute::stdout().into()]
}

pub fn xplane() -> Vec<Vec<u8>> {
    vec![xplane::jax(2), [xplane::jax_host(1), xplane::warning("3 events dropped")].concat()]
}

pub fn logs() -> Vec<Vec<u8>> {
    let calls = opencl::log("CallLogging", &[opencl::CALLS, opencl::SHUTDOWN]);
    vec![calls.into(), opencl::REPORT.into(), radeon::PANEL_2_FAILED.into()]
}

pub fn rgp() -> Vec<Vec<u8>> {
    vec![radeon::Rgp::default().chunked(), radeon::Rgp::default().rdf().unwrap()]
}

pub fn containers() -> Vec<Vec<u8>> {
    let archive = tar(&[("a/trace.json", EVENTS.as_bytes()), ("a/counters.csv", TABLES[0].as_bytes())]);
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    packed.write_all(&archive).unwrap();
    let wide = "\u{feff}".encode_utf16().chain(TABLES[0].encode_utf16()).flat_map(u16::to_le_bytes).collect();
    vec![archive, packed.finish().unwrap(), wide]
}

pub fn tiles() -> Vec<Vec<u8>> {
    let capture = tracedock_testkit::indexed(tracedock_testkit::adreno(true)).unwrap().into();
    [10, 16, 28].map(|level| crate::first_tiles(&capture, level).encode()).into()
}

pub fn links() -> Vec<Vec<u8>> {
    let links = [
        "v=2&t=100_9000&top=ab.12&track=ab&mark=5_6&sample=3&sel=ab.1.77&line=0.4&grep=err&area=1_50&on=ab.cd",
        "v=2&open=a&shut=b&pin=c.d&hide=e&order=a_1.b_2&size=a_40&filter=x&find=%2Fk.%2F&pack=gpa&panel=sql",
        "height=40&show=kernel&as=bars&plot=a.b&charts=GPU&sql=SELECT+1&result=SELECT+ts+FROM+slice",
    ];
    links.map(Vec::from).into()
}
