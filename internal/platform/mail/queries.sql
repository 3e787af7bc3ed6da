-- name: SaveSettings :exec
INSERT INTO mail_settings (host, sender, site, copy_to) VALUES ($1, $2, $3, $4)
ON CONFLICT (one) DO UPDATE SET host = $1, sender = $2, site = $3, copy_to = $4;

-- name: Settings :one
SELECT host, sender, site, copy_to FROM mail_settings;

-- name: DeleteSettings :one
DELETE FROM mail_settings RETURNING host;

-- name: Readers :many
-- The staff who have an address. A person stays one through an outage of the provider, until it withdraws them.
SELECT name, roles, email, kind FROM accounts
WHERE email <> '' AND NOT disabled AND roles && @staff::text[] AND kind <> 'suspended' AND (kind <> 'person' OR confirmed_until IS NOT NULL)
ORDER BY name;

-- name: Contributors :one
SELECT contributors FROM model_versions WHERE model = $1 AND version = $2;

-- name: RunOwners :one
SELECT r.started_by, s.created_by FROM runs r JOIN spec_revisions s ON s.experiment = r.experiment AND s.revision = r.revision WHERE r.id = $1;

-- name: CreateMessages :many
INSERT INTO mail_messages (occasion, event, recipient, subject, body)
SELECT @occasion::text, @event::text, unnest(@recipients::text[]), @subject::text, @body::text
ON CONFLICT DO NOTHING RETURNING id;

-- name: LockPendingMessage :one
SELECT * FROM mail_messages WHERE id = $1 AND state = 'pending' FOR UPDATE;

-- name: RecordAttempt :exec
-- It also prunes the log, which grows only while attempts are made.
WITH old AS (
    DELETE FROM mail_messages WHERE id IN (
        SELECT m.id FROM mail_messages m WHERE m.state <> 'pending' AND m.attempted_at < now() - interval '90 days' FOR UPDATE SKIP LOCKED))
UPDATE mail_messages SET state = $2, outcome = $3, attempts = attempts + 1, attempted_at = now() WHERE mail_messages.id = $1;

-- name: Messages :many
SELECT * FROM mail_messages WHERE id < @before ORDER BY id DESC LIMIT @size::int;
