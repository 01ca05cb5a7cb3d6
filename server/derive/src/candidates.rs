//! Finds what a program repeats: its training step, iteration or frame.

use crate::work::{Work, lanes_by_gpu};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use tracedock_capture::{ALL_TIME, Capture, Content, Lane, Owner, Result, Role, SliceKind, without_number};

const MIN_STEPS: i64 = 3;
/// What comes more often is a part of a step. The bound also keeps memory flat. Declared steps are exempt.
const MAX_STEPS: i64 = 250_000;
const MIN_SHARE_IN_ROUNDS: f64 = 0.25;
const MAX_CANDIDATES: usize = 50;
/// An app with several windows presents several times in each frame.
const PRESENTS_PER_FRAME: i64 = 3;

/// The name that all steps of one kind share: `ProfilerStep` for `ProfilerStep#12`. A number is dropped only where
/// it counts repeats, so `layer_1` and `layer_2` stay apart.
pub fn family(name: &str, role: Role) -> &str {
    match role {
        Role::Step | Role::Iteration | Role::Frame => without_number(name).unwrap_or(name),
        _ => name,
    }
}

#[derive(Debug, Clone, Copy, Default)]
struct Tally {
    count: i64,
    /// The count on the track that has most.
    most_on_a_track: i64,
    time: i64,
}

type Tallies<'a> = BTreeMap<&'a str, Tally>;

#[derive(Default)]
struct Names<'a> {
    declared: Tallies<'a>,
    frames: Tallies<'a>,
    presents: Tallies<'a>,
    markers: Tallies<'a>,
    /// Without collectives, whose time is mostly waiting and says nothing about the rounds.
    work: Tallies<'a>,
    /// The most that one optimizer ran on a track.
    optimizer_runs: i64,
    /// That optimizer's marker.
    optimizer: Option<&'a str>,
}

fn may_hold_steps(lane: &Lane) -> bool {
    lane.kinds.contains(SliceKind::Marker)
        || lane.kinds.has_gpu_work()
        || [Role::Step, Role::Frame, Role::Present].into_iter().any(|role| lane.roles.contains(role))
}

impl<'a> Names<'a> {
    fn of(capture: &'a Capture) -> Result<Self> {
        let manifest = capture.manifest();
        let mut names = Self::default();
        for id in manifest.track_ids() {
            let track = manifest.track(id);
            if !matches!(track.content, Content::Slices(_))
                || !manifest.lanes_of(id).iter().any(may_hold_steps)
            {
                continue;
            }
            let mut on_track = BTreeMap::<_, i64>::new();
            for summary in capture.name_summaries(id)? {
                let tallies = match summary.role {
                    Role::Collective => continue,
                    _ if summary.kind.is_gpu_work() => &mut names.work,
                    _ if matches!(track.owner, Owner::Gpu(_)) => continue,
                    Role::Step => &mut names.declared,
                    Role::Frame => &mut names.frames,
                    Role::Present => &mut names.presents,
                    Role::None | Role::Iteration | Role::Optimizer | Role::DataLoading
                        if summary.kind == SliceKind::Marker =>
                    {
                        &mut names.markers
                    }
                    _ => continue,
                };
                let name = family(capture.name(summary.name)?, summary.role);
                if summary.role == Role::Optimizer && summary.count > names.optimizer_runs {
                    names.optimizer_runs = summary.count;
                    names.optimizer = Some(name);
                }
                let count_on_track = on_track.entry((name, summary.kind)).or_default();
                *count_on_track += summary.count;
                let tally = tallies.entry(name).or_default();
                tally.count += summary.count;
                tally.most_on_a_track = tally.most_on_a_track.max(*count_on_track);
                tally.time = tally.time.saturating_add(summary.total_dur);
            }
        }
        Ok(names)
    }

