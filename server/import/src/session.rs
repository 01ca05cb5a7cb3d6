//! One import: hands each file of an upload to its importer, and makes one capture of them.

use crate::container::{ImportProgress, Input, Member, Visitor, Walker, is_named_like_a_capture};
use crate::duplicates::{Fingerprint, Original, Originals};
use crate::error::{Error, ImportError, Result};
use crate::importer::{Context, FileRole, Hindsight, Importer, Repeat, Trace};
use crate::issues::{DAMAGED, TRUNCATED};
use crate::knowledge::Vendors;
use crate::limits::{Budget, Limits};
use crate::parallel_decode::ChunkSizes;
use crate::passes::TableRuns;
use crate::registry::{Registry, head_of};
use crate::track_registry::TrackRegistry;
use crate::window::Window;
use crate::{clocks, empty_traces, key_scopes, lost_files, repeated_runs, unsupported, vocabulary};
use foldhash::HashMap;
use std::path::Path;
use std::sync::Arc;
use tracedock_capture::{Capture, CaptureBuilder, IndexError, IssueKind, Position, SourceId};
use tracedock_derive::Underived;
use tracedock_shared::units;

const EMPTY_FILE: IssueKind =
    IssueKind::loss("empty_file", "The file is empty, so the trace that it was meant to hold is missing");
const SKIPPED_FILE: IssueKind = IssueKind::info("skipped_file", "The file was left as an attachment");
const UNREADABLE_FILE: IssueKind = IssueKind::loss("unreadable_file", "The file was left out");
const DUPLICATE_FILE: IssueKind =
    IssueKind::info("duplicate_file", "The file was left as an attachment, since another holds the same run");
const REPEATED_TIMES: IssueKind = IssueKind::info(
    "duplicate_file",
    "Only the file's counters were read, since another holds the same kernels",
);
const LOST_RANK: IssueKind =
    IssueKind::loss("unreadable_file", "The file holds no trace, although it is named like one that does");
const READ_TWICE: &str = "it holds merged ranks, or one run in several formats or passes, and must be read twice to \
    tell them apart. A pipe cannot be, so save it as a file.";
const LONG_NAME: IssueKind = IssueKind::warning("long_name", "Names were cut");

/// Builds the index of `input` in the folder `index`, which must not exist. `version` is stored in it.
pub fn import(
    input: Input,
    index: &Path,
    version: &str,
    progress: &ImportProgress,
) -> Result<Capture, ImportError> {
    import_within(Limits::default(), input, index, version, progress)
}

/// As `import`, which has the default limits.
pub fn import_within(
    limits: Limits,
    input: Input,
    index: &Path,
    version: &str,
    progress: &ImportProgress,
) -> Result<Capture, ImportError> {
    import_in_chunks(ChunkSizes::default(), limits, input, index, version, progress)
}

/// As `import_within`, for tests that choose in what sizes a file is read and decoded.
pub fn import_in_chunks(
    chunk_sizes: ChunkSizes,
    limits: Limits,
    input: Input,
    index: &Path,
    version: &str,
    progress: &ImportProgress,
) -> Result<Capture, ImportError> {
    let named = |error| ImportError { file: input.name.to_owned(), error };
    let read = |known| Session::read(chunk_sizes, limits, input, index, progress, known).map_err(named);
    let mut session = read(Hindsight::default())?;
    if session.files.context.traces.is_empty() {
        return Err(session.files.nothing_read(input));
    }
    let read_again = |known| {
        if input.path.is_file() || input.path.is_dir() {
            read(known)
        } else {
            Err(named(Error::Ambiguous(READ_TWICE.to_owned())))
        }
    };
    let context = &mut session.files.context;
    let mut known = Hindsight {
        repeats: repeated_runs::find(context),
        merged_ranks: std::mem::take(&mut context.merged_ranks),
        passes: HashMap::default(),
    };
    if !known.repeats.is_empty() || !known.merged_ranks.is_empty() {
        drop(session);
        session = read_again(known.clone())?;
    }
    let of_index = |error: IndexError| named(error.into());
    let tables = TableRuns::of(&session.files.context);
    let mut underived = Underived::of(session.into_builder()).map_err(of_index)?;
    if tables.note_passes(underived.capture(), &mut known).map_err(of_index)? {
        drop(underived);
        underived = Underived::of(read_again(known)?.into_builder()).map_err(of_index)?;
    }
    underived.finish(&Vendors, version).map_err(of_index)
}

struct Session {
    registry: Registry,
    files: Files,
}

/// Keeps account of what became of each file.
struct Files {
    context: Context,
    /// Whether the upload is an archive or a folder.
    is_inner: bool,
    /// Why the first file that looked like a capture was not read.
    first_error: Option<(String, Error)>,
    originals: Originals,
    /// The members that no importer knows, and whether each is empty.
    unknown: Vec<(SourceId, bool)>,
    key_counts: key_scopes::Exceptions,
}

