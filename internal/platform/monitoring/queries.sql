-- name: CreateMonitor :exec
INSERT INTO monitors (model, version, dataset, spec, reference, dated) VALUES ($1, $2, $3, $4, $5, $6);

-- name: Monitor :one
SELECT * FROM monitors WHERE model = $1 AND version = $2;

-- name: ServedMonitors :many
-- The dated versions that have ever been behind an alias, each with its dataset's latest version.
SELECT m.version, m.dataset, m.checked, m.error, m.months, d.version AS latest, v.created_at AS uploaded_at
FROM monitors m
JOIN datasets d ON d.name = m.dataset
JOIN dataset_versions v ON v.dataset = d.name AND v.version = d.version
WHERE m.model = $1 AND m.dated AND m.version IN (SELECT a.version FROM alias_moves a WHERE a.model = $1)
ORDER BY m.version;

-- name: Spells :many
-- The times in which each alias served each version, up to now.
SELECT s.alias, s.version, s.moved_at AS began, least(s.ended, statement_timestamp())::timestamptz AS ended,
    coalesce(s.ended > statement_timestamp(), true)::boolean AS in_use
FROM (
    SELECT m.id, m.alias, m.version, m.moved_at, m.removed,
        least(lead(m.moved_at) OVER (PARTITION BY m.alias ORDER BY m.id), v.revoked_at, v.expires_at) AS ended
    FROM alias_moves m JOIN model_versions v ON v.model = m.model AND v.version = m.version
    WHERE m.model = $1
) s WHERE NOT s.removed ORDER BY s.id;

-- name: Arrivals :many
SELECT month, arrived_at FROM month_arrivals WHERE model = $1;

-- name: UploadsBetween :many
-- Those from before the model was first served are left out, but for the last.
SELECT v.version, v.created_at FROM dataset_versions v
WHERE v.dataset = @dataset AND v.version > @after AND v.version < @before AND v.version >= (
    SELECT coalesce(max(e.version), 0) FROM dataset_versions e
    WHERE e.dataset = @dataset AND e.created_at < (SELECT min(a.moved_at) FROM alias_moves a WHERE a.model = @model)
) ORDER BY v.version;

-- name: AddArrivals :exec
INSERT INTO month_arrivals (model, month, arrived_at)
SELECT @model, unnest(@months::text[]), unnest(@times::timestamptz[]) ON CONFLICT DO NOTHING;

-- name: QueueDue :many
INSERT INTO model_checks (model, queued)
SELECT s.model, s.stamp FROM check_stamps s LEFT JOIN model_checks c ON c.model = s.model
WHERE s.stamp > coalesce(c.queued, 0) ORDER BY s.model
ON CONFLICT (model) DO UPDATE SET queued = excluded.queued WHERE model_checks.queued < excluded.queued
RETURNING model;

-- name: DueStamp :one
-- 0 unless something has changed since the model's last check.
SELECT coalesce(max(s.stamp), 0)::bigint FROM check_stamps s LEFT JOIN model_checks c ON c.model = s.model
WHERE s.model = $1 AND s.stamp > coalesce(c.checked, 0);

-- name: LockModel :one
INSERT INTO model_checks (model) VALUES ($1) ON CONFLICT (model) DO UPDATE SET model = excluded.model RETURNING checked;

-- name: EndCheck :exec
UPDATE model_checks SET checked = $2 WHERE model = $1;

-- name: SaveCheck :exec
UPDATE monitors SET checked = $3, checked_at = now(), error = $4, months = $5 WHERE model = $1 AND version = $2;

-- name: AddCounts :exec
INSERT INTO live_counts (model, alias, day, version, counts) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (model, alias, day, version) DO UPDATE SET counts = ARRAY(
    SELECT live_counts.counts[i] + excluded.counts[i] FROM generate_subscripts(excluded.counts, 1) i ORDER BY i
);

-- name: LiveCounts :many
SELECT day, version, counts FROM live_counts
WHERE model = $1 AND alias = $2 AND day >= @since ORDER BY day, version;

-- name: LiveVersions :many
SELECT DISTINCT version FROM live_counts WHERE model = $1 AND alias = $2 AND day >= @since;

-- name: LatestAlerts :many
-- The ongoing alerts of some kinds, and the one that reaches furthest whether it has ended or not.
SELECT s.* FROM shown_alerts s
WHERE s.model = @model AND s.alias = @alias AND s.kind = ANY(@kinds::text[]) AND (s.ongoing OR s.id = (
    SELECT a.id FROM alerts a WHERE a.model = @model AND a.alias = @alias AND a.kind = ANY(@kinds::text[])
    ORDER BY a.until DESC, a.id DESC LIMIT 1
))
ORDER BY s.ongoing DESC, s.level = 'red' DESC, array_position(@kinds::text[], s.kind), s.id DESC;

-- name: CreateAlert :one
INSERT INTO alerts (model, version, versions, alias, kind, variable, measures, level, since, until, message, ongoing, outlasts)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13) RETURNING id;

-- name: UpdateAlert :exec
UPDATE alerts SET version = $2, versions = $3, kind = $4, variable = $5, measures = $6, until = $7, message = $8, ongoing = $9, outlasts = $10,
    since = $11
WHERE id = $1;

-- name: Alert :one
SELECT * FROM shown_alerts WHERE id = $1;

-- name: Alerts :many
-- The order is that of the key, whose high bits hold the harm of an alert that is ongoing or waiting.
SELECT sqlc.embed(s), k.key::bigint AS key FROM shown_alerts s, LATERAL (
    SELECT s.id + CASE WHEN @by_harm::boolean AND (s.ongoing OR s.waiting) THEN (
        200 * (s.level = 'red')::int + 100 * s.ongoing::int + 50 - 2 * array_position(@kinds::text[], s.kind) + (s.alias <> '')::int
    )::bigint << 40 ELSE 0 END AS key
) k
WHERE k.key < @before::bigint AND @model::text IN ('', s.model) AND (s.ongoing OR NOT @ongoing::boolean)
  AND (s.acknowledged_at IS NULL OR NOT @unacknowledged::boolean) AND (s.waiting OR NOT @waiting::boolean)
ORDER BY k.key DESC LIMIT @size::integer;

-- name: AddComment :execrows
-- A request that is sent twice is one comment.
INSERT INTO alert_comments (alert, author, comment)
SELECT @alert, @author, @comment WHERE NOT EXISTS (
    SELECT FROM alert_comments c WHERE c.author = @author AND c.comment = @comment
        AND c.id = (SELECT max(l.id) FROM alert_comments l WHERE l.alert = @alert)
);

-- name: Acknowledge :execrows
UPDATE alerts SET acknowledged_by = $2, acknowledged_at = now(), comment = $3 WHERE id = $1 AND acknowledged_at IS NULL;

-- name: Stopped :many
SELECT a.model, a.alias, a.version, s.state, least(s.revoked_at, s.expires_at)::timestamptz AS since
FROM aliases a JOIN standings s ON s.model = a.model AND s.version = a.version
WHERE s.state IN ('revoked', 'expired') ORDER BY a.alias = 'champion' DESC, a.model, a.alias;