    fn frame(&self) -> Option<&'a str> {
        let frames =
            repeated(&self.frames).map(|(name, tally)| (PRESENTS_PER_FRAME * tally.most_on_a_track, name));
        let presents = repeated(&self.presents).map(|(name, tally)| (tally.most_on_a_track - 1, name));
        frames.chain(presents).min_by_key(|(count, _)| Reverse(*count)).map(|(_, name)| name)
    }

    /// What comes more often than the optimizer, as a micro-batch does, is only a part of a step.
    fn could_be_a_whole_step(&self, tally: &Tally) -> bool {
        self.optimizer_runs < MIN_STEPS || tally.most_on_a_track <= self.optimizer_runs + 1
    }

    /// The marker that covers the most time, and then the optimizer's, which two versions of a program share.
    fn markers(&self) -> impl Iterator<Item = &'a str> {
        let fitting =
            repeated(&self.markers).filter(|(_, tally)| tally.time > 0 && self.could_be_a_whole_step(tally));
        let longest = fitting.max_by_key(|(_, tally)| tally.time).map(|(name, _)| name);
        longest.into_iter().chain(self.optimizer.filter(|_| self.optimizer_runs >= MIN_STEPS))
    }

    /// Whether markers such as `layer_0` to `layer_11` explain why kernels come this many times.
    fn are_layers(&self, rounds: i64) -> bool {
        let mut layers = BTreeMap::<_, i64>::new();
        for stem in self.markers.keys().filter_map(|name| without_number(name)) {
            *layers.entry(stem).or_default() += 1;
        }
        layers.into_values().any(|count| count >= MIN_STEPS && rounds % count == 0)
    }

    /// The kernels that run once in each round, for the highest number of rounds into which nearly all GPU time divides.
    fn kernels_once_a_round(&self) -> Vec<&'a str> {
        let mut time_by_count = BTreeMap::<i64, f64>::new();
        for tally in self.work.values() {
            *time_by_count.entry(tally.count).or_default() += tally.time as f64;
        }
        let all_time: f64 = time_by_count.values().sum();
        let divides = |rounds: i64| {
            let fits = |count: i64| {
                let each = count as f64 / rounds as f64;
                each >= 5.0 || (each >= 0.9 && (each - each.round()).abs() <= 0.1)
            };
            let fitting: f64 =
                time_by_count.iter().filter(|(count, _)| fits(**count)).map(|(_, time)| time).sum();
            fitting >= 0.95 * all_time
        };
        let rounds = time_by_count
            .keys()
            .rfind(|rounds| (MIN_STEPS..=MAX_STEPS).contains(rounds) && divides(**rounds));
        let Some(&rounds) = rounds.filter(|rounds| !self.are_layers(**rounds)) else { return Vec::new() };
        let mut once: Vec<_> = repeated(&self.work)
            .filter(|(_, tally)| tally.count == rounds && self.could_be_a_whole_step(tally))
            .collect();
        once.sort_by_key(|(_, tally)| Reverse(tally.time));
        once.into_iter().map(|(name, _)| name).collect()
    }
}

/// Each of eight ranks doing something once is no repeat.
fn repeated<'a>(tallies: &Tallies<'a>) -> impl Iterator<Item = (&'a str, Tally)> {
    let all = tallies.iter().map(|(name, tally)| (*name, *tally));
    all.filter(|(_, tally)| tally.most_on_a_track >= MIN_STEPS && tally.count <= MAX_STEPS)
}

/// Counts may divide into rounds by chance, while the kernel comes only in one short stretch of the run.
fn spans_the_work(capture: &Capture, kernel: &str) -> Result<bool> {
    let mut all = 0.0;
    let mut within = 0.0;
    for lanes in lanes_by_gpu(capture) {
        let mut work = Work::new(capture, &lanes, ALL_TIME)?;
        let mut at_last_round = None;
        while let Some(slice) = work.next_slice()? {
            if slice.kind != SliceKind::Copy {
                all += slice.dur as f64;
            }
            if capture.name(slice.name)? == kernel {
                within += at_last_round.replace(all).map_or(0.0, |earlier| all - earlier);
            }
        }
    }
    Ok(within >= MIN_SHARE_IN_ROUNDS * all)
}

/// What could be the step, the likeliest first: the framework's own step, a frame, the repeated marker that covers the
/// most time, the optimizer, and kernels that run once a round.
pub fn candidates(capture: &Capture) -> Result<Vec<String>> {
    let names = Names::of(capture)?;
    let declared = names.declared.iter().max_by_key(|(_, tally)| tally.time).map(|(name, _)| *name);
    let stated: Vec<_> = declared.into_iter().chain(names.frame()).chain(names.markers()).collect();
    let mut kernels = names.kernels_once_a_round();
    if let ([], [first, ..]) = (&stated[..], &kernels[..])
        && !spans_the_work(capture, first)?
    {
        kernels.clear();
    }
    let all = stated.into_iter().chain(kernels);
    let mut seen = BTreeSet::new();
    Ok(all.filter(|name| seen.insert(*name)).take(MAX_CANDIDATES).map(str::to_owned).collect())
}
