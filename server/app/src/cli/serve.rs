use super::console::print;
use super::limits::{CallerLimits, ImportLimits, SqlLimits};
use super::storage::Storage;
use crate::http::{FrameOrigin, Site};
use crate::network::{is_loopback, server_tls};
use crate::oidc::{Provider, ProviderSettings};
use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio::io::AsyncReadExt;
use tracedock_import::index_version;
use tracedock_library::{Library, NewCapture, Settings};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, prelude::*};
use url::Url;

/// A prefix like these could not be told from a route whose prefix a proxy has taken off.
const OWN_PATHS: [&str; 14] = [
    "api", "assets", "c", "rules", "oidc", "healthz", "metrics", "sign-in", "welcome", "account", "admin",
    "projects", "compare", "trends",
];

#[derive(Args)]
pub struct Serve {
    /// Captures to add to the library
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Port 0 picks a free one. Anywhere but on loopback, people must sign in
    #[arg(long, env = "TRACEDOCK_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:7410")]
    listen: String,
    /// Serve HTTPS with this certificate, in PEM, followed by those of its issuers
    #[arg(long, env = "TRACEDOCK_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// Its private key, in PEM
    #[arg(long, env = "TRACEDOCK_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    #[command(flatten)]
    storage: Storage,
    /// How much of DIR the indexes may take, with the originals fetched from S3
    #[arg(long, env = "TRACEDOCK_CACHE_MB", value_name = "MB", default_value_t = 20_480)]
    cache_mb: u64,
    /// How long a deleted capture can be restored
    #[arg(long, env = "TRACEDOCK_UNDO_HOURS", value_name = "HOURS", default_value_t = 168)]
    undo_hours: u32,
    /// How long a server may be silent before another takes its imports over
    #[arg(long, env = "TRACEDOCK_LEASE_SECONDS", value_name = "SECONDS", default_value_t = 15, value_parser = clap::value_parser!(u32).range(2..))]
    lease_seconds: u32,
    /// How long requests under way may take once the server is told to stop
    #[arg(long, env = "TRACEDOCK_SHUTDOWN_SECONDS", value_name = "SECONDS", default_value_t = 20)]
    shutdown_seconds: u64,
    #[arg(long, env = "TRACEDOCK_LOG_FORMAT", value_enum, default_value_t)]
    log_format: LogFormat,
    /// error, warn, info, or debug for every request
    #[arg(long, env = "TRACEDOCK_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    log_level: LevelFilter,
    #[command(flatten)]
    public: Public,
    #[command(flatten)]
    limits: SqlLimits,
    /// How much memory one import may use, mapped files aside
    #[arg(long, env = "TRACEDOCK_IMPORT_MEMORY_MB", value_name = "MB", default_value_t = 4096)]
    import_memory_mb: u64,
    /// How long one import, or all the rules of one capture, may take
    #[arg(long, env = "TRACEDOCK_IMPORT_SECONDS", value_name = "SECONDS", default_value_t = 7200)]
    import_seconds: u64,
    #[command(flatten)]
    import_limits: ImportLimits,
    #[command(flatten)]
    caller_limits: CallerLimits,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum LogFormat {
    #[default]
    Text,
    Json,
}

#[derive(Args)]
#[command(next_help_heading = "Behind a proxy, and single sign-on")]
struct Public {
    /// The address in every link. It may have a path
    #[arg(long, env = "TRACEDOCK_PUBLIC_URL", value_name = "URL", value_parser = crate::network::parse_base_url)]
    public_url: Option<Url>,
    /// Another name by which requests may call this server
    #[arg(long, env = "TRACEDOCK_ALLOW_HOST", value_name = "NAME", value_delimiter = ',')]
    allow_host: Vec<String>,
    /// A site that may show the viewer in a frame, such as a JupyterHub. The port may be *
    #[arg(long, env = "TRACEDOCK_ALLOW_FRAME", value_name = "ORIGIN", value_delimiter = ',')]
    allow_frame: Vec<FrameOrigin>,
    /// Believe X-Forwarded-For and X-Forwarded-Proto. Only where nothing but the proxy can connect
    #[arg(long, env = "TRACEDOCK_TRUST_PROXY")]
    trust_proxy: bool,
    /// An OpenID Connect provider. Register PUBLIC_URL/oidc/callback with it
    #[arg(long, env = "TRACEDOCK_OIDC_ISSUER", value_name = "URL", requires = "oidc_client_id")]
    oidc_issuer: Option<Url>,
    #[arg(long, env = "TRACEDOCK_OIDC_CLIENT_ID", value_name = "ID", requires = "oidc_issuer")]
    oidc_client_id: Option<String>,
    #[arg(
        long,
        env = "TRACEDOCK_OIDC_CLIENT_SECRET",
        value_name = "SECRET",
        hide_env_values = true,
        requires = "oidc_issuer"
    )]
    oidc_client_secret: Option<String>,
    /// A scope to ask for beside openid, profile and email. Some providers name groups only for the scope groups
    #[arg(
        long,
        env = "TRACEDOCK_OIDC_SCOPE",
        value_name = "SCOPE",
        value_delimiter = ',',
        requires = "oidc_issuer"
    )]
    oidc_scope: Vec<String>,
    /// The claim that names a person's groups, to which projects give roles
    #[arg(long, env = "TRACEDOCK_OIDC_GROUPS_CLAIM", value_name = "CLAIM", default_value = "groups")]
    oidc_groups_claim: String,
}

