//! Matches the two ways in which an `.rpd` file numbers GPUs. Operations carry a node's number, which counts the CPU's
//! sockets first. The monitor counts GPUs alone. The file does not say how many sockets there are.

use std::collections::BTreeMap;

/// A GPU that worked raises its clock at least this far above that of one which slept.
const AWAKE: f64 = 2.0;

/// What to take from a node's number to get its device's. `None` unless just one number fits: it must put each node that
/// worked on a monitored device and, where several do that, on one whose clock rose.
pub fn node_offset(nodes: &[i64], peak_clocks: &BTreeMap<i64, f64>) -> Option<i64> {
    let first = *nodes.iter().min()?;
    let lowest = peak_clocks.values().copied().fold(f64::INFINITY, f64::min);
    let peaks = |offset: i64| nodes.iter().map(move |node| peak_clocks.get(&node.checked_sub(offset)?));
    let mut offsets: Vec<_> = peak_clocks.keys().filter_map(|device| first.checked_sub(*device)).collect();
    offsets.retain(|offset| *offset >= 0 && peaks(*offset).all(|peak| peak.is_some()));
    if offsets.len() > 1 {
        offsets.retain(|offset| peaks(*offset).flatten().all(|peak| *peak > AWAKE * lowest));
    }
    if let [offset] = offsets[..] { Some(offset) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offset(nodes: &[i64], peaks: &[f64]) -> Option<i64> {
        node_offset(nodes, &(0..).zip(peaks.iter().copied()).collect())
    }

    #[test]
    fn nodes_are_matched_only_where_one_numbering_fits() {
        assert_eq!(offset(&[2], &[1700.0]), Some(2));
        assert_eq!(offset(&[2, 3], &[1700.0, 1700.0]), Some(2));
        assert_eq!(offset(&[3], &[133.0, 1615.0, 134.0, 134.0]), Some(2));
        assert_eq!(offset(&[3], &[1615.0, 1615.0, 134.0, 134.0]), None, "another job works beside it");
        assert_eq!(offset(&[2], &[]), None);
    }
}
