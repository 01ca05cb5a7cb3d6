-- What the list shows of a capture, as JSON. It is written with `summary`, whose rows are too large to read for a list.
CREATE TABLE highlights (
    capture_id TEXT PRIMARY KEY REFERENCES capture (id) ON DELETE CASCADE,
    version TEXT NOT NULL,
    body TEXT NOT NULL
);

UPDATE summary SET version = '';

-- JSON: the result of the latest gate that had this capture as a candidate.
ALTER TABLE capture ADD COLUMN gate TEXT;
