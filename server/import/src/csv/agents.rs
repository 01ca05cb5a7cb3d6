//! rocprofv3's `agent_info.csv`, which says what the agents in the other tables of its run are.

use super::rows::Row;
use super::shape::Shape;

#[derive(Debug)]
pub struct GpuAgent {
    pub node: Option<i64>,
    pub logical_node: Option<i64>,
    pub product: String,
    pub architecture: String,
}

pub fn is_agent_list(shape: &Shape) -> bool {
    shape.is_unknown() && ["agenttype", "productname"].iter().all(|name| shape.column_named(name).is_some())
}

impl GpuAgent {
    /// `None` for a CPU.
    pub fn of(row: &Row) -> Option<Self> {
        let cell = |heading| row.shape.column_named(heading).map_or("", |column| &*row.cells[column]);
        if !cell("agenttype").eq_ignore_ascii_case("GPU") {
            return None;
        }
        let product = if cell("productname").is_empty() { cell("name") } else { cell("productname") };
        Some(Self {
            node: cell("nodeid").parse().ok(),
            logical_node: cell("logicalnodeid").parse().ok(),
            product: product.to_owned(),
            architecture: cell("name").to_owned(),
        })
    }
}

/// `--agent-index` lets a table count agents by their logical node, by their node, or among the GPUs alone.
pub fn find(agents: &[GpuAgent], number: i64, counts_gpus_alone: bool) -> Option<&GpuAgent> {
    if counts_gpus_alone {
        return agents.get(usize::try_from(number).ok()?);
    }
    let by_logical_node = agents.iter().find(|agent| agent.logical_node == Some(number));
    by_logical_node.or_else(|| agents.iter().find(|agent| agent.node == Some(number)))
}
