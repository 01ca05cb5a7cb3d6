//! The view, as the query string of a link holds it. Links are a promise: add keys, never change one.

use crate::arrangement::Arrangement;
use crate::event::EventRef;
use crate::insight::Scope;
use crate::report::{Evidence, LineRef};
use crate::time::{TimeRange, Timestamp};
use crate::timeline::Outline;

const VERSION: u32 = 2;

/// A vertical position: so many pixels below the top of a track or group.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ScrollAnchor {
    pub key: String,
    pub offset_px: u32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Panel {
    #[default]
    Overview,
    Verdict,
    Selection,
    CriticalPath,
    Operators,
    Ranks,
    Memory,
    Kernels,
    Draws,
    Frames,
    Idle,
    Ranges,
    Steps,
    Names,
    Flame,
    Charts,
    Log,
    Sql,
    Comments,
    Info,
}

impl Panel {
    pub const ALL: [Self; 20] = [
        Self::Overview,
        Self::Verdict,
        Self::Selection,
        Self::CriticalPath,
        Self::Operators,
        Self::Ranks,
        Self::Memory,
        Self::Kernels,
        Self::Draws,
        Self::Frames,
        Self::Idle,
        Self::Ranges,
        Self::Steps,
        Self::Names,
        Self::Flame,
        Self::Charts,
        Self::Log,
        Self::Sql,
        Self::Comments,
        Self::Info,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Overview => "overview",
            Self::Verdict => "verdict",
            Self::Selection => "selection",
            Self::CriticalPath => "path",
            Self::Operators => "operators",
            Self::Ranks => "ranks",
            Self::Memory => "memory",
            Self::Kernels => "kernels",
            Self::Draws => "draws",
            Self::Frames => "frames",
            Self::Idle => "idle",
            Self::Ranges => "ranges",
            Self::Steps => "steps",
            Self::Names => "names",
            Self::Flame => "flame",
            Self::Charts => "charts",
            Self::Log => "log",
            Self::Sql => "sql",
            Self::Comments => "comments",
            Self::Info => "info",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Overview => "Overview",
            Self::Verdict => "Verdict",
            Self::Selection => "Selection",
            Self::CriticalPath => "Critical path",
            Self::Operators => "Operators",
            Self::Ranks => "Ranks",
            Self::Memory => "Memory",
            Self::Kernels => "Kernels",
            Self::Draws => "Draws",
            Self::Frames => "Frames",
            Self::Idle => "GPU idle",
            Self::Ranges => "Ranges",
            Self::Steps => "Steps",
            Self::Names => "By name",
            Self::Flame => "Flame graph",
            Self::Charts => "Counters",
            Self::Log => "Log",
            Self::Sql => "SQL",
            Self::Comments => "Comments",
            Self::Info => "About",
        }
    }

    /// Whether the panel describes the area, where there is one.
    pub fn follows_area(self) -> bool {
        matches!(
            self,
            Self::Overview
                | Self::CriticalPath
                | Self::Operators
                | Self::Ranks
                | Self::Memory
                | Self::Frames
                | Self::Idle
                | Self::Ranges
                | Self::Names
                | Self::Flame
                | Self::Charts
        )
    }
}

