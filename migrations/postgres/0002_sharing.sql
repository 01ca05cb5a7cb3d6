CREATE TABLE comment (
    id TEXT PRIMARY KEY,
    capture_id TEXT NOT NULL REFERENCES capture (id) ON DELETE CASCADE,
    text TEXT NOT NULL,
    author TEXT,
    -- Nanoseconds on the capture's clock.
    ts BIGINT NOT NULL,
    dur BIGINT,
    track_key TEXT,
    lane BIGINT,
    created_at BIGINT NOT NULL
);

CREATE INDEX comment_by_time ON comment (capture_id, ts);

CREATE TABLE layout (
    project TEXT NOT NULL REFERENCES project (name) ON UPDATE CASCADE ON DELETE CASCADE,
    name TEXT NOT NULL,
    is_default BIGINT NOT NULL,
    -- JSON, as in the API.
    tracks TEXT NOT NULL,
    PRIMARY KEY (project, name)
);

-- Views whose query string is too long to send to someone.
CREATE TABLE short_link (
    capture_id TEXT NOT NULL REFERENCES capture (id) ON DELETE CASCADE,
    id TEXT NOT NULL,
    query TEXT NOT NULL,
    PRIMARY KEY (capture_id, id)
);
