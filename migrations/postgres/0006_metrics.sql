-- `version` names the importer and the analysis that made a row. Rows from before this have none, and so are outdated.
ALTER TABLE summary RENAME COLUMN figures TO metrics;
ALTER TABLE summary ADD COLUMN version TEXT NOT NULL DEFAULT '';
ALTER TABLE summary ADD COLUMN fails_integrity BIGINT NOT NULL DEFAULT 0;

-- The same for the capture's current report.
ALTER TABLE capture ADD COLUMN report_version TEXT;

-- 1 where nobody waits for the job.
ALTER TABLE job ADD COLUMN is_background BIGINT NOT NULL DEFAULT 0;
