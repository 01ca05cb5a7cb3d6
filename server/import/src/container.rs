//! Walks an upload down to its plain files: through folders, archives, compression and UTF-16.
//!
//! A member's name is only ever a label. Nothing is unpacked under it.

use crate::archive_links::ArchiveLinks;
use crate::error::{Error, Result};
use crate::folders::{FolderFile, Link, walk_folder};
use crate::gzip::{EarlyStart, GzipMembers};
use crate::limits::Budget;
use crate::window::Window;
use crate::zip_directory::hidden_members;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::Path;
use std::sync::Arc;
use tracedock_capture::Progress;
use zip::result::ZipError;

const TAR_BLOCK: usize = 512;
/// Each holds a few megabytes, and the one thread that builds the capture cannot keep up with more.
const MAX_EARLY_STARTS: usize = 8;
const MAX_LINK_BYTES: u64 = 4096;
const UNUSUAL_ZIP: Error = Error::UnsupportedFormat {
    what: "zipped with a password or an unusual compression",
    advice: "Unpack it, and pack it with plain zip or tar.",
};

const CAPTURE_ENDINGS: [&str; 9] =
    [".rgp", ".db", ".sqlite", ".xplane.pb", ".rpd", ".pftrace", ".perfetto-trace", ".proto", ".json"];
const COMPRESSION_ENDINGS: [&str; 4] = [".gz", ".zst", ".zstd", ".xz"];
const ARCHIVE_ENDINGS: [&str; 3] = [".zip", ".tar", ".tgz"];

pub fn without_compression(path: &str) -> &str {
    COMPRESSION_ENDINGS.iter().find_map(|ending| path.strip_suffix(ending)).unwrap_or(path)
}

pub fn is_named_like_an_archive(path: &str) -> bool {
    ARCHIVE_ENDINGS.iter().any(|ending| without_compression(path).ends_with(ending))
}

pub fn is_named_like_a_capture(path: &str) -> bool {
    is_named_like_an_archive(path)
        || CAPTURE_ENDINGS.iter().any(|ending| without_compression(path).ends_with(ending))
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

#[derive(Debug, Clone, Copy)]
pub struct Input<'a> {
    /// A file or a folder. It is only read.
    pub path: &'a Path,
    /// What messages call it.
    pub name: &'a str,
}

/// Lets another thread see how far an import is.
#[derive(Debug, Default)]
pub struct ImportProgress {
    bytes: Arc<Progress>,
    pub(crate) rows: Arc<Progress>,
    pub(crate) index: Arc<Progress>,
}

impl ImportProgress {
    /// Reading takes about three fifths of the time, and indexing the rest.
    pub fn percent(&self) -> u8 {
        (60.0 * self.rows.share().or(self.bytes.share()).unwrap_or(0.0)
            + 39.0 * self.index.share().unwrap_or(0.0)) as u8
    }
}

struct Counted(File, Arc<Progress>);

impl Read for Counted {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.0.read(out).inspect(|length| self.1.advance(*length as u64))
    }
}

/// `None` unless it is a plain file in gzip. One that cannot be opened is reported in its turn.
fn early_start(file: &FolderFile, progress: &ImportProgress) -> Option<EarlyStart> {
    if file.link.is_some() || file.path.extension()? != "gz" || !file.path.is_file() {
        return None;
    }
    let mut packed = io::BufReader::new(Counted(File::open(&file.path).ok()?, progress.bytes.clone()));
    (Packing::of(packed.fill_buf().ok()?) == Some(Packing::Gzip)).then(|| EarlyStart::of(packed))
}

struct TarEntry<'a, 'b, 'c>(tar::Entry<'a, &'b mut Window<'c>>);

// SAFETY: an entry is not `Send` only because it shares cells with its archive. Nothing touches the archive while the
// entry is read, and a thread that reads the entry is joined before the archive goes on.
unsafe impl Send for TarEntry<'_, '_, '_> {}

impl Read for TarEntry<'_, '_, '_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.0.read(out)
    }
}

