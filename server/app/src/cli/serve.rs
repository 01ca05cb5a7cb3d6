use super::SqlLimits;
use crate::library::{Library, NewCapture, Settings};
use anyhow::{Context, Result, ensure};
use clap::Args;
use std::net::{TcpListener, ToSocketAddrs};
use std::path::{Path, PathBuf};
use tokio::io::AsyncReadExt;

#[derive(Args)]
pub struct Serve {
    /// Captures to add to the library
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A loopback address. Port 0 picks a free one
    #[arg(long, env = "TRACEDOCK_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:7410")]
    listen: String,
    /// The folder for the database, the originals and the indexes
    #[arg(long, env = "TRACEDOCK_DATA", value_name = "DIR", default_value = "tracedock-data")]
    data: PathBuf,
    /// postgres://… or sqlite://… [default: SQLite in DIR]
    #[arg(long, env = "TRACEDOCK_DATABASE", value_name = "URL", hide_env_values = true)]
    database: Option<String>,
    /// Where the originals are kept: a folder, or file://… [default: in DIR]
    #[arg(long, env = "TRACEDOCK_STORE", value_name = "URL", hide_env_values = true)]
    store: Option<String>,
    #[command(flatten)]
    limits: SqlLimits,
    /// How much memory one import may use, mapped files aside
    #[arg(long, env = "TRACEDOCK_IMPORT_MEMORY_MB", value_name = "MB", default_value_t = 4096)]
    import_memory_mb: u64,
    /// How long one import, or all the rules of one capture, may take
    #[arg(long, env = "TRACEDOCK_IMPORT_SECONDS", value_name = "SECONDS", default_value_t = 7200)]
    import_seconds: u64,
}

impl Serve {
    pub fn run(self) -> Result<()> {
        tracing_subscriber::fmt().with_writer(std::io::stderr).with_max_level(tracing::Level::WARN).init();
        let listener = bind(&self.listen)?;
        let settings = Settings {
            data: self.data,
            database: self.database,
            store: self.store,
            sql: self.limits.get(),
            import_memory_mb: self.import_memory_mb,
            import_time: std::time::Duration::from_secs(self.import_seconds),
        };
        actix_web::rt::System::new().block_on(async {
            let (library, base) =
                (Library::open(settings).await?, format!("http://{}", listener.local_addr()?));
            for file in &self.files {
                let id = add(&library, file)
                    .await
                    .with_context(|| format!("{} cannot be added", file.display()))?;
                eprintln!("{}: {base}/c/{id}", file.display());
            }
            library.start_jobs();
            let server = crate::http::server(library, listener)?;
            super::print(&format!("tracedock is ready at {base}\n"))?;
            Ok(server.await?)
        })
    }
}

fn bind(address: &str) -> Result<TcpListener> {
    let found: Vec<_> = address
        .to_socket_addrs()
        .with_context(|| format!("--listen {address} is not an address with a port"))?
        .collect();
    ensure!(
        found.iter().all(|address| address.ip().is_loopback()),
        "tracedock has no accounts, so it listens on loopback only, and {address} is not. To reach it from elsewhere, \
         forward the port: ssh -L 7410:127.0.0.1:7410 HOST"
    );
    TcpListener::bind(&found[..])
        .with_context(|| format!("{address} cannot be listened on; choose another with --listen"))
}

/// A folder is stored as a tar archive. What an earlier start added is not added again.
async fn add(library: &Library, path: &Path) -> Result<String> {
    let name = path.canonicalize()?.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let (name, file) = if path.is_dir() {
        let mut archive = tar::Builder::new(tempfile::tempfile_in(library.scratch())?);
        archive.mode(tar::HeaderMode::Deterministic);
        archive.append_dir_all(".", path)?;
        let mut file = archive.into_inner()?;
        std::io::Seek::rewind(&mut file)?;
        (format!("{name}.tar"), file)
    } else {
        (name, std::fs::File::open(path)?)
    };
    let (mut file, mut upload) = (tokio::fs::File::from_std(file), library.begin_upload());
    loop {
        let mut chunk = Vec::with_capacity(1 << 20);
        if file.read_buf(&mut chunk).await? == 0 {
            return Ok(library
                .add_capture(upload, NewCapture { name, reuses_twin: true, ..NewCapture::default() })
                .await?);
        }
        upload.write(chunk.into()).await?;
    }
}
