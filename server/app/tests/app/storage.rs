//! Where a test's servers keep their library.

use crate::relay::Relay;
use futures_util::TryStreamExt;
use object_store::ObjectStore;
use object_store::aws::AmazonS3Builder;
use std::net::SocketAddr;

/// As `scripts/s3.sh` sets them.
const BUCKET: &str = "captures";
const S3_SECRET: &str = "tracedock-test";

/// By default, SQLite and a folder in the server's own.
#[derive(Clone, Default)]
pub struct Storage {
    pub database: Option<String>,
    /// The endpoint, and a prefix of this storage's own.
    pub s3: Option<(String, String)>,
    /// Puts the data folder on a disk of this size, which only the server sees.
    pub disk_mb: Option<u32>,
    pub other_variables: Vec<(&'static str, String)>,
}

/// A variable that `scripts/test` sets.
pub fn provided(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("{variable} is not set. Run `scripts/test rust`."))
}

fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}

pub fn execute(url: &str, sql: &str) {
    sqlx::any::install_default_drivers();
    block_on(async {
        let pool = sqlx::AnyPool::connect(url).await.unwrap();
        sqlx::raw_sql(sqlx::AssertSqlSafe(sql.to_owned())).execute(&pool).await.unwrap();
        pool.close().await;
    });
}

impl Storage {
    /// A new PostgreSQL database with a place in S3.
    pub fn shared() -> Self {
        let server = provided("TRACEDOCK_TEST_POSTGRES");
        let name = format!("test_{:x}", getrandom::u64().unwrap());
        execute(&server, &format!("CREATE DATABASE {name}"));
        let url = format!("{server}{}dbname={name}", if server.contains('?') { '&' } else { '?' });
        Self { database: Some(url), s3: Some((provided("TRACEDOCK_TEST_S3"), name)), ..Self::default() }
    }

    pub fn empty_database(&self) {
        if let Some(url) = &self.database {
            execute(url, "DROP SCHEMA public CASCADE; CREATE SCHEMA public");
        }
    }

    /// The same storage, with a relay in front of its S3.
    pub fn through_relay(&self) -> (Self, Relay) {
        let (endpoint, prefix) = self.s3.clone().unwrap();
        let relay = Relay::to(endpoint["http://".len()..].parse::<SocketAddr>().unwrap().into());
        (Self { s3: Some((format!("http://{}", relay.address), prefix)), ..self.clone() }, relay)
    }

    pub fn variables(&self) -> Vec<(&'static str, String)> {
        let s3 = self.s3.iter().flat_map(|(endpoint, prefix)| {
            [
                ("TRACEDOCK_STORE", format!("s3://{BUCKET}/{prefix}")),
                ("AWS_ENDPOINT", endpoint.clone()),
                ("AWS_ACCESS_KEY_ID", S3_SECRET.to_owned()),
                ("AWS_SECRET_ACCESS_KEY", S3_SECRET.to_owned()),
                ("NO_PROXY", "127.0.0.1".to_owned()),
            ]
        });
        s3.chain(self.database.clone().map(|url| ("TRACEDOCK_DATABASE", url)))
            .chain(self.other_variables.clone())
            .collect()
    }

    #[expect(deprecated, reason = "the program's own choice of cipher library")]
    pub fn count_in_s3(&self, folder: &str) -> Option<usize> {
        let (endpoint, prefix) = self.s3.as_ref()?;
        let _ = rustls::crypto::ring::default_provider().install_default();
        let bucket =
            AmazonS3Builder::new().with_endpoint(endpoint).with_allow_http(true).with_bucket_name(BUCKET);
        let bucket = bucket.with_access_key_id(S3_SECRET).with_secret_access_key(S3_SECRET).build().unwrap();
        let files: Vec<_> =
            block_on(bucket.list(Some(&format!("{prefix}/{folder}").into())).try_collect()).unwrap();
        Some(files.iter().filter(|file| !file.location.as_ref().contains("/libraries/")).count())
    }
}
