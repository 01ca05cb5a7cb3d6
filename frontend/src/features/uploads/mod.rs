//! The files that are on their way to the server.

mod folder;
mod tus;

use crate::router::Router;
use crate::widgets::{Offer, error_with};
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
    /// Why a folder could not be sent.
    folder_failure: RwSignal<Option<String>>,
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
        let uploads = Self {
            transfers,
            folder_failure: RwSignal::new(None),
            router,
            arrived: Trigger::new(),
            is_dragging,
            project: RwSignal::default(),
        };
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
            if has_files(&drop)
                && let Some(transfer) = drop.data_transfer()
            {
                drop.prevent_default();
                let project = uploads.destination();
                if !uploads.is_in_library() {
                    router.navigate(&if project.is_empty() {
                        "/".to_owned()
                    } else {
                        format!("/?project={}", api::encoded(&project))
                    });
                }
                let (files, folders) = folder::dropped(&transfer);
                spawn_local(uploads.send_dropped(project, files, folders));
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

    /// `files` are all that the folder holds.
    pub fn send_folder(self, files: Vec<File>) {
        self.send(folder::archive(folder::members_picked(files)).into_iter().collect());
    }

    async fn send_dropped(self, project: String, mut files: Vec<File>, folders: Vec<folder::Entry>) {
        let mut failures = Vec::new();
        for entry in folders {
            let name = entry.name();
            match folder::members_of(entry).await.map(folder::archive) {
                Ok(Some(archive)) => files.push(archive),
                Ok(None) => failures.push(format!("The folder {name} holds no file.")),
                Err(_) => failures.push(format!("The folder {name} cannot be read. Pack it as zip or tar.")),
            }
        }
        self.folder_failure.set(Some(failures.join("\n")).filter(|text| !text.is_empty()));
        self.send_to(&project, files);
    }

    /// A file that is sent alone is opened as soon as it has arrived.
    fn send_to(self, project: &str, files: Vec<File>) {
        let is_alone = files.len() == 1
            && self.transfers.with_untracked(Vec::is_empty)
            && self.folder_failure.read_untracked().is_none();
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
            let own = file.clone();
            let retry = Offer::new("Retry", move || {
                self.forget(&file);
                self.send_to(&project, vec![file.clone()]);
            });
            return error_with(
                format!("{name}: {reason}"),
                vec![retry, Offer::new("Dismiss", move || self.forget(&own))],
            );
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
        let dismiss = move || vec![Offer::new("Dismiss", move || self.folder_failure.set(None))];
        (
            move || self.folder_failure.get().map(|reason| error_with(reason, dismiss())),
            move || self.transfers.get().into_iter().map(|transfer| self.row(transfer)).collect_view(),
        )
    }
}