#[derive(Clone, Copy)]
pub struct Member<'a> {
    /// Its path within the upload or, for the upload itself, its name.
    pub path: &'a str,
    /// As stored, so before any decompression of the member itself.
    pub size: u64,
    /// Whether it is one of possibly several, and not the upload itself.
    pub is_inner: bool,
    /// Set where the bytes lie on disk just as they are read.
    pub on_disk: Option<&'a Path>,
    /// Whether it lies behind a link to a folder, or behind another member of its name. See `key_scopes`.
    pub is_out_of_sight: bool,
}

pub trait Visitor {
    fn file(&mut self, member: Member, content: &mut Window) -> Result<()>;

    /// A link leads to another member, which is visited in its place.
    fn duplicate(&mut self, _member: Member, _original: &str) {}

    /// A stream ended early or an archive cannot be read; what came before has been visited.
    fn error(&mut self, member: Member, error: Error) -> Result<()>;
}

pub struct Walker<'a> {
    pub visitor: &'a mut dyn Visitor,
    pub scratch: &'a Path,
    pub budget: &'a Budget,
}

impl Walker<'_> {
    pub fn walk(&mut self, input: Input, progress: &ImportProgress) -> Result<()> {
        let is_folder = std::fs::metadata(input.path)?.is_dir();
        let files = if is_folder {
            walk_folder(input.path, || self.budget.add_member())?
        } else {
            vec![FolderFile::plain(input.path.to_owned(), input.name.into())]
        };
        let size_of = |file: &FolderFile| file.path.metadata().map_or(0, |metadata| metadata.len());
        let size = files.iter().map(size_of).sum();
        progress.bytes.expect(size);
        self.budget.add_upload_bytes(size);
        let ahead = (rayon::current_num_threads() - 1).min(MAX_EARLY_STARTS);
        let mut starts = files.iter().map(|file| early_start(file, progress));
        let mut started: VecDeque<_> = starts.by_ref().take(ahead).collect();
        for file in &files {
            started.extend(starts.next());
            let unpacked = started.pop_front().flatten().and_then(EarlyStart::into_reader);
            let member = Member {
                path: &file.name.to_string_lossy(),
                size: size_of(file),
                is_inner: is_folder,
                on_disk: if file.path.is_file() { Some(&file.path) } else { None },
                is_out_of_sight: file.is_in_linked_folder,
            };
            if let Some(link) = &file.link {
                self.link(member, link)?;
            } else if let Some(unpacked) = unpacked {
                let mut source = self.budget.unpacking(unpacked);
                self.stream(Member { on_disk: None, ..member }, &mut source, "gzip stream", 1)?;
            } else {
                let is_pipe = member.on_disk.is_none();
                let counted = Counted(File::open(&file.path)?, progress.bytes.clone());
                let mut source = self.budget.reading(counted, is_pipe);
                self.stream(member, &mut source, "file", 0)?;
            }
        }
        Ok(())
    }

    fn link(&mut self, member: Member, link: &Link) -> Result<()> {
        let member = Member { size: 0, on_disk: None, is_out_of_sight: true, ..member };
        match link {
            Link::Duplicate(original) => {
                self.visitor.duplicate(member, &original.to_string_lossy());
                Ok(())
            }
            Link::Broken(target) if is_named_like_a_capture(member.path) => {
                self.visitor.error(member, Error::BrokenLink(target.to_string_lossy().into_owned()))
            }
            Link::Broken(_) => self.stream(member, &mut io::empty(), "file", 0),
        }
    }

    fn links(&mut self, archive: Member, links: &ArchiveLinks) -> Result<()> {
        for (name, link) in links.resolve() {
            self.link(Member { path: &path_within(archive, name), is_inner: true, ..archive }, &link)?;
        }
        Ok(())
    }

    /// `layer` names what `source` unpacks, for the message if it fails.
    fn stream(
        &mut self,
        member: Member,
        source: &mut (dyn Read + Send),
        layer: &str,
        depth: usize,
    ) -> Result<()> {
        let mut window = Window::new(source);
        let outcome = self.content(member, &mut window, depth);
        self.budget.check()?;
        match window.take_error() {
            Some(error) if error.raw_os_error().is_some() => Err(error.into()),
            Some(error) if outcome.as_ref().is_err_and(|error| !error.is_fatal()) => {
                Err(error_of(layer, &error))
            }
            Some(error) => outcome.and_then(|()| self.visitor.error(member, error_of(layer, &error))),
            None => outcome,
        }
    }

    fn content(&mut self, member: Member, window: &mut Window, depth: usize) -> Result<()> {
        let (unpacked, budget) = (Member { on_disk: None, ..member }, self.budget);
        budget.enter(depth as u64)?;
        let depth = depth + 1;
        match Packing::of(window.peek(TAR_BLOCK)) {
            Some(Packing::Gzip) => {
                self.stream(unpacked, &mut budget.unpacking(GzipMembers::new(window)), "gzip stream", depth)
            }
            Some(Packing::Zstd) => {
                let mut decoder = zstd::Decoder::with_buffer(window)?;
                // What `zstd --long=31` needs.
                decoder.window_log_max(31)?;
                self.stream(unpacked, &mut budget.unpacking(decoder), "zstd stream", depth)
            }
            Some(Packing::Xz) => self.stream(
                unpacked,
                &mut budget.unpacking(liblzma::bufread::XzDecoder::new_multi_decoder(window)),
                "xz stream",
                depth,
            ),
            Some(Packing::Zip) => self.zip(member, window, depth),
            Some(Packing::Tar) => self.tar(member, window, depth),
            Some(Packing::MarkedText) => {
                let mut text = encoding_rs_io::DecodeReaderBytesBuilder::new()
                    .utf8_passthru(true)
                    .strip_bom(true)
                    .build(window);
                self.stream(unpacked, &mut text, "text", depth)
            }
            None => self.visitor.file(member, window),
        }
    }

    fn inner(
        &mut self,
        archive: Member,
        name: &str,
        size: u64,
        source: &mut (dyn Read + Send),
        depth: usize,
    ) -> Result<()> {
        let path = path_within(archive, name);
        let member = Member { path: &path, size, is_inner: true, on_disk: None, ..archive };
        self.stream(member, source, "archive entry", depth)
    }

    fn tar(&mut self, member: Member, window: &mut Window, depth: usize) -> Result<()> {
        let mut end = 0;
        let mut error = None;
        let mut links = ArchiveLinks::default();
        for entry in tar::Archive::new(&mut *window).entries()? {
            let Ok(entry) = entry.map_err(|cause| error = Some(cause)) else { break };
            self.budget.add_member()?;
            let padded = entry.size().checked_next_multiple_of(TAR_BLOCK as u64).unwrap_or(u64::MAX);
            end = entry.raw_file_position().saturating_add(padded);
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            let target = String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into_owned();
            match entry.header().entry_type() {
                tar::EntryType::Regular => {
                    links.add_file(&name);
                    self.inner(member, &name, entry.size(), &mut TarEntry(entry), depth)?;
                }
                tar::EntryType::Link => links.add_hard_link(name, target),
                tar::EntryType::Symlink => links.add_symbolic_link(name, target),
                _ => {}
            }
        }
        self.links(member, &links)?;
        // A whole archive ends with blocks of zeros. Reading on lets a decompressor check its checksum.
        let has_more = !window.peek(1).is_empty();
        window.skip_to_end();
        match error {
            Some(error) if has_more => {
                self.visitor.error(member, Error::Damaged(format!("its tar archive says: {error}")))
            }
            None if window.offset() >= end.saturating_add(TAR_BLOCK as u64) => Ok(()),
            _ => self.visitor.error(member, Error::CutShort("its tar archive ends early".to_owned())),
        }
    }

    fn zip(&mut self, member: Member, window: &mut Window, depth: usize) -> Result<()> {
        let file = match member.on_disk {
            Some(path) => File::open(path)?,
            None => {
                let mut copy = tempfile::tempfile_in(self.scratch)?;
                io::copy(window, &mut copy)?;
                copy
            }
        };
        let Ok(mut archive) = zip::ZipArchive::new(io::BufReader::new(file)) else {
            return self
                .visitor
                .error(member, Error::CutShort("the zip archive lacks the directory at its end".to_owned()));
        };
        if archive.index_for_name("xl/workbook.xml").is_some() {
            return self.visitor.error(
                member,
                Error::UnsupportedFormat { what: "an Excel workbook", advice: "Save the sheet as CSV." },
            );
        }
        let mut links = ArchiveLinks::default();
        for index in 0..archive.len() {
            self.budget.add_member()?;
            match archive.by_index(index) {
                Ok(entry) if entry.is_file() => {
                    let name = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
                    links.add_file(&name);
                    self.inner(member, &name, entry.size(), &mut self.budget.unpacking(entry), depth)?;
                }
                Ok(entry) if entry.is_symlink() => {
                    let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
                    // A target that cannot be unpacked names no member, and so the link counts as broken.
                    let target = io::read_to_string(entry.take(MAX_LINK_BYTES)).unwrap_or_default();
                    links.add_symbolic_link(name, target);
                }
                Ok(_) => {}
                Err(ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_)) => {
                    return self.visitor.error(member, UNUSUAL_ZIP);
                }
                Err(error) => self
                    .visitor
                    .error(member, Error::Damaged(format!("an entry of its zip archive says: {error}")))?,
            }
        }
        self.links(member, &links)?;
        if archive.has_duplicate_names() { self.hidden_zip_members(member, archive, depth) } else { Ok(()) }
    }

    /// Each gets a folder of its own in its path, such as `(1)/trace.json`.
    fn hidden_zip_members(
        &mut self,
        member: Member,
        archive: zip::ZipArchive<io::BufReader<File>>,
        depth: usize,
    ) -> Result<()> {
        let archive_start = archive.offset();
        let directory_start = archive.central_directory_start();
        let mut file = archive.into_inner();
        for hidden in hidden_members(&mut file, directory_start)? {
            self.budget.add_member()?;
            let name =
                format!("({})/{}", hidden.number, String::from_utf8_lossy(&hidden.name).replace('\\', "/"));
            let mut is_sound = false;
            if let Some(content) = hidden.open(&mut file, archive_start) {
                let mut content = flate2::CrcReader::new(self.budget.unpacking(content));
                self.inner(
                    Member { is_out_of_sight: true, ..member },
                    &name,
                    hidden.size,
                    &mut content,
                    depth,
                )?;
                is_sound =
                    io::copy(&mut content, &mut io::sink()).is_ok() && content.crc().sum() == hidden.checksum;
            }
            if !is_sound {
                let how = format!("{name} shares its name with another member, and cannot be unpacked");
                self.visitor.error(member, Error::Damaged(how))?;
            }
        }
        Ok(())
    }
}

fn path_within(archive: Member, name: &str) -> String {
    let name = name.trim_start_matches("./");
    if archive.is_inner { format!("{}/{name}", archive.path) } else { name.to_owned() }
}

fn error_of(layer: &str, error: &io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => Error::CutShort(format!("its {layer} ends early")),
        io::ErrorKind::Unsupported => UNUSUAL_ZIP,
        _ => Error::Damaged(format!("its {layer} says: {error}")),
    }
}

/// What stands between a file and its content.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Packing {
    Gzip,
    Zstd,
    Xz,
    Zip,
    Tar,
    /// Text that opens with a byte order mark.
    MarkedText,
}

impl Packing {
    /// `head` is the first 512 bytes.
    pub fn of(head: &[u8]) -> Option<Self> {
        Some(match head {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Self::Xz,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Zip,
            _ if head.get(257..262) == Some(b"ustar") => Self::Tar,
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0xef, 0xbb, 0xbf, ..] => Self::MarkedText,
            _ => return None,
        })
    }
}
