use foldhash::HashMap;

/// The start and end of a CLIntercept trace's calls, by function. They give times to the log's lines.
#[derive(Default)]
pub struct CallTimes(HashMap<Vec<u8>, Vec<(i64, i64)>>);

impl CallTimes {
    /// `name` may go on after the function, as in `clEnqueueNDRangeKernel( saxpy )`.
    pub fn add(&mut self, name: &[u8], span: (i64, i64)) {
        let function = name.split(|byte| *byte == b'(').next().unwrap_or(name);
        self.0.entry(function.to_vec()).or_default().push(span);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn rewind(&mut self) {
        self.0.values_mut().for_each(|spans| spans.sort_unstable_by(|a, b| b.cmp(a)));
    }

    pub fn next_call(&mut self, function: &str) -> Option<(i64, i64)> {
        self.0.get_mut(function.as_bytes())?.pop()
    }
}
