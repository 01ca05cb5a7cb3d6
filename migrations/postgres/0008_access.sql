-- A token without an account belongs to its project.
ALTER TABLE token ALTER COLUMN account_id DROP NOT NULL;
ALTER TABLE token ADD COLUMN maker_id TEXT REFERENCES account (id) ON DELETE SET NULL;
UPDATE token SET maker_id = account_id;

-- A share link that a project's token made ends with that token.
ALTER TABLE share ADD COLUMN token_id TEXT REFERENCES token (id) ON DELETE CASCADE;

-- A token for all of an account's projects stays out of one that the account has left, even if it comes back.
CREATE TABLE token_exclusion (
    token_id TEXT NOT NULL REFERENCES token (id) ON DELETE CASCADE,
    project_id TEXT NOT NULL REFERENCES project (id) ON DELETE CASCADE,
    PRIMARY KEY (token_id, project_id)
);

-- The groups that the identity provider named at an account's latest sign-in, and the roles that projects give them.
CREATE TABLE account_group (
    account_id TEXT NOT NULL REFERENCES account (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    PRIMARY KEY (account_id, name)
);

CREATE TABLE project_group (
    project_id TEXT NOT NULL REFERENCES project (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    PRIMARY KEY (project_id, name)
);

-- An account may have several roles in a project, of which the highest counts.
CREATE VIEW project_role AS
SELECT account_id, project_id, role FROM member
UNION ALL
SELECT account_id, project_id, role FROM account_group JOIN project_group USING (name);

-- Until now these only slept, and would have worked again once their account was enabled or got its role back.
DELETE FROM session WHERE account_id IN (SELECT id FROM account WHERE is_disabled = 1);
DELETE FROM ticket WHERE purpose = 'password' AND (
    subject IN (SELECT id FROM account WHERE is_disabled = 1)
    OR expires_at < (SELECT max(expires_at) FROM ticket AS other WHERE other.purpose = 'password' AND other.subject = ticket.subject)
);
DELETE FROM token WHERE account_id IN (SELECT id FROM account WHERE is_disabled = 1) OR (
    project_id IS NOT NULL
    AND account_id IN (SELECT id FROM account WHERE is_admin = 0)
    AND project_id NOT IN (SELECT project_id FROM member WHERE member.account_id = token.account_id)
);
DELETE FROM share WHERE account_id IN (SELECT id FROM account WHERE is_disabled = 1) OR (
    account_id IN (SELECT id FROM account WHERE is_admin = 0)
    AND NOT EXISTS (
        SELECT 1 FROM member JOIN capture USING (project_id)
        WHERE capture.id = share.capture_id AND member.account_id = share.account_id AND role != 'viewer'
    )
);
