//! One import: hands each file of an upload to its importer, and makes one capture of them.

use crate::container::{ImportProgress, Input, Member, Visitor, Walker, is_named_like_a_capture};
use crate::duplicates::{Fingerprint, Original, Originals};
use crate::error::{Error, ImportError, Result};
use crate::importer::{Context, FileRole, Importer, Trace};
use crate::issues::{DAMAGED, TRUNCATED};
use crate::knowledge::Vendors;
use crate::limits::{Budget, Limits};
use crate::parallel_decode::ChunkSizes;
use crate::registry::{Registry, head_of};
use crate::track_registry::TrackRegistry;
use crate::window::Window;
use crate::{clocks, key_scopes, lost_files, vocabulary};
use std::path::Path;
use std::sync::Arc;
use tracedock_capture::{Capture, CaptureBuilder, IssueKind, Position};
use tracedock_shared::units;

const EMPTY_FILE: IssueKind =
    IssueKind::loss("empty_file", "The file is empty, so the trace that it was meant to hold is missing");
const SKIPPED_FILE: IssueKind = IssueKind::info("skipped_file", "The file was left as an attachment");
const UNREADABLE_FILE: IssueKind = IssueKind::loss("unreadable_file", "The file was left out");
const DUPLICATE_FILE: IssueKind =
    IssueKind::info("duplicate_file", "The file was left as an attachment, since another holds the same run");
const NO_EVENTS: IssueKind = IssueKind::warning("no_events", "The trace holds no events");
/// A file of one of these is a whole trace. A table may rightly be empty beside the others of its run.
const TRACE_FORMATS: [&str; 5] = ["perfetto", "chrome-json", "rocpd", "rpd", "nsys"];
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
    let mut builder = CaptureBuilder::create(index).map_err(|error| named(error.into()))?;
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
    };
    let files = Files {
        context,
        is_inner: false,
        first_error: None,
        originals: Originals::default(),
        key_counts: key_scopes::Exceptions::default(),
    };
    let mut session = Session { registry: Registry::new(), files };
    Walker { visitor: &mut session, scratch: &scratch, budget: &budget }
        .walk(input, progress)
        .map_err(named)?;
    session.read_deferred().map_err(named)?;
    if session.files.context.traces.is_empty() {
        return Err(session.files.nothing_read(input));
    }
    tracedock_derive::finish(session.into_builder(), &Vendors, version).map_err(|error| named(error.into()))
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
    key_counts: key_scopes::Exceptions,
}

impl Visitor for Session {
    fn file(&mut self, member: Member, content: &mut Window) -> Result<()> {
        self.files.add(member);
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
            Err(Error::Empty) if member.is_inner => Ok(None),
            // The walker reports a stream that broke off.
            Err(Error::Unknown) if member.is_inner && content.has_error() => Ok(None),
            Err(Error::Unknown) if member.is_inner => {
                lost_files::error_of(member.path, head_of(content)).map_or(Ok(None), Err)
            }
            Err(error) => Err(error),
        };
        outcome.transpose().map_or(Ok(()), |outcome| self.files.conclude(outcome))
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
    fn read_deferred(&mut self) -> Result<()> {
        for importer in self.registry.importers() {
            while let Some(outcome) = importer.read_deferred(&mut self.files.context)? {
                self.files.conclude(outcome)?;
            }
        }
        Ok(())
    }

    fn into_builder(mut self) -> CaptureBuilder {
        let Context { mut builder, traces, .. } = self.files.context;
        // Alone, such a trace is an empty capture.
        for (source, trace) in &traces {
            if traces.len() > 1
                && TRACE_FORMATS.contains(&trace.format)
                && builder.earliest(*source).is_none()
            {
                builder.select_source(*source);
                builder.issue(NO_EVENTS);
            }
        }
        clocks::align(&mut builder, &traces);
        for importer in self.registry.importers() {
            importer.finish(&mut builder);
        }
        key_scopes::assign(&mut builder, &traces, &self.files.key_counts);
        vocabulary::set_counter_roles(&mut builder);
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
            importer.read(member, &mut Window::new(&mut budget.reading(copy, false)), &mut self.context)
        } else {
            importer.read(member, content, &mut self.context)
        };
        if outcome.is_ok() {
            let length = if member.on_disk.is_some() { member.size } else { content.offset() };
            for fingerprint in jax_fingerprint.into_iter().chain([fingerprint]) {
                self.originals.add(fingerprint, Original { path: member.path.to_owned(), length });
            }
        }
        outcome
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
                builder.issue_about(kind, format!("it {error}").trim_end_matches('.'), 1);
                self.first_error.get_or_insert((builder.source_mut(source).path.clone(), error));
            }
        }
        Ok(())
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
