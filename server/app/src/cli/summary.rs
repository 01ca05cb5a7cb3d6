use super::cache::with_capture;
use super::check::default_packs;
use super::console::{print, unless_closed};
use super::limits::{ImportLimits, SqlLimits};
use super::source::Source;
use crate::summary::{Format, gather};
use anyhow::Result;
use clap::Args;
use std::io::Write;
use std::path::PathBuf;
use tracedock_analysis::timeline::outline;
use tracedock_analysis::{Sql, insight};

#[derive(Args)]
pub struct Summary {
    /// A capture, bare or in gzip, zstd, xz, zip or tar; a folder; or - for stdin
    file: PathBuf,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    limits: SqlLimits,
    #[command(flatten)]
    import_limits: ImportLimits,
}

impl Summary {
    pub fn run(self) -> Result<()> {
        let runtime = actix_web::rt::System::new();
        let summary = with_capture(&Source::open(&self.file)?, self.import_limits.get(), |opened| {
            self.limits.get().cap_process_memory();
            let sql = Sql::new(opened.capture.clone(), self.limits.get())?;
            let report = crate::worker::check(&sql, &default_packs(), opened.input, opened.scratch)?;
            let panel = async |request| insight::reply(&opened.capture, &request).map_err(cause);
            runtime.block_on(gather(opened.input.name, &report, &outline(&opened.capture)?, panel))
        })?;
        let document = summary.render(self.format)?;
        Ok(match self.format {
            Format::Text => unless_closed(anstream::stdout().write_all(document.as_bytes())),
            Format::Json | Format::Markdown => print(&document),
        }?)
    }
}

/// Keeps a damaged index recognisable, so that the cache rebuilds it.
fn cause(error: insight::InsightError) -> anyhow::Error {
    match error {
        insight::InsightError::Index(error) => error.into(),
        other => other.into(),
    }
}