impl Visitor for Session {
    fn file(&mut self, member: Member, content: &mut Window) -> Result<()> {
        self.files.add(member);
        let source = self.files.context.builder.source();
        let outcome = match self.registry.detect(content) {
            Ok((importer, FileRole::Trace | FileRole::Database)) if member.is_inner => {
                self.files.read_once(importer, member, content)
            }
            Ok((importer, _)) => importer.read(member, content, &mut self.files.context),
            // A profiler that is killed leaves such a file. With no content, only the name can tell.
            Err(Error::Empty) if member.is_inner && is_named_like_a_capture(member.path) => {
                self.files.context.builder.issue(EMPTY_FILE);
                Ok(None)
            }
            Err(Error::Empty) if member.is_inner => {
                self.files.unknown.push((source, true));
                Ok(None)
            }
            Err(error @ Error::UnsupportedFormat { .. })
                if member.is_inner && unsupported::is_placeholder(head_of(content).bytes) =>
            {
                if is_named_like_a_capture(member.path) {
                    self.files.leave_out(UNREADABLE_FILE, error);
                    return Ok(());
                }
                self.files.unknown.push((source, false));
                Err(error)
            }
            // The walker reports a stream that broke off.
            Err(Error::Unknown) if member.is_inner && content.has_error() => Ok(None),
            Err(Error::Unknown) if member.is_inner => {
                match lost_files::error_of(member.path, head_of(content)) {
                    Some(error) => Err(error),
                    None => {
                        self.files.unknown.push((source, false));
                        Ok(None)
                    }
                }
            }
            Err(error) => Err(error),
        };
        outcome.transpose().map_or(Ok(()), |outcome| self.files.conclude(outcome))
    }

    fn duplicate(&mut self, member: Member, original: &str) {
        self.files.add(member);
        self.files.skip_duplicate(member, original);
    }

    fn error(&mut self, member: Member, error: Error) -> Result<()> {
        let files = &mut self.files;
        if files.context.builder.manifest().sources.last().is_none_or(|last| last.path != member.path) {
            files.add(member);
        }
        let builder = &mut files.context.builder;
        builder.position = Position::Nowhere;
        match &error {
            Error::CutShort(how) => builder.issue_about(TRUNCATED, how, 1),
            Error::Damaged(how) => builder.issue_about(DAMAGED, how, 1),
            _ if !member.is_inner => return Err(error),
            _ => return files.conclude(Err(error)),
        }
        files.first_error.get_or_insert((member.path.to_owned(), error));
        Ok(())
    }
}

impl Session {
    fn read(
        chunk_sizes: ChunkSizes,
        limits: Limits,
        input: Input,
        index: &Path,
        progress: &ImportProgress,
        known: Hindsight,
    ) -> Result<Self> {
        let mut builder = CaptureBuilder::create(index)?;
        builder.progress = progress.index.clone();
        builder.cut_names_at(limits.text_bytes());
        builder.read_roles_with(vocabulary::role_of_name);
        let scratch = builder.scratch().to_owned();
        let budget = Arc::new(Budget::new(limits, builder.counts()));
        let context = Context {
            builder,
            chunk_sizes,
            budget: budget.clone(),
            rows: progress.rows.clone(),
            measured: TrackRegistry::default(),
            traces: Vec::new(),
            known,
            merged_ranks: HashMap::default(),
            run_of_table: HashMap::default(),
            parent_pids: HashMap::default(),
        };
        let files = Files {
            context,
            is_inner: false,
            first_error: None,
            originals: Originals::default(),
            unknown: Vec::new(),
            key_counts: key_scopes::Exceptions::default(),
        };
        let mut session = Self { registry: Registry::new(), files };
        Walker { visitor: &mut session, scratch: &scratch, budget: &budget }.walk(input, progress)?;
        session.read_deferred()?;
        Ok(session)
    }

    fn read_deferred(&mut self) -> Result<()> {
        for importer in self.registry.importers() {
            while let Some(outcome) = importer.read_deferred(&mut self.files.context)? {
                self.files.conclude(outcome)?;
            }
        }
        Ok(())
    }

    fn into_builder(mut self) -> CaptureBuilder {
        self.files.report_lost_ranks();
        empty_traces::report(&mut self.files.context);
        let Context { mut builder, traces, known, .. } = self.files.context;
        for (pass, main) in known.passes {
            builder.source_mut(pass).pass_of = Some(main);
        }
        clocks::align(&mut builder, &traces);
        for importer in self.registry.importers() {
            importer.finish(&mut builder);
        }
        key_scopes::assign(&mut builder, &traces, &self.files.key_counts);
        vocabulary::describe_counters(&mut builder);
        let format = traces[0].1.format;
        let is_uniform = traces.iter().all(|(_, trace)| trace.format == format);
        builder.set_format(if is_uniform { format } else { "bundle" });
        builder
    }
}

impl Files {
    fn add(&mut self, member: Member) {
        self.is_inner |= member.is_inner;
        let source = self.context.builder.add_source(member.path, member.size);
        if !member.is_inner {
            self.context.builder.mark_as_upload();
        }
        if member.is_out_of_sight {
            self.key_counts.uncounted.insert(source);
        }
    }

