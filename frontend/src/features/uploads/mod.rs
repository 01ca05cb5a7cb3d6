//! The files that are on their way to the server.

mod tus;

use crate::router::Router;
use crate::widgets::alert;
use crate::{api, browser};
use leptos::{ev, prelude::*, task::spawn_local};
use tracedock_shared::units;
use web_sys::{DragEvent, File};

#[derive(Clone)]
struct Transfer {
    file: File,
    /// Fixed when the file is chosen. Empty for the server's default.
    project: String,
    sent: ArcRwSignal<f64>,
    failure: ArcRwSignal<Option<String>>,
}

#[derive(Clone, Copy)]
pub struct Uploads {
    transfers: RwSignal<Vec<Transfer>, LocalStorage>,
    router: Router,
    pub arrived: Trigger,
    pub is_dragging: RwSignal<bool>,
    /// Where files go from a page that names no project. Empty for the server's default.
    pub project: RwSignal<String>,
}

impl Uploads {
    /// Takes files that are dropped on any page, and goes on sending while the user looks at another.
    pub fn provide(router: Router) {
        let transfers = RwSignal::new_local(Vec::new());
        let is_dragging = RwSignal::new(false);
        let uploads =
            Self { transfers, router, arrived: Trigger::new(), is_dragging, project: RwSignal::default() };
        let has_files = |drag: &DragEvent| {
            drag.data_transfer().is_some_and(|transfer| transfer.types().includes(&"Files".into(), 0))
        };
        browser::listen(ev::dragover, move |drag| {
            is_dragging.set(has_files(&drag));
            if has_files(&drag) {
                drag.prevent_default();
            }
        });
        browser::listen(ev::dragleave, move |_| is_dragging.set(false));
        browser::listen(ev::drop, move |drop| {
            is_dragging.set(false);
            if has_files(&drop) {
                drop.prevent_default();
                let project = uploads.destination();
                if !uploads.is_in_library() {
                    router.navigate(&if project.is_empty() {
                        "/".to_owned()
                    } else {
                        format!("/?project={}", api::encoded(&project))
                    });
                }
                uploads.send_to(
                    &project,
                    browser::files_of(drop.data_transfer().and_then(|transfer| transfer.files())),
                );
            }
        });
        browser::listen(ev::beforeunload, move |leaving| {
            let is_sending = |transfer: &Transfer| transfer.failure.with_untracked(Option::is_none);
            if transfers.with_untracked(|all| all.iter().any(is_sending)) {
                leaving.prevent_default();
            }
        });
        provide_context(uploads);
    }

    fn is_in_library(self) -> bool {
        untrack(|| self.router.path()) == "/"
    }

    /// The project that the page is about. If the user may not upload there, the server says so.
    fn destination(self) -> String {
        untrack(|| {
            let in_path = self.router.path().strip_prefix("/projects/").map(str::to_owned);
            in_path.or(self.router.parameter("project")).unwrap_or_else(|| self.project.get())
        })
    }

    pub fn send(self, files: Vec<File>) {
        self.send_to(&self.destination(), files);
    }

    /// A file that is sent alone is opened as soon as it has arrived.
    fn send_to(self, project: &str, files: Vec<File>) {
        let is_alone = files.len() == 1 && self.transfers.with_untracked(Vec::is_empty);
        for file in files {
            let transfer = Transfer {
                file,
                project: project.to_owned(),
                sent: ArcRwSignal::new(0.0),
                failure: ArcRwSignal::new(None),
            };
            self.transfers.update(|transfers| transfers.push(transfer.clone()));
            spawn_local(async move {
                match tus::send(&transfer.file, &transfer.project, transfer.sent.clone()).await {
                    Ok(id)
                        if is_alone
                            && self.is_in_library()
                            && self.transfers.with_untracked(Vec::len) == 1 =>
                    {
                        self.forget(&transfer.file);
                        self.router.navigate(&format!("/c/{id}"));
                    }
                    Ok(_) => self.forget(&transfer.file),
                    Err(problem) => transfer.failure.set(Some(problem.detail)),
                }
            });
        }
    }

    fn forget(self, file: &File) {
        self.transfers.update(|transfers| transfers.retain(|transfer| transfer.file != *file));
        self.arrived.notify();
    }

    fn row(self, Transfer { file, project, sent, failure }: Transfer) -> AnyView {
        let name = if project.is_empty() { file.name() } else { format!("{} into {project}", file.name()) };
        let size = file.size();
        if let Some(reason) = failure.get() {
            return alert(format!("{name}: {reason}"), move || {
                self.forget(&file);
                self.send_to(&project, vec![file.clone()]);
            });
        }
        let sent = Signal::<f64>::from(sent);
        view! {
            <label class="transfer">
                <span class="name">{name}</span>
                <progress max=size.max(1.0) value=move || sent.get()/>
                <span>{move || format!("{} of {}", units::size(sent.get()), units::size(size))}</span>
            </label>
        }
        .into_any()
    }

    pub fn view(self) -> impl IntoView {
        move || self.transfers.get().into_iter().map(|transfer| self.row(transfer)).collect_view()
    }
}
