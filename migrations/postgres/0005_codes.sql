-- A failure that the program acts on has a code, and no stored sentence.
ALTER TABLE capture ADD COLUMN error_code TEXT;

UPDATE capture SET error_code = 'original_lost', error = NULL
WHERE error = 'The stored original is missing or damaged. Upload the same file again; `tracedock verify` finds any others.';

UPDATE ticket SET purpose = 'first_admin' WHERE purpose = 'first admin';
UPDATE ticket SET purpose = 'single_sign_on' WHERE purpose = 'single sign-on';

ALTER TABLE capture RENAME COLUMN retry_key TO idempotency_key;
ALTER TABLE upload RENAME COLUMN retry_key TO idempotency_key;
DROP INDEX capture_by_retry_key;
CREATE UNIQUE INDEX capture_by_idempotency_key ON capture (idempotency_key);

UPDATE upload SET capture = replace(replace(capture, ',"retry_key":', ',"idempotency_key":'), ',"reuses_twin":', ',"reuses_duplicate":');
