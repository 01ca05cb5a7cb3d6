-- NULL for no limit.
ALTER TABLE project ADD COLUMN quota_mb BIGINT;

-- How often a worker was killed from outside while the server lived.
ALTER TABLE job ADD COLUMN worker_kills BIGINT NOT NULL DEFAULT 0;

-- The header Upload-Metadata, which tus gives back.
ALTER TABLE upload ADD COLUMN metadata TEXT;
