//! A Radeon GPU Profiler file in each container, and the logs of both versions of the panel.

pub const PANEL_2_FAILED: &str = "\
[23:59:58.000] Successfully connected to client with id 11 via driver control
[23:59:58.100] ddEventCallback: EVENT_CLIENT_CONNECT: orbit.exe [AMD DirectX12 Driver]
[23:59:58.200] Successfully bound profile instance with client: orbit.exe [AMD DirectX12 Driver]
[23:59:58.500] Advanced driver state (Platform Init -> Device Init) on client with id 11
[23:59:59.000] Successfully resumed driver on client with id 11
[23:59:59.200] Successfully connected to client with id 12 via driver control
[23:59:59.300] ddEventCallback: EVENT_CLIENT_CONNECT: chat.exe [AMD Vulkan Driver]
[23:59:59.400] Ignoring client with id 12
[00:00:01.000] [RGP] End capture profile
[00:00:01.100] TRANSFER END  0
[00:00:01.200] [RGP] Failed to capture profile.
[00:00:02.000] [RGP] Failed to finish executing profile with code: 0
[00:00:03.000] Client with id 11 disconnected
";

/// A line a second, of one client.
pub fn panel_3(sayings: &[&str]) -> String {
    let line = |(second, text)| {
        format!("(09:00:{:02}.000) INFO [RGP Trace Source - PID: 40] {text} [5 DirectX 12]\n", second + 1)
    };
    "(09:00:00.000) INFO [RDP] Initializing RDP v3.1\n".to_owned()
        + &sayings.iter().enumerate().map(line).collect::<String>()
}

/// One GPU, with a submit from tick 1,000 to 1,500 and a present at 1,600.
#[derive(Clone, Copy)]
pub struct Rgp {
    pub timestamp_hz: u64,
    pub thread_trace_bytes: Option<usize>,
}

impl Default for Rgp {
    fn default() -> Self {
        Self { timestamp_hz: 100_000_000, thread_trace_bytes: Some(2000) }
    }
}

const GPU_NAME: &[u8] = b"Synthetic Radeon";
const EVENTS: [(u8, u64, u64); 2] = [(0, 1000, 1500), (3, 1600, 0)];

fn record(size: usize, fields: &[(usize, &[u8])]) -> Vec<u8> {
    let mut bytes = vec![0; size];
    fields.iter().for_each(|(at, value)| bytes[*at..][..value.len()].copy_from_slice(value));
    bytes
}

impl Rgp {
    pub fn chunked(self) -> Vec<u8> {
        let chunk = |kind: u8, major: u8, size: usize, fields: &[(usize, &[u8])]| {
            record(
                size,
                &[&[(0, &[kind][..]), (6, &[major]), (8, &(size as u32).to_le_bytes())], fields].concat(),
            )
        };
        let events = EVENTS.map(|(kind, start, end)| {
            record(56, &[(0, &[kind]), (40, &start.to_le_bytes()), (48, &end.to_le_bytes())])
        });
        let trace =
            self.thread_trace_bytes.map(|size| chunk(2, 0, 24 + size, &[(20, &(size as u32).to_le_bytes())]));
        [
            record(56, &[(0, b"B00P"), (4, &[1]), (16, &[56])]),
            chunk(0, 0, 768, &[(152, GPU_NAME), (424, &self.timestamp_hz.to_le_bytes())]),
            chunk(3, 0, 560, &[(16, &[1])]),
            chunk(5, 1, 168, &[(16, &[1]), (20, &[24]), (24, &[2]), (48, &[2]), (56, &events.concat())]),
            trace.unwrap_or_default(),
        ]
        .concat()
    }

    /// Every chunk is packed. Without a thread trace, it holds the driver's error.
    pub fn rdf(self) -> std::io::Result<Vec<u8>> {
        let event = |(kind, start, end): (u8, u64, u64)| {
            (
                "QueueEvent",
                1,
                vec![],
                record(72, &[(8, &[7]), (16, &[kind]), (56, &start.to_le_bytes()), (64, &end.to_le_bytes())]),
            )
        };
        let chunks = [
            event(EVENTS[0]),
            event(EVENTS[1]),
            ("AsicInfo", 3, vec![], record(500, &[(24, &self.timestamp_hz.to_le_bytes()), (160, GPU_NAME)])),
            ("ApiInfo", 2, vec![], vec![4, 0, 0, 0]),
            ("QueueInfo", 1, vec![], record(32, &[(8, &[7]), (24, &[2])])),
            match self.thread_trace_bytes {
                Some(size) => ("SqttData", 5, vec![0; 8], vec![0; size]),
                None => (
                    "TraceError",
                    1,
                    record(28, &[(0, b"SqttData"), (20, &[9]), (24, &[1])]),
                    b"No memory".to_vec(),
                ),
            },
        ];
        let (mut body, mut index) = (Vec::new(), Vec::new());
        for (name, version, head, data) in chunks {
            let (at, packed) = (32 + body.len(), zstd::encode_all(&data[..], 1)?);
            let numbers = [at, head.len(), at + head.len(), packed.len(), data.len()]
                .map(|number| (number as u64).to_le_bytes());
            index.extend(record(
                64,
                &[(0, name.as_bytes()), (16, &[1]), (20, &[version]), (24, &numbers.concat())],
            ));
            body.extend([head, packed].concat());
        }
        let place = [32 + body.len(), index.len()].map(|number| (number as u64).to_le_bytes()).concat();
        Ok([record(32, &[(0, b"AMD_RDF "), (8, &[3]), (16, &place)]), body, index].concat())
    }
}
