//! What a finding calls a draw or dispatch.

use foldhash::HashSet;
use std::cell::OnceCell;
use tracedock_capture::{Capture, Result, StringId};
use tracedock_shared::text::shortened;

const MAX_NAME: usize = 80;

pub struct SampleTitles<'a> {
    capture: &'a Capture,
    /// Read when first needed, since most runs name no sample.
    repeated_names: OnceCell<HashSet<StringId>>,
}

impl<'a> SampleTitles<'a> {
    pub fn new(capture: &'a Capture) -> Self {
        Self { capture, repeated_names: OnceCell::new() }
    }

    /// The name that the file gives the sample, such as `EID 17`, by which the user finds it in their tool.
    /// A name that several samples share needs the number too: `sample 3 (gemm)`.
    pub fn title(&self, sample: u64) -> Result<String> {
        let Some(id) = self.capture.sample(sample)?.name else { return Ok(format!("sample {sample}")) };
        let name = shortened(self.capture.string(id)?, MAX_NAME);
        if self.repeated_names()?.contains(&id) {
            Ok(format!("sample {sample} ({name})"))
        } else {
            Ok(name.into_owned())
        }
    }

    fn repeated_names(&self) -> Result<&HashSet<StringId>> {
        if let Some(repeated) = self.repeated_names.get() {
            return Ok(repeated);
        }
        let mut seen = HashSet::default();
        let mut repeated = HashSet::default();
        for sample in 0..self.capture.sample_count() {
            if let Some(name) = self.capture.sample(sample)?.name
                && !seen.insert(name)
            {
                repeated.insert(name);
            }
        }
        Ok(self.repeated_names.get_or_init(|| repeated))
    }
}
