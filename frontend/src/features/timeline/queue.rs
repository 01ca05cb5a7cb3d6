//! Runs moves of the selection one after another.

use crate::browser;
use crate::features::viewer::Viewer;
use futures_util::future::LocalBoxFuture;
use leptos::prelude::*;
use std::collections::VecDeque;
use tracedock_shared::{EventRef, TimeRange};

/// Each step needs the server's reply to the one before, so quick key presses are queued.
#[derive(Clone, Copy)]
pub struct NavigationQueue {
    steps: StoredValue<VecDeque<LocalBoxFuture<'static, ()>>, LocalStorage>,
    is_running: RwSignal<bool>,
    owner: StoredValue<Owner>,
    /// Where each step backwards led and where it came from, so that a step forwards undoes it.
    pub history: StoredValue<Vec<(EventRef, EventRef, TimeRange)>>,
    /// The match that was last gone to, and its number.
    pub current_match: RwSignal<Option<(EventRef, u64)>>,
}

impl NavigationQueue {
    pub fn new(viewer: Viewer) -> Self {
        let is_running = RwSignal::new(false);
        viewer.track_loading(is_running);
        Self {
            steps: StoredValue::new_local(VecDeque::new()),
            is_running,
            owner: StoredValue::new(Owner::new()),
            history: StoredValue::default(),
            current_match: RwSignal::default(),
        }
    }

    pub fn push(self, step: impl Future<Output = ()> + 'static) {
        self.steps.update_value(|steps| steps.push_back(Box::pin(step)));
        if !self.is_running.get_untracked() {
            self.is_running.set(true);
            self.owner.get_value().with(|| {
                browser::spawn(async move {
                    while let Some(step) = self.steps.try_update_value(VecDeque::pop_front).flatten() {
                        step.await;
                    }
                    self.is_running.set(false);
                })
            });
        }
    }
}
