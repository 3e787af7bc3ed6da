-- name: SaveWebhook :exec
INSERT INTO webhooks (name, host, events) VALUES ($1, $2, $3)
ON CONFLICT (name) DO UPDATE SET host = $2, events = $3, gone = false, retry_after = NULL;

-- name: Webhook :one
SELECT * FROM shown_webhooks WHERE name = $1;

-- name: Webhooks :many
SELECT * FROM shown_webhooks WHERE name > @after ORDER BY name LIMIT @size::int;

-- name: DeleteWebhook :one
DELETE FROM webhooks WHERE name = $1 RETURNING name;

-- name: CreateDeliveries :many
-- The lock keeps a webhook that is being deleted from failing the change that emits.
INSERT INTO webhook_deliveries (webhook, event, payload)
SELECT name, @event::text, @payload::json FROM webhooks
WHERE CASE @target::text WHEN '' THEN events = '{}' OR @event::text = ANY (events) ELSE name = @target::text END
FOR KEY SHARE
RETURNING id;

-- name: PendingDelivery :one
SELECT webhook, message_id, payload, gone, coalesce(extract(epoch FROM retry_after - now()), 0)::float8 AS pause_seconds
FROM webhook_deliveries JOIN webhooks ON name = webhook WHERE id = $1 AND state = 'pending';

-- name: MarkGone :execrows
UPDATE webhooks SET gone = true WHERE name = $1 AND NOT gone;

-- name: Pause :exec
UPDATE webhooks SET retry_after = greatest(retry_after, now() + make_interval(secs => @seconds::float8)) WHERE name = @name;

-- name: RecordAttempt :exec
-- It also prunes the log, which grows only while attempts are made.
WITH old AS (
    DELETE FROM webhook_deliveries WHERE id IN (
        SELECT d.id FROM webhook_deliveries d WHERE d.state <> 'pending' AND d.attempted_at < now() - interval '90 days' FOR UPDATE SKIP LOCKED))
UPDATE webhook_deliveries SET state = $2, outcome = $3, attempts = attempts + 1, attempted_at = now() WHERE webhook_deliveries.id = $1;

-- name: Reopen :many
UPDATE webhook_deliveries SET state = 'pending' WHERE webhook = $1 AND state <> 'delivered' AND attempts > 0 RETURNING id;

-- name: Deliveries :many
SELECT * FROM webhook_deliveries WHERE webhook = @webhook AND id < @before ORDER BY id DESC LIMIT @size::int;

-- name: MailIsOn :one
SELECT EXISTS (SELECT FROM mail_settings);
