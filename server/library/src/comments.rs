//! Remarks pinned to a time or an event.

use crate::clock::now_ms;
use crate::error::{Error, Result};
use crate::library::Library;
use crate::random::random_id;
use sqlx::Row;
use sqlx::any::AnyRow;
use tracedock_analysis::timeline::event_near;
use tracedock_shared::api::{Comment, NewComment};
use tracedock_shared::report::Evidence;
use tracedock_shared::text::{one_line, shortened};
use tracedock_shared::{EventRef, TimeRange, Timestamp};

const MAX_TEXT: usize = 10_000;
const MAX_AUTHOR: usize = 100;

fn comment_of(row: &AnyRow) -> Result<Comment> {
    let place = Evidence {
        ts: Some(Timestamp(row.try_get("ts")?)),
        dur: row.try_get("dur")?,
        track_key: row.try_get("track_key")?,
        lane: row.try_get::<Option<i64>, _>("lane")?.map(|lane| lane as u32),
        ..Evidence::default()
    };
    let id = row.try_get("id")?;
    let text = row.try_get("text")?;
    let author = row.try_get("author")?;
    Ok(Comment { id, text, author, created_at: row.try_get("created_at")?, place })
}

fn checked_text(text: &str) -> Result<String> {
    // PostgreSQL cannot store NUL.
    let text = text.trim().replace('\0', "\u{fffd}");
    if !(1..=MAX_TEXT).contains(&text.chars().count()) {
        return Err(Error::Invalid(format!("A comment has from 1 to {MAX_TEXT} characters.")));
    }
    Ok(text)
}

fn time_of(new: &NewComment, bounds: Option<TimeRange>) -> Result<i64, String> {
    let TimeRange { start, end } = bounds.ok_or("This capture has no times to pin a comment to.")?;
    let ts = match (new.ts, new.offset) {
        (Some(ts), None) => ts.0,
        (None, Some(offset)) => start.0.saturating_add(offset),
        _ => {
            return Err(
                "A comment needs either ts, on the capture's clock, or offset, from its start.".into()
            );
        }
    };
    match new.dur {
        Some(..0) => Err("A comment's dur cannot be negative.".into()),
        _ if (start.0..=end.0).contains(&ts) => Ok(ts),
        _ => Err(format!(
            "The time {ts} is outside the capture, which runs from {} to {} ns. To count from its start, use offset.",
            start.0, end.0
        )),
    }
}

fn no_such_comment() -> Error {
    Error::NotFound("There is no such comment. It may have been deleted.".to_owned())
}

impl Library {
    /// In the order of their times.
    pub async fn comments(&self, capture_id: &str) -> Result<Vec<Comment>> {
        let find = sqlx::query("SELECT * FROM comment WHERE capture_id = $1 ORDER BY ts, created_at");
        find.bind(self.capture(capture_id).await?.id)
            .fetch_all(&self.database)
            .await?
            .iter()
            .map(comment_of)
            .collect()
    }

    pub async fn add_comment(&self, capture_id: &str, new: NewComment) -> Result<Comment> {
        let text = checked_text(&new.text)?;
        let given = new.clone();
        let place = self.read_index(capture_id, move |index| {
            let ts = match time_of(&given, index.manifest().bounds) {
                Ok(ts) => ts,
                Err(message) => return Ok(Err(message)),
            };
            Ok(match (given.track_key.clone(), given.lane) {
                (None, None) => Ok((ts, given.dur)),
                (Some(track), None) if index.manifest().track_by_key(&track).is_some() => Ok((ts, given.dur)),
                (track, lane) => {
                    let at = track.zip(lane).map(|(track, lane)| EventRef { track, lane, ts: Timestamp(ts) });
                    let event = at.map_or(Ok(None), |at| event_near(index, &at, 0))?;
                    let place = event.map(|event| (event.at.ts.0, Some(event.range().duration_ns())));
                    place.ok_or_else(|| {
                        "The capture has no such track_key, or no event in that lane at that time.".to_owned()
                    })
                }
            })
        });
        let (ts, dur) = place.await?.map_err(Error::Invalid)?;
        let author = new.author.map(|name| shortened(one_line(&name).trim(), MAX_AUTHOR).into_owned());
        let insert = sqlx::query(
            "INSERT INTO comment (id, capture_id, text, author, ts, dur, track_key, lane, created_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING *",
        );
        let insert =
            insert.bind(random_id()).bind(capture_id).bind(text).bind(author.filter(|name| !name.is_empty()));
        let insert =
            insert.bind(ts).bind(dur).bind(new.track_key).bind(new.lane.map(i64::from)).bind(now_ms());
        comment_of(insert.fetch_all(&self.database).await?.first().ok_or_else(no_such_comment)?)
    }

    pub async fn change_comment(&self, capture_id: &str, id: &str, text: &str) -> Result<Comment> {
        let update =
            sqlx::query("UPDATE comment SET text = $1 WHERE capture_id = $2 AND id = $3 RETURNING *");
        let update =
            update.bind(checked_text(text)?).bind(self.capture(capture_id).await?.id).bind(&*one_line(id));
        comment_of(update.fetch_all(&self.database).await?.first().ok_or_else(no_such_comment)?)
    }

    pub async fn delete_comment(&self, capture_id: &str, id: &str) -> Result<()> {
        let delete = sqlx::query("DELETE FROM comment WHERE capture_id = $1 AND id = $2");
        let done = delete
            .bind(self.capture(capture_id).await?.id)
            .bind(&*one_line(id))
            .execute(&self.database)
            .await?;
        if done.rows_affected() == 0 {
            return Err(no_such_comment());
        }
        Ok(())
    }
}
