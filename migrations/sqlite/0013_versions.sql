-- Each counts its changes, so that a save can name the version that it was made from.
ALTER TABLE capture ADD COLUMN version BIGINT NOT NULL DEFAULT 1;
ALTER TABLE layout ADD COLUMN version BIGINT NOT NULL DEFAULT 1;
