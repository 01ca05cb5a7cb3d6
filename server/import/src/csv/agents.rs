//! rocprofv3's `agent_info.csv` and rocprof-compute's `sysinfo.csv`, which say what the GPUs in the other tables of a run are.

use super::rows::Row;
use super::shape::Shape;

#[derive(Debug)]
pub struct GpuAgent {
    pub node: Option<i64>,
    pub logical_node: Option<i64>,
    pub product: String,
    pub architecture: String,
    pub compute_units: Option<i64>,
    /// Whether it stands for every GPU of its run.
    pub is_any: bool,
}

pub fn is_agent_list(shape: &Shape) -> bool {
    let layouts = [["agenttype", "productname"], ["gpuarch", "cupergpu"], ["gpusoc", "numcu"]];
    shape.is_unknown()
        && layouts.iter().any(|names| names.iter().all(|name| shape.column_named(name).is_some()))
}

impl GpuAgent {
    /// `None` for a CPU.
    pub fn of(row: &Row) -> Option<Self> {
        let cell = |heading| row.shape.column_named(heading).map_or("", |column| &*row.cells[column]);
        let first_filled = |headings: &[&'static str]| {
            headings.iter().map(|heading| cell(heading)).find(|text| !text.is_empty()).unwrap_or("")
        };
        let is_any = row.shape.column_named("agenttype").is_none();
        if !is_any && !cell("agenttype").eq_ignore_ascii_case("GPU") {
            return None;
        }
        Some(Self {
            node: cell("nodeid").parse().ok(),
            logical_node: cell("logicalnodeid").parse().ok(),
            product: first_filled(&["productname", "gpumodel", "name", "gpuarch"]).to_owned(),
            architecture: first_filled(&["gpuarch", "gpusoc", "name"]).to_owned(),
            compute_units: row.shape.mark.integer(first_filled(&["cucount", "cupergpu", "numcu"])),
            is_any,
        })
    }
}

/// `--agent-index` lets a table count agents by their logical node, by their node, or among the GPUs alone.
pub fn find(agents: &[GpuAgent], number: i64, counts_gpus_alone: bool) -> Option<&GpuAgent> {
    if let Some(any) = agents.iter().find(|agent| agent.is_any) {
        return Some(any);
    } else if counts_gpus_alone {
        return agents.get(usize::try_from(number).ok()?);
    }
    let by_logical_node = agents.iter().find(|agent| agent.logical_node == Some(number));
    by_logical_node.or_else(|| agents.iter().find(|agent| agent.node == Some(number)))
}
