use super::cache::with_capture;
use super::{ImportLimits, SqlLimits, junit, markdown, print, text, unless_closed};
use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use tracedock_analysis::Sql;
use tracedock_analysis::rules::{BUILTIN_PACKS, Pack, Selection, builtin};
use tracedock_shared::report::{Evidence, Report, Verdict};
use tracedock_shared::units;

#[derive(Args)]
pub struct Check {
    /// A capture, bare or in gzip, zstd, xz, zip or tar, or a folder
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

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Junit,
    Markdown,
}

/// A report, with what is needed to word it.
pub struct Checked {
    pub name: String,
    /// The capture's page, where a server has it.
    pub url: Option<String>,
    pub report: Report,
}

impl Checked {
    /// For example `Queue 1, at 1.2 ms for 30 µs`.
    pub fn place(&self, evidence: &Evidence) -> String {
        let time = evidence.ts.map(|ts| ts.0.saturating_sub(self.report.start_ts.unwrap_or_default().0)).map(
            |offset| {
                let length = evidence
                    .dur
                    .filter(|dur| *dur > 0)
                    .map(|dur| format!(" for {}", units::duration(dur as f64)));
                format!("at {}{}", units::exact_time(offset, offset), length.unwrap_or_default())
            },
        );
        if let Some((file, at)) = evidence.file.as_ref().zip(evidence.log) {
            return format!("{file}:{}", at.line);
        }
        let parts = [evidence.track.clone(), time, evidence.sample.map(|sample| format!("sample {sample}"))];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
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

impl Check {
    pub fn run(self) -> Result<ExitCode> {
        let named: Vec<_> = self.rules.iter().map(|argument| selection(argument)).collect::<Result<_>>()?;
        let by_default = |(name, text): (&str, &str)| Selection {
            name: name.into(),
            text: text.into(),
            version: None,
            is_named: false,
        };
        let mut selections: Vec<_> = named.iter().map(|(selection, _)| selection.clone()).collect();
        selections.dedup();
        if selections.is_empty() {
            selections.extend(BUILTIN_PACKS.map(by_default));
        }
        let checked = with_capture(&self.file, self.import_limits.get(), |opened| {
            let (manifest, name) = (opened.capture.manifest(), opened.input.name.to_owned());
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
            Ok(Checked { name, url: None, report })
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
