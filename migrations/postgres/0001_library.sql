-- Times are milliseconds since 1970. Ids are made by the program.

CREATE TABLE project (
    name TEXT PRIMARY KEY,
    created_at BIGINT NOT NULL
);

INSERT INTO project (name, created_at) VALUES ('default', 0);

CREATE TABLE capture (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL REFERENCES project (name) ON UPDATE CASCADE,
    name TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    size BIGINT NOT NULL,
    status TEXT NOT NULL,
    progress BIGINT,
    format TEXT,
    verdict TEXT,
    error TEXT,
    -- A JSON list of the packs asked for by name.
    rules TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE INDEX capture_by_age ON capture (created_at, id);
CREATE INDEX capture_by_project ON capture (project, created_at, id);
CREATE INDEX capture_by_content ON capture (sha256);

-- At most one for each capture. A new `token` tells whoever works on the old one to stop.
CREATE TABLE job (
    capture_id TEXT PRIMARY KEY REFERENCES capture (id) ON DELETE CASCADE,
    token TEXT NOT NULL,
    -- 0 where only the index is rebuilt.
    runs_rules BIGINT NOT NULL,
    server TEXT,
    leased_until BIGINT NOT NULL,
    attempts BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE report (
    capture_id TEXT NOT NULL REFERENCES capture (id) ON DELETE CASCADE,
    number BIGINT NOT NULL,
    body TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (capture_id, number)
);

CREATE TABLE pack (
    name TEXT PRIMARY KEY,
    builtin BIGINT NOT NULL,
    version BIGINT NOT NULL
);

-- These outlive their pack, since reports name them.
CREATE TABLE pack_version (
    pack TEXT NOT NULL,
    version BIGINT NOT NULL,
    description TEXT NOT NULL,
    text TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (pack, version)
);

-- Without a row here, a built-in pack is enabled and any other is not.
CREATE TABLE project_pack (
    project TEXT NOT NULL REFERENCES project (name) ON UPDATE CASCADE ON DELETE CASCADE,
    pack TEXT NOT NULL REFERENCES pack (name) ON DELETE CASCADE,
    enabled BIGINT NOT NULL,
    PRIMARY KEY (project, pack)
);
