//! The costliest draws of a frame, and the frame's time by the stage that limits them.

use super::scoped::{keep_first, place_of_sample};
use crate::reasons::{draw_reason, stage_remedy, stage_title};
use crate::timeline::Labels;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use tracedock_capture::{Capture, Result, SliceKind};
use tracedock_derive::{Derived, Draw, Measurements, Stage};
use tracedock_shared::bottlenecks::{DrawCosts, DrawRow, StageTotal};
use tracedock_shared::insight::{Label, Named};

const MAX_ROWS: usize = 5000;

/// For each stage that limits one draw in some frame: its time in those frames, and its longest instance there.
type ByStage = BTreeMap<Option<Stage>, (i64, Draw)>;

fn total(draw: &ByStage) -> i64 {
    draw.values().fold(0, |sum, (dur, _)| sum.saturating_add(*dur))
}

pub fn draw_costs(capture: &Capture, limit: usize) -> Result<DrawCosts> {
    let mut by_position = BTreeMap::<i64, ByStage>::new();
    let mut by_stage = BTreeMap::<_, i64>::new();
    let mut frame_count = 0;
    let mut table = Derived::of(capture)?.draws(capture);
    for draw in table.iter() {
        let draw = draw?;
        frame_count = frame_count.max(draw.frame + 1);
        let Some(dur) = draw.dur else { continue };
        let (sum, longest) =
            by_position.entry(draw.position).or_default().entry(draw.limit).or_insert((0, draw));
        *sum = sum.saturating_add(dur);
        if draw.dur > longest.dur {
            *longest = draw;
        }
        let of_stage = by_stage.entry(draw.limit).or_default();
        *of_stage = of_stage.saturating_add(dur);
    }
    let per_frame = |dur: i64| dur / frame_count.max(1);
    let mut stages: Vec<_> = by_stage.into_iter().collect();
    stages.sort_by_key(|(_, dur)| Reverse(*dur));
    let mut costliest: Vec<_> = by_position.into_values().collect();
    costliest.sort_by_key(|draw| Reverse(total(draw)));
    let omitted = keep_first(&mut costliest, limit.min(MAX_ROWS));

    let measurements = Measurements::new(capture)?;
    let mut rows = Vec::new();
    for own in &costliest {
        let Some((_, draw)) = own.values().max_by_key(|(dur, _)| *dur) else { continue };
        let mut label = capture.label(draw.name, SliceKind::Other)?;
        if label.text.is_empty() {
            let text = if capture.sample(draw.sample)?.frame.is_some() {
                "The whole frame".to_owned()
            } else {
                format!("Sample {}", draw.sample)
            };
            label = Label { text, ..label };
        }
        rows.push(DrawRow {
            draw: Named { label, place: place_of_sample(capture, draw.sample, None)? },
            dur: per_frame(total(own)),
            stage: stages.iter().position(|(stage, _)| *stage == draw.limit).unwrap_or(0),
            reason: draw_reason(capture, &measurements, draw)?,
            vertices: draw.vertices,
            pixels: draw.pixels,
            threads: draw.threads,
        });
    }
    let stage_total = |(stage, dur): &(Option<Stage>, i64)| StageTotal {
        title: stage_title(*stage).to_owned(),
        number: stage.map(|stage| stage as usize),
        remedy: stage.map(|stage| stage_remedy(stage).to_owned()),
        dur: per_frame(*dur),
    };
    Ok(DrawCosts {
        frame_count: frame_count as u64,
        dur: per_frame(stages.iter().fold(0, |sum, (_, dur)| dur.saturating_add(sum))),
        draw_count: table.count().div_ceil(frame_count.max(1) as u64),
        rows,
        omitted,
        stages: stages.iter().map(stage_total).collect(),
    })
}
