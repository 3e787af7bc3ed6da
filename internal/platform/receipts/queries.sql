-- name: Claim :execrows
-- It also prunes the table, which grows only while forms are sent.
WITH old AS (
    DELETE FROM form_receipts WHERE id IN (
        SELECT r.id FROM form_receipts r WHERE r.created_at < now() - interval '1 day' FOR UPDATE SKIP LOCKED))
INSERT INTO form_receipts (id) VALUES ($1) ON CONFLICT DO NOTHING;

-- name: Receipt :one
SELECT reply, (created_at < now() - interval '2 minutes')::boolean AS overdue FROM form_receipts WHERE id = $1;

-- name: SaveReply :exec
UPDATE form_receipts SET reply = $2 WHERE id = $1;

-- name: Release :exec
DELETE FROM form_receipts WHERE id = $1;
