-- name: CreateMonitor :exec
INSERT INTO monitors (model, version, dataset, spec, reference, dated) VALUES ($1, $2, $3, $4, $5, $6);

-- name: Monitor :one
SELECT * FROM monitors WHERE model = $1 AND version = $2;

-- name: LockMonitor :one
SELECT checked, months FROM monitors WHERE model = $1 AND version = $2 FOR NO KEY UPDATE;

-- name: QueueDue :many
UPDATE monitors m SET queued = d.version FROM datasets d
WHERE d.name = m.dataset AND m.dated AND m.queued < d.version
  AND (m.model, m.version) IN (SELECT s.model, s.version FROM served_aliases s)
RETURNING m.model, m.version, m.queued AS dataset_version;

-- name: SaveCheck :exec
UPDATE monitors SET checked = $3, checked_at = now(), error = $4, months = $5 WHERE model = $1 AND version = $2;

-- name: AddCounts :exec
INSERT INTO live_counts (model, alias, day, version, counts) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (model, alias, day, version) DO UPDATE SET counts = ARRAY(
    SELECT live_counts.counts[i] + excluded.counts[i] FROM generate_subscripts(excluded.counts, 1) i ORDER BY i
);

-- name: LiveCounts :many
SELECT day, version, counts FROM live_counts
WHERE model = $1 AND alias = $2 AND day >= @since AND @version::integer IN (0, version) ORDER BY day, version;

-- name: AlertsOn :many
SELECT * FROM alerts WHERE model = $1 AND version = $2 AND alias = $3 ORDER BY id;

-- name: CreateAlert :one
INSERT INTO alerts (model, version, alias, kind, variable, level, since, until, message, ongoing)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) RETURNING *;

-- name: UpdateAlert :exec
UPDATE alerts SET until = $2, ongoing = $3, message = $4 WHERE id = $1;

-- name: Alert :one
SELECT * FROM shown_alerts WHERE id = $1;

-- name: Alerts :many
SELECT * FROM shown_alerts
WHERE id < @before AND @model::text IN ('', model) AND (ongoing OR NOT @ongoing::boolean)
  AND (acknowledged_at IS NULL OR NOT @unacknowledged::boolean)
ORDER BY id DESC LIMIT @size::integer;

-- name: Acknowledge :execrows
UPDATE alerts SET acknowledged_by = $2, acknowledged_at = now(), comment = $3 WHERE id = $1 AND acknowledged_at IS NULL;
