//! Remarks pinned to a time or an event.

use crate::accounts::Caller;
use crate::clock::now_ms;
use crate::error::{Error, Result};
use crate::library::Library;
use crate::random::random_id;
use sqlx::Row;
use sqlx::any::AnyRow;
use tracedock_analysis::timeline::event_near;
use tracedock_shared::api::{Comment, CommentChange, NewComment};
use tracedock_shared::report::Evidence;
use tracedock_shared::text::{one_line, shortened};
use tracedock_shared::{EventRef, TimeRange, Timestamp};

const MAX_TEXT: usize = 10_000;
const MAX_AUTHOR: usize = 100;

fn comment_of(row: &AnyRow, reader: &Caller) -> Result<Comment> {
    let place = Evidence {
        ts: Some(Timestamp(row.try_get("ts")?)),
        dur: row.try_get("dur")?,
        track_key: row.try_get("track_key")?,
        lane: row.try_get::<Option<i64>, _>("lane")?.map(|lane| lane as u32),
        ..Evidence::default()
    };
    let author_id: Option<String> = row.try_get("author_id")?;
    Ok(Comment {
        id: row.try_get("id")?,
        text: row.try_get("text")?,
        author: row.try_get("author_name")?,
        is_own: matches!(reader, Caller::Local)
            || (author_id.is_some() && author_id.as_deref() == reader.owner_id()),
        created_at: row.try_get("created_at")?,
        place,
    })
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
    pub async fn comments(&self, capture_id: &str, reader: &Caller) -> Result<Vec<Comment>> {
        let find = sqlx::query(
            "SELECT comment.*, coalesce(account.name, author) AS author_name FROM comment LEFT JOIN account ON account.id = author_id
             WHERE capture_id = $1 ORDER BY ts, comment.created_at",
        );
        let rows = find.bind(self.capture(capture_id).await?.id).fetch_all(&self.database).await?;
        rows.iter().map(|row| comment_of(row, reader)).collect()
    }

    pub async fn comment(&self, capture_id: &str, id: &str, reader: &Caller) -> Result<Comment> {
        self.comments(capture_id, reader)
            .await?
            .into_iter()
            .find(|comment| comment.id == id)
            .ok_or_else(no_such_comment)
    }

    pub async fn add_comment(&self, capture_id: &str, new: NewComment, writer: &Caller) -> Result<Comment> {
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
        let author = match writer {
            Caller::Person(person) => Some(person.account.name.clone()),
            Caller::Pipeline(_) => Some(writer.title()),
            _ => new.author.map(|name| shortened(one_line(&name).trim(), MAX_AUTHOR).into_owned()),
        };
        let id = random_id();
        sqlx::query(
            "INSERT INTO comment (id, capture_id, text, author, author_id, ts, dur, track_key, lane, created_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
        )
        .bind(&id).bind(capture_id).bind(text).bind(author.filter(|name| !name.is_empty())).bind(writer.owner_id())
        .bind(ts).bind(dur).bind(new.track_key).bind(new.lane.map(i64::from)).bind(now_ms())
        .execute(&self.database).await?;
        self.comment(capture_id, &id, writer).await
    }

    pub async fn change_comment(&self, comment: Comment, change: &CommentChange) -> Result<Comment> {
        let text = checked_text(&change.text)?;
        let update = sqlx::query("UPDATE comment SET text = $1 WHERE id = $2 AND text = coalesce($3, text)");
        let done = update
            .bind(&text)
            .bind(&comment.id)
            .bind(change.base_text.clone())
            .execute(&self.database)
            .await?;
        if done.rows_affected() == 0 {
            return Err(Error::Stale(
                "The comment was changed meanwhile, so your text is not saved yet.".to_owned(),
            ));
        }
        Ok(Comment { text, ..comment })
    }

    pub async fn delete_comment(&self, comment: Comment) -> Result<()> {
        sqlx::query("DELETE FROM comment WHERE id = $1").bind(comment.id).execute(&self.database).await?;
        Ok(())
    }
}
