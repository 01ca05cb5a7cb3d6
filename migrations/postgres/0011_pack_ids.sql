-- 1 where a project's own pack was the installation's. The installation's routes still reach it, for those who may read it.
ALTER TABLE pack ADD COLUMN was_shared BIGINT NOT NULL DEFAULT 0;
UPDATE pack SET was_shared = 1 WHERE id = name AND project_id IS NOT NULL;

-- A pack from before projects could own one has its name as its id. If just one project ever used it, it becomes that
-- project's own. Without accounts there is nobody to hide it from.
WITH used AS (
    SELECT pack_id, project_id FROM project_pack
    UNION
    SELECT pack.id, capture.project_id FROM pack, capture
    WHERE builtin = 0 AND (
        strpos(rules, '"' || pack.name || '"') > 0
        OR EXISTS (SELECT 1 FROM report WHERE capture_id = capture.id AND strpos(body, '{"name":"' || pack.name || '","version":') > 0)
    )
), sole_user AS (
    SELECT pack_id, min(project_id) AS user_id FROM used GROUP BY pack_id HAVING count(*) = 1
)
UPDATE pack SET project_id = user_id, was_shared = 1 FROM sole_user
WHERE pack_id = id AND id = name AND builtin = 0 AND project_id IS NULL
    AND EXISTS (SELECT 1 FROM account)
    AND NOT EXISTS (SELECT 1 FROM pack AS own WHERE own.name = pack.name AND own.project_id = user_id);

-- A JSON list of the packs that the names in `rules`, and in the current report, stand for. An id outlives its pack.
ALTER TABLE capture ADD COLUMN pack_ids TEXT NOT NULL DEFAULT '[]';
-- So far a name stood for whichever pack the project had at the capture's latest check.
UPDATE capture SET pack_ids = (
    SELECT coalesce(json_agg(pack.id)::text, '[]') FROM pack
    WHERE coalesce(pack.project_id, capture.project_id) = capture.project_id AND (
        builtin = 1
        OR capture.status != 'ready'
        OR (SELECT min(created_at) FROM pack_version WHERE pack_id = pack.id)
            <= (SELECT max(created_at) FROM report WHERE capture_id = capture.id)
    )
);

-- A JSON list of names: the packs of a moved capture that do not run in its new project.
ALTER TABLE capture ADD COLUMN packs_left_behind TEXT NOT NULL DEFAULT '[]';
