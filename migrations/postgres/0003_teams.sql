-- Secrets are never stored: a `hash` is the SHA-256 of 256 random bits.

CREATE TABLE account (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    password_hash TEXT,
    -- The issuer and subject of an OpenID Connect identity.
    identity TEXT UNIQUE,
    is_admin BIGINT NOT NULL,
    is_disabled BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE member (
    project TEXT NOT NULL REFERENCES project (name) ON UPDATE CASCADE ON DELETE CASCADE,
    account_id TEXT NOT NULL REFERENCES account (id) ON DELETE CASCADE,
    role TEXT NOT NULL,
    PRIMARY KEY (account_id, project)
);

CREATE TABLE session (
    hash TEXT PRIMARY KEY,
    account_id TEXT NOT NULL REFERENCES account (id) ON DELETE CASCADE,
    expires_at BIGINT NOT NULL
);

CREATE TABLE token (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    account_id TEXT NOT NULL REFERENCES account (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    -- NULL for all of the account's projects.
    project TEXT REFERENCES project (name) ON UPDATE CASCADE ON DELETE CASCADE,
    scope TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    used_at BIGINT
);

CREATE TABLE share (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    capture_id TEXT NOT NULL REFERENCES capture (id) ON DELETE CASCADE,
    account_id TEXT REFERENCES account (id) ON DELETE CASCADE,
    allows_original BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE INDEX share_by_capture ON share (capture_id);

-- Good for one use: making the first admin, setting a password, or finishing a single sign-on.
CREATE TABLE ticket (
    hash TEXT PRIMARY KEY,
    purpose TEXT NOT NULL,
    subject TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE password_attempt (
    name TEXT NOT NULL,
    address TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE audit (
    id TEXT PRIMARY KEY,
    created_at BIGINT NOT NULL,
    actor TEXT NOT NULL,
    address TEXT NOT NULL,
    action TEXT NOT NULL,
    project TEXT,
    target TEXT
);

CREATE INDEX audit_by_age ON audit (created_at, id);

ALTER TABLE project ADD COLUMN retention_days BIGINT;

ALTER TABLE capture ADD COLUMN is_starred BIGINT NOT NULL DEFAULT 0;
ALTER TABLE capture ADD COLUMN is_baseline BIGINT NOT NULL DEFAULT 0;
-- A JSON object. The table `label` repeats it for filtering.
ALTER TABLE capture ADD COLUMN labels TEXT NOT NULL DEFAULT '{}';
-- The name and the labels, in lower case.
ALTER TABLE capture ADD COLUMN search_text TEXT NOT NULL DEFAULT '';
ALTER TABLE capture ADD COLUMN deleted_at BIGINT;
ALTER TABLE capture ADD COLUMN restored_at BIGINT;
-- The id of a token or an account.
ALTER TABLE capture ADD COLUMN uploader TEXT;
-- The same for each retry of one upload.
ALTER TABLE capture ADD COLUMN retry_key TEXT;
-- The build of the index that is in a shared store.
ALTER TABLE capture ADD COLUMN index_build TEXT;

UPDATE capture SET search_text = lower(name);

CREATE UNIQUE INDEX capture_by_retry_key ON capture (retry_key);
CREATE INDEX capture_deleted ON capture (deleted_at) WHERE deleted_at IS NOT NULL;

CREATE TABLE label (
    capture_id TEXT NOT NULL REFERENCES capture (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (capture_id, name)
);

CREATE INDEX label_by_value ON label (name, value, capture_id);

-- Each file in the store. An upload claims it before writing it, so that no server removes it meanwhile.
CREATE TABLE original (
    sha256 TEXT PRIMARY KEY,
    claims BIGINT NOT NULL,
    claimed_at BIGINT NOT NULL
);

INSERT INTO original (sha256, claims, claimed_at) SELECT DISTINCT sha256, 0, 0 FROM capture;

-- A resumable upload, and the parts of it that are in the store.
CREATE TABLE upload (
    id TEXT PRIMARY KEY,
    uploader TEXT NOT NULL,
    retry_key TEXT NOT NULL UNIQUE,
    -- JSON: the capture that it is to become.
    capture TEXT NOT NULL,
    size BIGINT NOT NULL,
    received BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE upload_part (
    upload_id TEXT NOT NULL REFERENCES upload (id) ON DELETE CASCADE,
    start BIGINT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (upload_id, start)
);

-- Lets any server index a pinned result that another one was asked for.
CREATE TABLE pinned_result (
    id TEXT PRIMARY KEY,
    capture_id TEXT NOT NULL REFERENCES capture (id) ON DELETE CASCADE,
    statement TEXT NOT NULL
);

CREATE INDEX pinned_result_by_capture ON pinned_result (capture_id);
