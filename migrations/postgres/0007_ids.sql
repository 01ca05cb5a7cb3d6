-- Projects and packs get ids, so that a name can change or be used again. For those that exist, the id is the name that
-- they have now, which leaves every reference as it is.
ALTER TABLE project RENAME COLUMN name TO id;
ALTER TABLE project ADD COLUMN name TEXT NOT NULL DEFAULT '';
UPDATE project SET name = id;
CREATE UNIQUE INDEX project_by_name ON project (name);

ALTER TABLE capture RENAME COLUMN project TO project_id;
ALTER TABLE layout RENAME COLUMN project TO project_id;
ALTER TABLE member RENAME COLUMN project TO project_id;
ALTER TABLE project_pack RENAME COLUMN project TO project_id;
ALTER TABLE token RENAME COLUMN project TO project_id;
ALTER TABLE upload ADD COLUMN project_id TEXT REFERENCES project (id);

ALTER TABLE pack RENAME COLUMN name TO id;
ALTER TABLE pack_version RENAME COLUMN pack TO pack_id;
ALTER TABLE project_pack RENAME COLUMN pack TO pack_id;
ALTER TABLE pack ADD COLUMN name TEXT NOT NULL DEFAULT '';
-- NULL for a pack of the installation.
ALTER TABLE pack ADD COLUMN project_id TEXT REFERENCES project (id) ON DELETE CASCADE;
-- A deleted pack keeps its row, since reports name its versions.
ALTER TABLE pack ADD COLUMN is_deleted BIGINT NOT NULL DEFAULT 0;
INSERT INTO pack (id, builtin, version, is_deleted)
SELECT pack_id, 0, max(version), 1 FROM pack_version WHERE pack_id NOT IN (SELECT id FROM pack) GROUP BY pack_id;
UPDATE pack SET name = id;
CREATE UNIQUE INDEX pack_by_name ON pack (coalesce(project_id, ''), name) WHERE is_deleted = 0;

-- The id of an account, or of a project's token. `author` is shown once that is gone.
ALTER TABLE comment ADD COLUMN author_id TEXT;
UPDATE comment SET author_id = (SELECT id FROM account WHERE name = author);

UPDATE ticket SET subject = coalesce((SELECT id FROM account WHERE name = subject), '') WHERE purpose = 'password';

-- An entry outlives what it names, so it keeps the names beside the ids.
ALTER TABLE audit ADD COLUMN project_id TEXT;
ALTER TABLE audit ADD COLUMN actor_id TEXT;
ALTER TABLE audit ADD COLUMN capture_name TEXT;
UPDATE audit SET
    project_id = (SELECT id FROM project WHERE id = audit.project),
    actor_id = (SELECT id FROM account WHERE name || ' ' = substr(actor || ' ', 1, length(name) + 1)),
    capture_name = (SELECT name FROM capture WHERE capture.id = substr(target, 1, 24));
CREATE INDEX audit_by_project ON audit (project_id, created_at, id);

-- One row. A transaction that must not run beside others of its kind starts by writing it.
CREATE TABLE installation (
    -- Names a file that the store of this library holds.
    store_id TEXT
);
INSERT INTO installation (store_id) VALUES (NULL);