    /// Reads a member, unless an earlier one holds the same run.
    fn read_once(
        &mut self,
        importer: &mut dyn Importer,
        member: Member,
        content: &mut Window,
    ) -> Result<Option<Trace>> {
        let repeat = self.context.known.repeats.get(&self.context.builder.source()).cloned();
        let head = head_of(content);
        let fingerprint = Fingerprint::of(member.path, head);
        let jax_fingerprint = Fingerprint::of_jax_file(member.path, head);
        let jax_file =
            jax_fingerprint.as_ref().and_then(|own| self.originals.other_jax_file(own, member.path));
        if let Some(original) = jax_file {
            return Ok(self.skip_duplicate(member, &original.path.clone()));
        }
        let outcome = if let Some(original) = self.originals.alike(&fingerprint, member.path) {
            // One of the two may be cut off, which only its length tells.
            let copy = self.context.copy_of(content)?;
            if content.offset() == original.length {
                return Ok(self.skip_duplicate(member, &original.path.clone()));
            }
            let budget = self.context.budget.clone();
            let mut copy = budget.reading(copy, false);
            self.read_unless_repeated(importer, member, &mut Window::new(&mut copy), repeat)
        } else {
            self.read_unless_repeated(importer, member, content, repeat)
        };
        if outcome.is_ok() {
            let length = if member.on_disk.is_some() { member.size } else { content.offset() };
            for fingerprint in jax_fingerprint.into_iter().chain([fingerprint]) {
                self.originals.add(fingerprint, Original { path: member.path.to_owned(), length });
            }
        }
        outcome
    }

    fn read_unless_repeated(
        &mut self,
        importer: &mut dyn Importer,
        member: Member,
        content: &mut Window,
        repeat: Option<Repeat>,
    ) -> Result<Option<Trace>> {
        match repeat {
            Some(Repeat { original, adds_counters: false }) => {
                // Its length tells a copy of it.
                content.skip_to_end();
                return Ok(self.skip_duplicate(member, &original));
            }
            Some(Repeat { original, .. }) => self.context.builder.issue_about(REPEATED_TIMES, &original, 1),
            None => {}
        }
        importer.read(member, content, &mut self.context)
    }

    fn skip_duplicate(&mut self, member: Member, original: &str) -> Option<Trace> {
        self.context.builder.issue_about(DUPLICATE_FILE, original, 1);
        self.key_counts.has_duplicate |= !member.is_out_of_sight;
        None
    }

    /// Records how reading the builder's current source went. One bad file among several does not spoil the others.
    fn conclude(&mut self, outcome: Result<Trace>) -> Result<()> {
        let Context { builder, budget, traces, .. } = &mut self.context;
        let source = builder.source();
        builder.position = Position::Nowhere;
        budget.check()?;
        if let count @ 1.. = builder.take_cut_names() {
            builder.issue_about(LONG_NAME, &budget.limits.too_long(), count);
        }
        match outcome {
            Ok(trace) => {
                builder.source_mut(source).format = Some(trace.format.to_owned());
                traces.push((source, trace));
            }
            Err(error) if error.is_fatal() || !self.is_inner => return Err(error),
            Err(error) => {
                let kind = if matches!(error, Error::UnsupportedFormat { .. }) {
                    SKIPPED_FILE
                } else {
                    UNREADABLE_FILE
                };
                self.leave_out(kind, error);
            }
        }
        Ok(())
    }

    fn leave_out(&mut self, kind: IssueKind, error: Error) {
        self.context.builder.issue_about(kind, format!("it {error}").trim_end_matches('.'), 1);
        let path = self.context.path_of(self.context.builder.source());
        self.first_error.get_or_insert((path.to_owned(), error));
    }

    /// A member whose name differs from a trace's only in its numbers was meant to be one, whatever it holds.
    fn report_lost_ranks(&mut self) {
        let context = &self.context;
        let read: HashMap<_, _> = context
            .traces
            .iter()
            .map(|(source, _)| (lost_files::pattern_of(context.path_of(*source)), *source))
            .collect();
        let mut lost = Vec::new();
        for &(source, is_empty) in &self.unknown {
            let Some(sibling) = read.get(&lost_files::pattern_of(context.path_of(source))) else { continue };
            let is_empty_table = is_empty && context.run_of_table.contains_key(sibling);
            if !is_empty_table && !context.builder.manifest().sources[sibling.index()].is_log {
                lost.push((source, context.path_of(*sibling).to_owned()));
            }
        }
        for (source, sibling) in lost {
            self.context.builder.select_source(source);
            self.context.builder.issue_about(LOST_RANK, &sibling, 1);
        }
    }

    fn nothing_read(self, input: Input) -> ImportError {
        let upload = input.name.to_owned();
        let (file, error) = match (self.first_error, &self.context.builder.manifest().sources[..]) {
            (Some((path, error)), _) if path == upload => (path, error),
            (Some((path, error)), _) => (format!("{path} in {upload}"), error),
            (None, []) => (upload, Error::NothingInside(String::new())),
            (None, files @ [first, ..]) => {
                let count = units::counted(files.len() as u64, "file");
                (upload, Error::NothingInside(format!(" among its {count}, such as {}", first.path)))
            }
        };
        ImportError { file, error }
    }
}
