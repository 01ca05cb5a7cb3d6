//! Where the blocks of a flame graph go.

pub const ROW_PX: usize = 19;
/// Anything narrower shows once its parent is zoomed to.
const MIN_SHARE: f64 = 0.002;

/// A node, its row, and its left edge and width as shares of the graph.
pub type Block = (usize, usize, f64, f64);

/// Each node is its parent and its weight.
pub fn blocks(nodes: &[(Option<usize>, f64)], focus: Option<usize>) -> Vec<Block> {
    let mut children = vec![Vec::new(); nodes.len() + 1];
    for (index, (parent, _)) in nodes.iter().enumerate() {
        children[parent.unwrap_or(nodes.len())].push(index);
    }
    let above: Vec<_> = std::iter::successors(focus, |index| nodes[*index].0).collect();
    let mut blocks: Vec<_> =
        above.iter().rev().enumerate().map(|(row, index)| (*index, row, 0.0, 1.0)).collect();
    let total =
        focus.map_or(children[nodes.len()].iter().map(|root| nodes[*root].1).sum(), |focus| nodes[focus].1);
    let mut waiting = vec![(focus.unwrap_or(nodes.len()), above.len(), 0.0)];
    while let Some((parent, row, mut left)) = waiting.pop() {
        children[parent].sort_by(|a, b| nodes[*b].1.total_cmp(&nodes[*a].1));
        for index in &children[parent] {
            let width = nodes[*index].1 / total;
            if width >= MIN_SHARE {
                blocks.push((*index, row, left, width));
                waiting.push((*index, row + 1, left));
            }
            left += width;
        }
    }
    blocks
}
