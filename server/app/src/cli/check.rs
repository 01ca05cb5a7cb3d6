use super::cache::with_capture;
use super::checked::{Checked, Format};
use super::console::{print, unless_closed};
use super::limits::{ImportLimits, SqlLimits};
use super::source::Source;
use super::{junit, markdown, text};
use anyhow::{Context, Result, bail};
use clap::Args;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use tracedock_analysis::Sql;
use tracedock_analysis::rules::{BUILTIN_PACKS, Pack, Selection, builtin};
use tracedock_shared::report::Verdict;

#[derive(Args)]
pub struct Check {
    /// A capture, bare or in gzip, zstd, xz, zip or tar; a folder; or - for stdin
    file: PathBuf,
    /// Run just these: a built-in pack, a TOML pack, or rocprofiler-systems' rule JSON [default: the built-in packs that apply]
    #[arg(long, value_name = "PACK_OR_FILE")]
    rules: Vec<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// List the checks that passed or were skipped, too
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    limits: SqlLimits,
    #[command(flatten)]
    import_limits: ImportLimits,
}

fn selection(argument: &str) -> Result<(Selection, Pack)> {
    let path = Path::new(argument);
    let text = match builtin(argument) {
        Some(text) => text.to_owned(),
        None if path.exists() => {
            std::fs::read_to_string(path).with_context(|| format!("{argument} cannot be read"))?
        }
        None => bail!(
            "{argument} is neither a file nor a built-in pack. Those are: {}.",
            BUILTIN_PACKS.map(|(name, _)| name).join(", ")
        ),
    };
    let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let pack = Pack::parse(&name, &text).with_context(|| format!("{argument} is not a rule pack"))?;
    Ok((Selection { name, text, version: None, is_named: true }, pack))
}

/// Each runs only if it applies to the capture.
pub fn default_packs() -> Vec<Selection> {
    let selection = |(name, text): (&str, &str)| Selection {
        name: name.into(),
        text: text.into(),
        version: None,
        is_named: false,
    };
    BUILTIN_PACKS.map(selection).into()
}

impl Check {
    pub fn run(self) -> Result<ExitCode> {
        let named: Vec<_> = self.rules.iter().map(|argument| selection(argument)).collect::<Result<_>>()?;
        let mut selections: Vec<_> = named.iter().map(|(selection, _)| selection.clone()).collect();
        selections.dedup();
        if selections.is_empty() {
            selections = default_packs();
        }
        let checked = with_capture(&Source::open(&self.file)?, self.import_limits.get(), |opened| {
            let manifest = opened.capture.manifest();
            let name = opened.input.name.to_owned();
            let has_database = manifest
                .sources
                .iter()
                .any(|source| matches!(source.format.as_deref(), Some("rocpd" | "rpd")));
            if let Some((_, pack)) = named.iter().find(|(_, pack)| pack.needs_database() && !has_database) {
                bail!(
                    "{name} is a {} capture, but the rules {} query a rocpd database.",
                    manifest.format,
                    pack.name
                );
            }
            self.limits.get().cap_process_memory();
            let sql = Sql::new(opened.capture.clone(), self.limits.get())?;
            let report = crate::worker::check(&sql, &selections, opened.input, opened.scratch)?;
            Ok(Checked { name, url: None, report, is_unchecked: false })
        })?;
        match self.format {
            Format::Text => {
                unless_closed(anstream::stdout().write_all(text::render(&checked, self.verbose).as_bytes()))
            }
            Format::Json => print(&(serde_json::to_string_pretty(&checked.report)? + "\n")),
            Format::Junit => print(&junit::render(std::slice::from_ref(&checked), &[])),
            Format::Markdown => print(&markdown::render(&checked)),
        }?;
        Ok(if checked.report.verdict == Verdict::Fail { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}
