//! The commands that work on a library without a server.

use super::console::print;
use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use tracedock_library::accounts::Accounts;
use tracedock_library::{Location, OriginalCounts};
use tracedock_shared::team::{AccountChange, AuditEntry};
use tracedock_shared::text::one_line;
use tracedock_shared::units::counted;

#[derive(Args)]
pub struct Storage {
    /// The folder for the database, the originals and the indexes
    #[arg(long, env = "TRACEDOCK_DATA", value_name = "DIR", default_value = "tracedock-data", global = true)]
    pub data: PathBuf,
    /// postgres://… or sqlite://… [default: SQLite in DIR]
    #[arg(long, env = "TRACEDOCK_DATABASE", value_name = "URL", hide_env_values = true, global = true)]
    pub database: Option<String>,
    /// Where the originals are kept: a folder, or s3://BUCKET/PREFIX with the usual AWS_ variables [default: in DIR]
    #[arg(long, env = "TRACEDOCK_STORE", value_name = "URL", hide_env_values = true, global = true)]
    pub store: Option<String>,
}

impl Storage {
    fn must_exist(&self) -> Result<()> {
        ensure!(
            self.database.is_some() || self.data.join("library.sqlite").exists(),
            "{} holds no library. Name one with --data or --database.",
            self.data.display()
        );
        Ok(())
    }

    fn with<T>(&self, work: impl AsyncFnOnce(Location) -> Result<T>) -> Result<T> {
        actix_web::rt::System::new().block_on(async {
            let location =
                Location::open(self.database.as_deref(), self.store.as_deref(), &self.data).await?;
            let database = location.database.clone();
            let outcome = work(location).await;
            database.close().await;
            outcome
        })
    }
}

#[derive(Args)]
#[command(after_help = "Exit status: 0 done, 1 done but some originals were damaged or missing, 2 not done.")]
pub struct Archive {
    /// The backup, a tar file
    file: PathBuf,
    #[command(flatten)]
    storage: Storage,
}

fn list(captures: &[(String, String)]) -> String {
    let named: Vec<_> = captures.iter().map(|(id, name)| format!("{} (/c/{id})", one_line(name))).collect();
    named.join(", ")
}

fn tell(lead: &str, OriginalCounts { count, damaged, missing, purged }: &OriginalCounts) -> Result<ExitCode> {
    print(&format!("{lead} the database and {}.\n", counted(*count, "original")))?;
    if !purged.is_empty() {
        print(&format!("Left out, since they were purged while the backup was made: {}.\n", list(purged)))?;
    }
    if !missing.is_empty() {
        print(&format!(
            "Without their originals, which the store lacked: {}. Upload those files again.\n",
            list(missing)
        ))?;
    }
    if *damaged > 0 {
        print(&format!(
            "Damaged before the backup was made: {damaged}. `tracedock verify` names their captures.\n"
        ))?;
    }
    Ok(if *damaged == 0 && missing.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Archive {
    /// The file appears only when it is whole, and only its owner can read it.
    pub fn back_up(self) -> Result<ExitCode> {
        let name = self.file.display();
        self.storage.must_exist()?;
        let folder =
            self.file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let file =
            tempfile::NamedTempFile::new_in(folder).with_context(|| format!("{name} cannot be written"))?;
        let counts = self.storage.with(async |location| location.back_up(io::BufWriter::new(&file)).await)?;
        file.as_file().sync_all()?;
        file.persist(&self.file).with_context(|| format!("{name} cannot be written"))?;
        tell(&format!("{name} holds"), &counts)
    }

    pub fn restore(self) -> Result<ExitCode> {
        let name = self.file.display();
        let file = std::fs::File::open(&self.file).with_context(|| format!("{name} cannot be read"))?;
        let restored = self.storage.with(async |location| location.restore(io::BufReader::new(file)).await);
        let counts = restored.with_context(|| format!("{name} was not restored"))?;
        tell("Restored", &counts)
    }
}

#[derive(Args)]
#[command(
    after_help = "Exit status: 0 all are sound, 1 some are damaged or missing, 2 the library cannot be read."
)]
pub struct Verify {
    #[command(flatten)]
    storage: Storage,
}

impl Verify {
    pub fn run(self) -> Result<ExitCode> {
        self.storage.must_exist()?;
        let mut bad_count = 0;
        let count = self.storage.with(async |location| {
            let verified = location.verify(|original| {
                bad_count += 1;

                let state = if original.is_missing { "missing" } else { "damaged" };
                print(&format!(
                    "{} is {state}. It is the original of {}.\n",
                    original.key,
                    list(&original.captures)
                ))
            });
            Ok(verified.await?)
        })?;
        let finding = match bad_count {
            0 => "None is damaged or missing.".to_owned(),
            _ => format!(
                "Damaged or missing: {bad_count}. Uploading the same file again repairs one, also from a backup's `originals`."
            ),
        };
        print(&format!("Checked {}. {finding}\n", counted(count as u64, "original")))?;
        Ok(if bad_count == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

#[derive(Args)]
pub struct AccountCommand {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    storage: Storage,
}

#[derive(Subcommand)]
enum Action {
    /// Add an account. The first is an admin, and turns signing in on. The password is asked for, or read from stdin
    Add {
        name: String,
        /// Make it an admin of the whole installation
        #[arg(long)]
        admin: bool,
    },
    /// Give an account a new password, and let it sign in again
    Reset { name: String },
}

fn read_password() -> Result<String> {
    let password = if io::stdin().is_terminal() {
        let password = rpassword::prompt_password("Password: ")?;
        ensure!(password == rpassword::prompt_password("The same again: ")?, "the two passwords differ");
        password
    } else {
        io::stdin().lines().next().transpose()?.unwrap_or_default()
    };
    Accounts::check_password(&password)?;
    Ok(password)
}

impl AccountCommand {
    pub fn run(self) -> Result<()> {
        let password = read_password()?;
        let Storage { data, database, .. } = &self.storage;
        if database.is_none() && !data.join("library.sqlite").exists() {
            eprintln!(
                "note: {} held no library, so one is made. Is that the server's --data?",
                data.display()
            );
        }
        self.storage.with(async |location| {
            let accounts = Accounts::new(location.database.clone());
            let (account, action) = match &self.action {
                Action::Add { name, admin } => {
                    (accounts.add(name, *admin || !accounts.has_admin().await?).await?, "account.add")
                }
                Action::Reset { name } => (
                    accounts
                        .change(name, &AccountChange { is_disabled: Some(false), ..AccountChange::default() })
                        .await?,
                    "password.set",
                ),
            };
            accounts.set_password(&account, &password).await?;
            let actor = "(command line)".to_owned();
            let target = Some(account.name.clone());
            accounts
                .record(AuditEntry { actor, action: action.to_owned(), target, ..AuditEntry::default() })
                .await;
            Ok(print(&format!(
                "{} can sign in{}.\n",
                account.name,
                if account.is_admin { ", as an admin" } else { "" }
            ))?)
        })
    }
}
