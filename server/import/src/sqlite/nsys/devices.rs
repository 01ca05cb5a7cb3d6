//! Which GPU a number means. Events carry CUDA's number, which depends on what a process was allowed to see, and
//! metrics carry the machine's.

use super::ids::GlobalPid;
use super::tables::Tables;
use crate::error::Result;
use foldhash::HashMap;
use tracedock_capture::{CaptureBuilder, GpuId, HostId};

struct Description {
    cuda_number: Option<i64>,
    name: Option<String>,
    chip: Option<String>,
    memory_bytes: Option<i64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Identity {
    OnMachine(i64),
    /// The export does not say which of the machine's GPUs this number of CUDA's is.
    Undescribed(i64),
}

pub struct Devices {
    host: Option<HostId>,
    /// By the machine's number.
    descriptions: HashMap<i64, Description>,
    /// The machine's number, by a pid and CUDA's number there.
    of_process: HashMap<(i64, i64), i64>,
    /// The same for the profiler's own process.
    of_profiler: HashMap<i64, i64>,
    gpus: HashMap<Identity, GpuId>,
}

impl Devices {
    pub fn read(tables: Tables, host: Option<HostId>) -> Result<Self> {
        let mut descriptions = HashMap::default();
        let mut of_profiler = HashMap::default();
        tables.select(
            "TARGET_INFO_GPU",
            &["id", "cuDevice", "name", "chipName", "totalMemory"],
            "",
            |row| {
                let Some(id) = row.int(0) else { return };
                of_profiler.entry(row.int(1).unwrap_or(id)).or_insert(id);
                let description = Description {
                    cuda_number: row.int(1),
                    name: row.filled(2),
                    chip: row.filled(3),
                    memory_bytes: row.int(4),
                };
                descriptions.insert(id, description);
            },
        )?;
        let mut of_process = HashMap::default();
        tables.select("TARGET_INFO_CUDA_DEVICE", &["pid", "cudaId", "gpuId"], "", |row| {
            of_process.extend(row.int(0).zip(row.int(1)).zip(row.int(2)));
        })?;
        Ok(Self { host, descriptions, of_process, of_profiler, gpus: HashMap::default() })
    }

    pub fn of_event(&mut self, builder: &mut CaptureBuilder, process: GlobalPid, cuda_number: i64) -> GpuId {
        let id = self.of_process.get(&(process.pid(), cuda_number)).or(self.of_profiler.get(&cuda_number));
        self.gpu(
            builder,
            id.map_or(Identity::Undescribed(cuda_number), |id| Identity::OnMachine(*id)),
            cuda_number,
        )
    }

    pub fn of_metric(&mut self, builder: &mut CaptureBuilder, id: i64) -> GpuId {
        match self.descriptions.get(&id) {
            Some(description) => {
                self.gpu(builder, Identity::OnMachine(id), description.cuda_number.unwrap_or(id))
            }
            None if self.gpus.contains_key(&Identity::OnMachine(id)) => {
                self.gpu(builder, Identity::OnMachine(id), id)
            }
            None => self.gpu(builder, Identity::Undescribed(id), id),
        }
    }

    fn gpu(&mut self, builder: &mut CaptureBuilder, identity: Identity, number: i64) -> GpuId {
        *self.gpus.entry(identity).or_insert_with(|| {
            let gpu = builder.add_gpu(number);
            builder.gpu_mut(gpu).host = self.host;
            if let Identity::OnMachine(id) = identity
                && let Some(description) = self.descriptions.get(&id)
            {
                description.state(gpu, builder);
            }
            gpu
        })
    }
}

impl Description {
    fn state(&self, gpu: GpuId, builder: &mut CaptureBuilder) {
        builder.gpu_mut(gpu).name.clone_from(&self.name);
        builder.gpu_mut(gpu).memory_bytes = self.memory_bytes;
        for (key, text) in [("gpu_name", &self.name), ("gpu_architecture", &self.chip)] {
            if let Some(text) = text {
                builder.add_metadata(key, text.as_str());
            }
        }
    }
}