/// The order that was chosen for a table.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sort {
    /// Has no dot.
    pub table: String,
    /// The column's title.
    pub column: String,
    pub descends: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ViewState {
    /// Absent for the whole capture.
    pub range: Option<TimeRange>,
    /// If absent, the highlighted track or the selection is brought into view.
    pub top: Option<ScrollAnchor>,
    pub highlighted_track: Option<String>,
    /// A span that is shaded, such as the samples that a rule checked.
    pub marked: Option<TimeRange>,
    pub marked_sample: Option<i64>,
    pub selection: Option<EventRef>,
    /// If absent, the log shows the selection's line.
    pub log_line: Option<LineRef>,
    pub log_filter: String,
    /// What the panels describe.
    pub area: Scope,
    pub tracks: Arrangement,
    pub search: String,
    /// Whether the critical path is lit on the timeline.
    pub shows_path: bool,
    /// A pack whose report is shown in place of the capture's own.
    pub pack: Option<String>,
    pub panel: Panel,
    /// The panel's share of the window's height, where it was dragged.
    pub panel_percent: Option<u8>,
    /// What is chosen within the panel: a kind of slice, or a path of ranges.
    pub panel_choice: String,
    pub sorts: Vec<Sort>,
    /// The key of the block that the flame graph is zoomed to.
    pub flame_zoom: String,
    pub chart_filter: String,
    pub chart_mode: String,
    /// The keys of the counters that are charted together.
    pub chosen_counters: Vec<String>,
    /// The last statement run in the console.
    pub sql: String,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum LinkError {
    #[error("This link was made by a newer tracedock (link version {0}), so the whole capture is shown.")]
    TooNew(u32),
    #[error("The “{0}” part of this link is damaged, and was left out. Copy the link again.")]
    Damaged(String),
}

impl ViewState {
    /// The view that shows a rule's evidence, with some room around it.
    pub fn from_evidence(evidence: &Evidence) -> Self {
        let span =
            evidence.ts.map(|ts| TimeRange::new(ts.0, ts.0.saturating_add(evidence.dur.unwrap_or(0).max(0))));
        let selection = (evidence.track_key.clone().zip(evidence.lane).zip(evidence.ts))
            .map(|((track, lane), ts)| EventRef { track, lane, ts });
        Self {
            range: span.map(surroundings),
            highlighted_track: evidence.track_key.clone(),
            marked: if selection.is_none() { span } else { None },
            marked_sample: evidence.sample,
            log_line: evidence.log,
            selection,
            ..Self::default()
        }
    }

    /// Brings a panel up, even if the panels were hidden.
    pub fn open(&mut self, panel: Panel) {
        if self.panel != panel {
            self.panel = panel;
            self.panel_choice.clear();
            self.flame_zoom.clear();
        }
        self.panel_percent.take_if(|percent| *percent == 0);
    }

    /// `tracks`, with the ranks and the repeated tracks opened that the view points into, unless they were closed.
    pub fn arrangement(&self, outline: &Outline) -> Arrangement {
        let mut arranged = self.tracks.clone();
        let single = [
            self.highlighted_track.as_ref(),
            self.selection.as_ref().map(|at| &at.track),
            self.top.as_ref().map(|top| &top.key),
        ];
        for key in single.into_iter().flatten().chain(&self.area.tracks) {
            if arranged.pinned.contains(key) {
                continue;
            }
            let repeat = outline.track(key).filter(|track| track.is_repeat);
            for row in outline.rank_of(key).map(|rank| &rank.summary).into_iter().chain(repeat) {
                let is_forced = Some(key) == self.highlighted_track.as_ref();
                if !arranged.opened.contains(&row.key) && (is_forced || !arranged.closed.contains(&row.key)) {
                    arranged.set_open(&row.key, true);
                }
            }
        }
        arranged
    }

    /// Sorts a table, in place of its earlier order.
    pub fn sort(&mut self, sort: Sort) {
        self.sorts.retain(|known| known.table != sort.table);
        self.sorts.push(sort);
    }

    /// The query string that shows a place beside a panel, or a line in its log. Empty if it names no place.
    pub fn link_to(evidence: &Evidence, panel: Panel) -> String {
        let panel = if evidence.log.is_some() { Panel::Log } else { panel };
        let view = Some(Self::from_evidence(evidence)).filter(|view| *view != Self::default());
        view.map_or(String::new(), |view| Self { panel, ..view }.to_query())
    }

    /// Empty for the default view.
    pub fn to_query(&self) -> String {
        if *self == Self::default() { String::new() } else { self.to_explicit_query() }
    }

    /// Never empty, so that a project's default layout does not take the place of this view.
    pub fn to_explicit_query(&self) -> String {
        let range_text = |range: TimeRange| format!("{}_{}", range.start.0, range.end.0);
        let unless_empty = |text: String| Some(text).filter(|text| !text.is_empty());
        let keys = |keys: &[String]| unless_empty(keys.join("."));
        let numbered = |pairs: &[(String, u32)]| {
            keys(&pairs.iter().map(|(key, number)| format!("{key}_{number}")).collect::<Vec<_>>())
        };
        let pairs = [
            ("v", Some(VERSION.to_string())),
            ("t", self.range.map(range_text)),
            ("top", self.top.as_ref().map(|top| format!("{}.{}", top.key, top.offset_px))),
            ("track", self.highlighted_track.clone()),
            ("mark", self.marked.map(range_text)),
            ("sample", self.marked_sample.map(|sample| sample.to_string())),
            ("sel", self.selection.as_ref().map(|at| format!("{}.{}.{}", at.track, at.lane, at.ts.0))),
            ("line", self.log_line.map(|at| format!("{}.{}", at.source_id, at.line))),
            ("grep", unless_empty(self.log_filter.clone())),
            ("area", self.area.range.map(range_text)),
            ("on", keys(&self.area.tracks)),
            ("open", keys(&self.tracks.opened)),
            ("shut", keys(&self.tracks.closed)),
            ("pin", keys(&self.tracks.pinned)),
            ("hide", keys(&self.tracks.hidden)),
            ("order", numbered(&self.tracks.places)),
            ("size", numbered(&self.tracks.heights)),
            ("filter", unless_empty(self.tracks.filter.clone())),
            ("find", unless_empty(self.search.clone())),
            ("path", if self.shows_path { Some("1".to_owned()) } else { None }),
            ("pack", self.pack.clone()),
            ("panel", (self.panel != Panel::default()).then(|| self.panel.as_str().to_owned())),
            ("height", self.panel_percent.map(|percent| percent.to_string())),
            ("show", unless_empty(self.panel_choice.clone())),
            ("zoom", unless_empty(self.flame_zoom.clone())),
            ("as", unless_empty(self.chart_mode.clone())),
            ("plot", keys(&self.chosen_counters)),
            ("charts", unless_empty(self.chart_filter.clone())),
            ("sql", unless_empty(self.sql.clone())),
        ];
        let present = pairs.into_iter().filter_map(|(key, value)| Some((key, value?)));
        let results = self.tracks.sql.iter().map(|sql| ("result", sql.clone()));
        let sorts = self.sorts.iter().map(|Sort { table, column, descends }| {
            ("sort", format!("{table}.{}.{column}", if *descends { "desc" } else { "asc" }))
        });
        form_urlencoded::Serializer::new(String::new())
            .extend_pairs(present.chain(results).chain(sorts))
            .finish()
    }

    /// A short link has only this, and the server knows the rest.
    pub fn short_id(query: &str) -> Option<String> {
        let mut pairs = form_urlencoded::parse(query.trim_start_matches('?').as_bytes());
        pairs.find(|(key, _)| key == "s").map(|(_, id)| id.into_owned())
    }

    pub fn from_query(query: &str) -> Result<Self, LinkError> {
        let (view, error) = Self::from_query_lossy(query);
        error.map_or(Ok(view), Err)
    }

    /// Returns the parts of the link that can be read, and the first error in the others. Unknown keys are ignored: chat programs append
    /// their own.
    pub fn from_query_lossy(query: &str) -> (Self, Option<LinkError>) {
        let pairs: Vec<_> = form_urlencoded::parse(query.trim_start_matches('?').as_bytes()).collect();
        let version = pairs.iter().find(|(key, _)| key == "v").and_then(|(_, version)| version.parse().ok());
        if let Some(version) = version
            && version > VERSION
        {
            return (Self::default(), Some(LinkError::TooNew(version)));
        }
        let mut view = Self::default();
        let mut error = None;
        for (key, value) in pairs {
            if view.set(&key, &value).is_none() {
                error.get_or_insert(LinkError::Damaged(key.into_owned()));
            }
        }
        (view, error)
    }

    fn set(&mut self, key: &str, value: &str) -> Option<()> {
        let parts = || value.split('.').filter(|part| !part.is_empty());
        let keys = || parts().map(str::to_owned).collect();
        let numbered = || {
            let pair = |part: &str| {
                part.split_once('_').and_then(|(key, n)| Some((key.to_owned(), n.parse().ok()?)))
            };
            parts().map(pair).collect::<Option<_>>()
        };
        match key {
            "t" => self.range = Some(parse_range(value).filter(|range| range.start < range.end)?),
            "top" => {
                let (key, offset) = value.split_once('.')?;
                self.top = Some(ScrollAnchor { key: key.to_owned(), offset_px: offset.parse().ok()? });
            }
            "track" => self.highlighted_track = Some(value.to_owned()),
            "mark" => self.marked = Some(parse_range(value)?),
            "sample" => self.marked_sample = Some(value.parse().ok()?),
            "sel" => {
                let (track, place) = value.split_once('.')?;
                let (lane, ts) = place.split_once('.')?;
                self.selection =
                    Some(EventRef { track: track.to_owned(), lane: lane.parse().ok()?, ts: parse_time(ts)? });
            }
            "line" => {
                let (source_id, line) = value.split_once('.')?;
                self.log_line =
                    Some(LineRef { source_id: source_id.parse().ok()?, line: line.parse().ok()? });
            }
            "grep" => self.log_filter = value.to_owned(),
            "area" => self.area.range = Some(parse_range(value).filter(|range| range.start < range.end)?),
            "on" => self.area.tracks = keys(),
            "open" => self.tracks.opened = keys(),
            "shut" => self.tracks.closed = keys(),
            "pin" => self.tracks.pinned = keys(),
            "hide" => self.tracks.hidden = keys(),
            "order" => self.tracks.places = numbered()?,
            "size" => self.tracks.heights = numbered()?,
            "filter" => self.tracks.filter = value.to_owned(),
            "result" => self.tracks.sql.push(value.to_owned()),
            "find" => self.search = value.to_owned(),
            "path" => self.shows_path = value.parse::<u8>().ok()? != 0,
            "show" => self.panel_choice = value.to_owned(),
            "zoom" => self.flame_zoom = value.to_owned(),
            "sort" => {
                let (table, rest) = value.split_once('.')?;
                let (direction @ ("asc" | "desc"), column) = rest.split_once('.')? else { return None };
                self.sort(Sort {
                    table: table.to_owned(),
                    column: column.to_owned(),
                    descends: direction == "desc",
                });
            }
            "as" => self.chart_mode = value.to_owned(),
            "plot" => self.chosen_counters = keys(),
            "pack" => self.pack = Some(value.to_owned()),
            "panel" => self.panel = Panel::ALL.into_iter().find(|panel| panel.as_str() == value)?,
            "height" => self.panel_percent = Some(value.parse().ok().filter(|percent| *percent <= 100)?),
            "charts" => self.chart_filter = value.to_owned(),
            "sql" => self.sql = value.to_owned(),
            _ => {}
        }
        Some(())
    }
}

/// A span with a margin on each side. An instant gets a millisecond.
pub fn surroundings(span: TimeRange) -> TimeRange {
    let margin = if span.duration_ns() == 0 { 500_000 } else { (span.duration_ns() / 4).max(10) };
    let clamped = |ns: i64| ns.clamp(1 - Timestamp::LIMIT, Timestamp::LIMIT - 1);
    TimeRange::new(clamped(span.start.0.saturating_sub(margin)), clamped(span.end.0.saturating_add(margin)))
}

fn parse_time(text: &str) -> Option<Timestamp> {
    text.parse().ok().map(Timestamp).filter(|ts| ts.is_storable())
}

fn parse_range(text: &str) -> Option<TimeRange> {
    let (start, end) = text.split_once('_')?;
    Some(TimeRange { start: parse_time(start)?, end: parse_time(end)? })
        .filter(|range| range.start <= range.end)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_link_of_release_0_1_0_keeps_its_place_and_its_panel() {
        let link = "v=2&t=-5_1773239776677148251&top=k3f9.12&track=a1&mark=7_9&sample=3&sel=a1.2.-4\
                    &open=g1.g2&shut=g3&pack=gpa&panel=charts&height=50&charts=%25+busy%26&sql=SELECT+1";

        let view = ViewState::from_query(link).unwrap();

        let expected = ViewState {
            range: Some(TimeRange::new(-5, 1_773_239_776_677_148_251)),
            top: Some(ScrollAnchor { key: "k3f9".into(), offset_px: 12 }),
            highlighted_track: Some("a1".into()),
            marked: Some(TimeRange::new(7, 9)),
            marked_sample: Some(3),
            selection: Some(EventRef { track: "a1".into(), lane: 2, ts: Timestamp(-4) }),
            tracks: Arrangement {
                opened: vec!["g1".into(), "g2".into()],
                closed: vec!["g3".into()],
                ..Arrangement::default()
            },
            pack: Some("gpa".into()),
            panel: Panel::Charts,
            panel_percent: Some(50),
            chart_filter: "% busy&".into(),
            sql: "SELECT 1".into(),
            ..ViewState::default()
        };
        assert_eq!(view, expected);
        assert_eq!(view.to_query(), link);
    }

    #[test]
    fn a_link_of_release_0_1_0_keeps_its_area_and_its_tracks() {
        let link = "v=2&line=1.40&grep=ERROR&area=1_5&on=a.b&open=g-&pin=b.a&hide=c&order=d_0&size=a_80&filter=gpu&find=%2Fx%2B%2F\
                    &panel=names&show=kernel&as=table&plot=e.f&result=SELECT+1&result=SELECT+2";

        let view = ViewState::from_query(link).unwrap();

        assert_eq!(
            view.area,
            Scope { range: Some(TimeRange::new(1, 5)), tracks: vec!["a".into(), "b".into()] }
        );
        assert_eq!((&*view.search, &*view.tracks.pinned[0], view.tracks.heights[0].1), ("/x+/", "b", 80));
        assert_eq!(view.tracks.sql, ["SELECT 1", "SELECT 2"]);
        assert_eq!(view.to_query(), link);
    }

    #[test]
    fn the_panels_of_release_0_1_0_keep_their_names() {
        let panels = [
            ("overview", Panel::Overview),
            ("verdict", Panel::Verdict),
            ("selection", Panel::Selection),
            ("idle", Panel::Idle),
            ("ranges", Panel::Ranges),
            ("steps", Panel::Steps),
            ("names", Panel::Names),
            ("flame", Panel::Flame),
            ("charts", Panel::Charts),
            ("log", Panel::Log),
            ("sql", Panel::Sql),
            ("comments", Panel::Comments),
            ("info", Panel::Info),
        ];
        for (name, panel) in panels {
            assert_eq!(ViewState::from_query(&format!("v=2&panel={name}")).unwrap().panel, panel);
        }
        assert_eq!(ViewState::from_query("v=2&t=1_2").unwrap().panel, Panel::Overview);
    }

    #[test]
    fn a_damaged_part_costs_only_itself() {
        let (view, error) = ViewState::from_query_lossy("v=2&sel=cut&t=1_2");
        assert_eq!((view.to_query(), error), ("v=2&t=1_2".into(), Some(LinkError::Damaged("sel".into()))));
    }

    #[test]
    fn newer_and_damaged_links_say_what_is_wrong() {
        assert_eq!(ViewState::from_query("v=3&t=1_2"), Err(LinkError::TooNew(3)));
        assert_eq!(ViewState::from_query("v=2&t=9_2"), Err(LinkError::Damaged("t".into())));
        assert_eq!(ViewState::from_query("?utm_source=chat"), Ok(ViewState::default()));
    }

    #[test]
    fn evidence_of_a_slice_selects_it_and_evidence_of_a_span_marks_it() {
        let span = Evidence {
            track_key: Some("k".into()),
            ts: Some(Timestamp(1000)),
            dur: Some(400),
            ..Evidence::default()
        };
        assert_eq!(
            ViewState::link_to(&span, Panel::Verdict),
            "v=2&t=900_1500&track=k&mark=1000_1400&panel=verdict"
        );
        let slice = Evidence { lane: Some(1), ..span };
        assert_eq!(
            ViewState::link_to(&slice, Panel::Verdict),
            "v=2&t=900_1500&track=k&sel=k.1.1000&panel=verdict"
        );
    }

    proptest! {
        #[test]
        fn whatever_is_accepted_round_trips(query in "((t|top|sel|mark|sample|panel|charts|area|pin|size|path)=[-_.0-9a]{0,12}&){0,3}") {
            if let Ok(view) = ViewState::from_query(&query) {
                prop_assert_eq!(ViewState::from_query(&view.to_query()), Ok(view));
            }
        }
    }
}