impl Public {
    fn site(self, address: SocketAddr, serves_tls: bool) -> Result<Site> {
        if let Some(url) = &self.public_url {
            let is_plain = url.query().or(url.fragment()).is_none() && url.username().is_empty();
            let has_plain_path =
                url.path().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/-_.~".contains(&byte));
            ensure!(
                is_plain && has_plain_path,
                "--public-url requires an address such as https://tools.example.com/tracedock"
            );
            let first = url.path().split('/').nth(1).unwrap_or("");
            ensure!(
                !OWN_PATHS.contains(&first),
                "the path of --public-url cannot start with /{first}, which is one of tracedock's own"
            );
        }
        let settings = self.oidc_issuer.zip(self.oidc_client_id);
        let provider = settings.map(|(issuer, client_id)| {
            Provider::new(ProviderSettings {
                issuer,
                client_id,
                client_secret: self.oidc_client_secret,
                scopes: self.oidc_scope,
                groups_claim: self.oidc_groups_claim,
            })
        });
        // Any of these means that others reach it, even where it listens on loopback.
        let mut names = self
            .public_url
            .iter()
            .filter_map(Url::host_str)
            .chain(self.allow_host.iter().map(String::as_str));
        let requires_accounts = !address.ip().is_loopback()
            || self.trust_proxy
            || provider.is_some()
            || names.any(|name| !is_loopback(name));
        Ok(Site {
            public_url: self.public_url,
            other_hosts: self.allow_host,
            frame_origins: self.allow_frame,
            trusts_proxy: self.trust_proxy,
            serves_tls,
            requires_accounts,
            provider: provider.transpose()?,
        })
    }
}

fn start_logging(format: LogFormat, level: LevelFilter) {
    let layer = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let layer = match format {
        LogFormat::Text => layer.boxed(),
        LogFormat::Json => layer.json().flatten_event(true).boxed(),
    };
    let filter = Targets::new().with_target("tracedock", level).with_default(level.min(LevelFilter::WARN));
    tracing_subscriber::registry().with(layer).with(filter).init();
}

impl Serve {
    pub fn run(self) -> Result<()> {
        start_logging(self.log_format, self.log_level);
        let listener = TcpListener::bind(&self.listen).with_context(|| {
            format!("{} cannot be listened on; choose another with --listen", self.listen)
        })?;
        let tls = self
            .tls_cert
            .zip(self.tls_key)
            .map(|(certificate, key)| server_tls(&certificate, &key))
            .transpose()?;
        let site = self.public.site(listener.local_addr()?, tls.is_some())?;
        let base = format!("{}://{}", if tls.is_some() { "https" } else { "http" }, listener.local_addr()?);
        let public = site
            .public_url
            .as_ref()
            .map_or(base.clone(), |url| url.as_str().trim_end_matches('/').to_owned());
        let Storage { data, database, store } = self.storage;
        let settings = Settings {
            data,
            database,
            store,
            index_version: index_version(),
            sql: self.limits.get(),
            import: self.import_limits.get(),
            import_memory_mb: self.import_memory_mb,
            import_time: Duration::from_secs(self.import_seconds),
            max_imports: self.caller_limits.max_imports,
            cache_mb: self.cache_mb,
            undo_time: Duration::from_secs(u64::from(self.undo_hours) * 3600),
            lease_time: Duration::from_secs(self.lease_seconds.into()),
        };
        actix_web::rt::System::new().block_on(async {
            let library = Library::open(settings).await?;
            for file in &self.files {
                let id = add(&library, file).await.with_context(|| format!("{} cannot be added", file.display()))?;
                tracing::info!(file = %file.display(), link = %format!("{public}/c/{id}"), "added");
            }
            if site.requires_accounts && !library.accounts.has_admin().await? {
                let link = public.clone() + &library.accounts.first_admin_link().await?;
                tracing::warn!(%link, "there is no admin yet: open this link within a day, or run `tracedock account add NAME`");
            }
            let server = crate::http::server(library.clone(), site, self.caller_limits.get(), listener, tls, self.shutdown_seconds)?;
            print(&format!("tracedock is ready at {base}{}\n", if public == base { String::new() } else { format!(" (in links: {public})") }))?;
            tokio::select! {
                outcome = server => outcome?,
                () = library.run_jobs() => {}
            }
            library.release_jobs().await?;
            tracing::info!("stopped");
            Ok(())
        })
    }
}

/// What an earlier start added is not added again.
async fn add(library: &Library, path: &Path) -> Result<String> {
    let (name, file) = super::upload::as_one_file(path, library.scratch())?;
    let mut file = tokio::fs::File::from_std(file);
    let mut upload = library.begin_upload()?;
    loop {
        let mut chunk = Vec::with_capacity(1 << 20);
        if file.read_buf(&mut chunk).await? == 0 {
            return Ok(library
                .add_capture(
                    upload.finish().await?,
                    NewCapture { name, reuses_duplicate: true, ..NewCapture::default() },
                )
                .await?);
        }
        upload.write(&chunk).await?;
    }
}
