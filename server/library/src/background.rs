//! Work that gives way to the requests of viewers.

use std::io;
use std::sync::LazyLock;
use tokio::runtime::{Builder, Runtime};

/// On Linux for this thread and those that it starts; elsewhere for the process.
pub fn lower_priority() {
    #[cfg(unix)]
    // SAFETY: the call takes a number and touches no memory. If it fails, the priority stays as it is.
    unsafe {
        libc::nice(10)
    };
}

/// On a pool of its own, since a thread cannot raise its priority again.
pub async fn run<T: Send + 'static>(work: impl FnOnce() -> io::Result<T> + Send + 'static) -> io::Result<T> {
    static POOL: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
        let start = || {
            if cfg!(target_os = "linux") {
                lower_priority();
            }
        };
        Builder::new_current_thread().thread_name("background").on_thread_start(start).build()
    });
    POOL.as_ref().map_err(|error| io::Error::from(error.kind()))?.spawn_blocking(work).await?
}

#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests {
    fn niceness() -> std::io::Result<i32> {
        let stat = std::fs::read_to_string("/proc/thread-self/stat")?;
        Ok(stat.rsplit_once(") ").unwrap().1.split(' ').nth(16).unwrap().parse().unwrap())
    }

    #[tokio::test]
    async fn only_the_pool_gives_way() {
        let before = niceness().unwrap();
        assert_eq!(super::run(niceness).await.unwrap(), (before + 10).min(19));
        assert_eq!(niceness().unwrap(), before);
    }
}
