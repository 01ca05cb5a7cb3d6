//! Exports a capture or a project as `TABLE/CAPTURE.parquet`, to a folder or to S3.

use super::cache::{import_with_progress, with_capture};
use super::client::Client;
use super::console::print;
use super::source::Source;
use super::upload;
use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use std::fs::File;
use std::path::Path;
use tracedock_capture::Capture as Index;
use tracedock_import::{Input, Limits};
use tracedock_library::Store;
use tracedock_parquet::{TABLES, write_description};
use tracedock_shared::api::{Capture, CaptureList, CaptureStatus, List, Project};
use tracedock_shared::units::counted;
use url::Url;

/// It is written last, so a capture that has it is whole.
const DESCRIPTION: &str = "capture";

struct Destination {
    store: Store,
    scratch: tempfile::TempDir,
    name: String,
}

fn key(table: &str, id: &str) -> String {
    format!("{table}/{id}.parquet")
}

impl Destination {
    fn open(output: &Path) -> Result<Self> {
        let (scratch, name) = (tempfile::tempdir()?, output.to_string_lossy().into_owned());
        let store = Store::open(Some(&name), scratch.path(), &tracedock_library::random_id())
            .with_context(|| format!("{name} cannot be written"))?;
        Ok(Self { store, scratch, name })
    }

    async fn put(&self, key: &str, write: impl FnOnce(File) -> Result<()>) -> Result<()> {
        let (file, path) = self.store.spool_file()?.into_parts();
        #[cfg(unix)]
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644))?;
        write(file)?;
        self.store.put(key, path).await.with_context(|| format!("{}/{key} cannot be written", self.name))
    }

    /// Without an index, just its name, labels and verdict, which may have changed.
    async fn add(&self, capture: &Capture, index: Option<&Index>) -> Result<()> {
        for (index, table) in
            index.into_iter().flat_map(|index| TABLES.iter().map(move |table| (index, table)))
        {
            self.put(&key(table.name, &capture.id), |file| table.write(index, &capture.id, file)).await?;
        }
        self.put(&key(DESCRIPTION, &capture.id), |file| write_description(capture, file)).await
    }
}

impl Drop for Destination {
    fn drop(&mut self) {
        self.store.remove_spool();
    }
}

/// Its id comes from its bytes, so that exporting it again replaces it.
pub fn export_file(path: &Path, output: &Path, limits: Limits) -> Result<()> {
    let system = actix_web::rt::System::new();
    with_capture(&Source::open(path)?, limits, |opened| {
        let destination = Destination::open(output)?;
        let (name, mut file) = upload::as_one_file(opened.input.path, destination.scratch.path())?;
        let (id, format) = (
            tracedock_library::hash_rest(Sha256::new(), &mut file)?[..24].to_owned(),
            Some(opened.capture.manifest().format.clone()),
        );
        let capture =
            Capture { id, name, format, created_at: tracedock_library::now_ms(), ..Capture::default() };
        system.block_on(destination.add(&capture, Some(&opened.capture)))?;
        Ok(print(&format!("Wrote {}/TABLE/{}.parquet.\n", destination.name, capture.id))?)
    })
}

/// Captures that are there already are not fetched again.
pub async fn export_project(server: &Url, project: &str, output: &Path, limits: Limits) -> Result<()> {
    let (client, mut cursor, mut counts) = (Client::new(server, 5)?, Some(String::new()), [0; 2]);
    let projects: List<Project> = client.get("projects").await?;
    anyhow::ensure!(
        projects.items.iter().any(|own| own.name == project),
        "there is no project {project:?} that this token may read"
    );
    let destination = Destination::open(output)?;
    while let Some(from) = cursor {
        let list: CaptureList = client.get(&format!("captures?project={project}{from}")).await?;
        for capture in list.items.iter().filter(|capture| capture.status == CaptureStatus::Ready) {
            anyhow::ensure!(
                capture.id.bytes().all(|byte| byte.is_ascii_alphanumeric()),
                "the server's answer is not tracedock's"
            );
            let (is_known, folder) = (
                destination.store.has(&key(DESCRIPTION, &capture.id)).await?,
                tempfile::tempdir_in(destination.scratch.path())?,
            );
            let (path, mut index) = (folder.path().join("original"), None);
            if !is_known {
                client
                    .download(&format!("captures/{}/original", capture.id), &mut File::create(&path)?)
                    .await?;
                index = Some(import_with_progress(
                    limits.without_refusals(),
                    Input { path: &path, name: &capture.name },
                    &folder.path().join("index"),
                )?);
            }
            destination.add(capture, index.as_ref()).await?;
            counts[usize::from(is_known)] += 1;
        }
        cursor = list.next.map(|next| format!("&cursor={next}"));
    }
    Ok(print(&format!(
        "Wrote {} to {}, which had {} already.\n",
        counted(counts[0], "capture"),
        destination.name,
        counts[1]
    ))?)
}
