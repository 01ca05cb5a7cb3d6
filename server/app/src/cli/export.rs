use super::cache::with_capture;
use super::console::{stdout, unless_closed};
use super::limits::ImportLimits;
use super::parquet;
use super::source::Source;
use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;
use tracedock_analysis::timeline::{Titles, all_titles};
use tracedock_capture::{Capture, IndexError, IssueSeverity};
use tracedock_import::export::{write_csv, write_perfetto};
use tracedock_shared::text::one_line;

#[derive(Args)]
pub struct Export {
    /// A capture, bare or in gzip, zstd, xz, zip or tar; a folder; or - for stdin
    #[arg(required_unless_present = "project")]
    file: Option<PathBuf>,
    /// For parquet: all captures of this project on --server, in place of FILE. The token is taken from TRACEDOCK_TOKEN
    #[arg(long, value_name = "NAME", conflicts_with = "file", requires = "server")]
    project: Option<String>,
    #[arg(long, env = "TRACEDOCK_SERVER", value_name = "URL", value_parser = crate::network::parse_base_url)]
    server: Option<url::Url>,
    #[arg(long, value_enum)]
    format: Format,
    /// Where to write it [default: stdout]. For parquet, a folder or s3://BUCKET/PREFIX
    #[arg(long, short, value_name = "FILE", required_if_eq("format", "parquet"))]
    output: Option<PathBuf>,
    #[command(flatten)]
    import_limits: ImportLimits,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// Slices, flows and counters, for ui.perfetto.dev
    Perfetto,
    /// A row for each slice, counter sample and measurement
    Csv,
    /// A file for each table, for DuckDB or ClickHouse
    Parquet,
}

impl Export {
    pub fn run(self) -> Result<()> {
        let limits = self.import_limits.get();
        let file = match (
            &self.file,
            self.output.as_ref().filter(|_| self.format == Format::Parquet),
            self.project.as_ref().zip(self.server.as_ref()),
        ) {
            (Some(file), None, _) => file,
            (Some(file), Some(output), _) => return parquet::export_file(file, output, limits),
            (_, Some(output), Some((project, server))) => {
                return actix_web::rt::System::new()
                    .block_on(parquet::export_project(server, project, output, limits));
            }
            _ => bail!("a project is exported with --format parquet"),
        };
        match &self.output {
            None if self.format == Format::Perfetto && io::stdout().is_terminal() => {
                bail!("a Perfetto trace is binary. Name a file with --output, or redirect stdout.")
            }
            Some(output)
                if output
                    .canonicalize()
                    .is_ok_and(|output| file.canonicalize().is_ok_and(|input| input == output)) =>
            {
                bail!("{} is the capture itself. Choose another --output.", output.display())
            }
            _ => {}
        }
        with_capture(&Source::open(file)?, limits, |opened| {
            // What has reached stdout cannot be taken back, so damage must show before the first byte.
            opened.capture.verify()?;
            if self.format == Format::Perfetto && opened.capture.sample_count() > 0 {
                if opened.capture.manifest().bounds.is_none() {
                    bail!(
                        "{} has no times, so there is nothing for Perfetto to show. Use --format csv.",
                        opened.input.name
                    );
                }
                eprintln!("note: Perfetto has no place for counters per dispatch. --format csv has them.");
            }
            let manifest = opened.capture.manifest();
            for loss in manifest.issues.iter().filter(|issue| issue.severity == IssueSeverity::DataLoss) {
                eprintln!(
                    "warning: the export will not show this: {}",
                    one_line(&manifest.issue_message(loss))
                );
            }
            match &self.output {
                Some(path) => (std::fs::File::create(path)
                    .and_then(|file| self.write(&opened.capture, file)))
                .with_context(|| format!("{} cannot be written", path.display())),
                None => Ok(unless_closed(self.write(&opened.capture, stdout()))?),
            }
        })
    }

    fn write(&self, capture: &Capture, out: impl Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        let written = if self.format == Format::Csv {
            write_csv(capture, &all_titles(capture.manifest()), &mut out)
        } else {
            write_perfetto(capture, &all_titles(capture.manifest()), &mut out)
        };
        written.map_err(
            |error| if let IndexError::Io(error) = error { error } else { io::Error::other(error) },
        )?;
        out.flush()
    }
}
