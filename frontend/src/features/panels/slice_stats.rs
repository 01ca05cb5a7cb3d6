//! How the selected slice compares with the others of its name, and the GPU work that it launched.

use super::table::histogram;
use crate::features::findings::evidence_link;
use crate::features::viewer::Viewer;
use leptos::prelude::*;
use tracedock_shared::insight::{NameRow, SliceStats, Total, histogram_edges};
use tracedock_shared::request::SliceStatsRequest;
use tracedock_shared::text::shortened;
use tracedock_shared::timeline::EventDetails;
use tracedock_shared::units;

fn peers(viewer: Viewer, peers: &NameRow, longer: u64, dur: i64) -> AnyView {
    let time = |ns: i64| units::duration(ns as f64);
    let rank = match longer {
        0 => "The longest".to_owned(),
        _ => format!("Number {} by length", units::grouped(longer as i64 + 1)),
    };
    let ratio = (peers.median > 0).then(|| format!(", {:.2} × the median", dur as f64 / peers.median as f64));
    let bin = histogram_edges(peers.min, peers.max).partition_point(|edge| *edge <= dur);
    let longest =
        peers.place.as_ref().map(|place| evidence_link(place, &viewer.id(), Some(viewer), time(peers.max)));
    view! {
        <section class="peers">
            <h3>{format!("Among {} of its name", units::grouped(peers.count as i64))}</h3>
            <p>{rank}{ratio}</p>
            {histogram(&peers.histogram, peers.min, peers.max, Some(bin))}
            <p class="note">{format!("Min {} · median {} · p95 {} · max ", time(peers.min), time(peers.median), time(peers.p95))}{longest}</p>
        </section>
    }
    .into_any()
}

fn launched(viewer: Viewer, stats: &SliceStats) -> AnyView {
    let row = |total: &Total| {
        let name = shortened(&total.label.text, 60).into_owned();
        let link = total.place.as_ref().map(|place| evidence_link(place, &viewer.id(), Some(viewer), name));
        view! { <tr><th scope="row" class="number">{units::duration(total.dur as f64)}</th><td title=total.label.whole().to_owned()>{link}{(total.count > 1).then(|| format!(" × {}", total.count))}</td></tr> }
    };
    let backward = (stats.backward > 0)
        .then(|| format!(", and {} in its backward pass", units::duration(stats.backward as f64)));
    view! {
        <section>
            <h3>"GPU work that it launched"</h3>
            <p>{units::duration(stats.gpu as f64)}{backward}</p>
            <table class="facts">{stats.launched.iter().map(row).collect_view()}</table>
        </section>
    }
    .into_any()
}

pub fn sections(viewer: Viewer, event: &EventDetails) -> AnyView {
    let at = event.at.clone();
    let has_ended = event.span.as_ref().is_some_and(|span| !span.unended);
    viewer.query(move |_| SliceStatsRequest { slice: at.clone() }).show(move |stats| {
        let sections = stats.map(|stats| {
            let others = stats.peers.as_ref().filter(|peers| has_ended && peers.count > 1 && peers.max > 0);
            (
                others.map(|others| peers(viewer, others, stats.longer, stats.dur)),
                (!stats.launched.is_empty()).then(|| launched(viewer, &stats)),
            )
        });
        sections.into_any()
    })
}
