//! Shares out the workers that users wait for, so that no caller and no project can hold them all.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const PER_CALLER: usize = 2;
const PER_PROJECT: usize = 5;
const IN_ALL: usize = 8;

/// Whose slots a query takes.
#[derive(Clone, Default)]
pub struct Requester {
    /// Absent where there are no accounts, and so nobody else.
    pub caller: Option<String>,
    pub project: Option<String>,
}

/// A semaphore for each key that is in use.
#[derive(Default)]
struct Keyed(Mutex<HashMap<String, Weak<Semaphore>>>);

impl Keyed {
    fn get(&self, key: &str, permits: usize) -> Arc<Semaphore> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|_, semaphore| semaphore.strong_count() > 0);
        let semaphore =
            all.get(key).and_then(Weak::upgrade).unwrap_or_else(|| Arc::new(Semaphore::new(permits)));
        all.insert(key.to_owned(), Arc::downgrade(&semaphore));
        semaphore
    }
}

pub struct Slots {
    callers: Keyed,
    projects: Keyed,
    all: Arc<Semaphore>,
}

impl Slots {
    pub fn new() -> Self {
        Self { callers: Keyed::default(), projects: Keyed::default(), all: Arc::new(Semaphore::new(IN_ALL)) }
    }

    /// The caller's own slot is taken first, so that its waiting queries stand in nobody else's queue.
    pub async fn acquire(&self, requester: &Requester) -> Vec<OwnedSemaphorePermit> {
        let semaphores = [
            requester.caller.as_ref().map(|caller| self.callers.get(caller, PER_CALLER)),
            requester.project.as_ref().map(|project| self.projects.get(project, PER_PROJECT)),
            Some(self.all.clone()),
        ];
        let mut permits = Vec::new();
        for semaphore in semaphores.into_iter().flatten() {
            permits.extend(semaphore.acquire_owned().await);
        }
        permits
    }
}
