-- An account has one password link at most, so the log's latest invitation of that account names the link's maker.
UPDATE ticket SET maker_id = (
    SELECT actor_id FROM audit JOIN account ON lower(target) IN (account.name, account.name || ' as admin')
    WHERE account.id = ticket.subject AND action IN ('account.add', 'account.invite')
    ORDER BY audit.created_at DESC LIMIT 1
)
WHERE purpose = 'password' AND maker_id IS NULL;

DELETE FROM ticket
WHERE maker_id IS NOT NULL AND maker_id NOT IN (SELECT id FROM account WHERE is_admin = 1 AND is_disabled = 0);
