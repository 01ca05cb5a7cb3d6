-- What trends show of a capture, as a JSON list. A capture without a row is measured when a trend first needs it.
CREATE TABLE summary (
    capture_id TEXT PRIMARY KEY REFERENCES capture (id) ON DELETE CASCADE,
    figures TEXT NOT NULL
);
