-- Whoever made a password link may still have it, so it ends when they stop being an admin.
ALTER TABLE ticket ADD COLUMN maker_id TEXT;

-- A token for all of an account's projects stays out of those that the account was removed from before now.
INSERT INTO token_exclusion (token_id, project_id)
SELECT DISTINCT token.id, project.id
FROM token
JOIN account ON account.id = token.account_id
JOIN audit ON audit.action = 'member.remove' AND lower(audit.target) = account.name AND audit.created_at >= token.created_at
JOIN project ON project.id = audit.project_id
WHERE token.project_id IS NULL AND account.is_admin = 0
    AND project.id NOT IN (SELECT project_id FROM project_role WHERE account_id = account.id)
ON CONFLICT DO NOTHING;
