-- name: Settings :one
SELECT log, shadow, keep_days FROM log_settings WHERE model = $1 AND alias = $2;

-- name: SaveSettings :one
-- Without keep_days, the period stays as it is.
INSERT INTO alias_settings AS s (model, alias, log, shadow, keep_days)
VALUES (@model, @alias, @log, @shadow, coalesce(sqlc.narg(keep_days)::int, @default_days::int))
ON CONFLICT (model, alias) DO UPDATE SET log = @log, shadow = @shadow, keep_days = coalesce(sqlc.narg(keep_days)::int, s.keep_days)
RETURNING log, shadow, keep_days;

-- name: RetentionPeriods :many
SELECT model, alias, keep_days FROM log_settings;

-- name: OpenMonth :exec
SELECT open_log_month(@moment::timestamptz);

-- name: DropEmptyMonths :exec
SELECT drop_empty_log_months(@moment::timestamptz);

-- name: CreateDecisions :copyfrom
INSERT INTO decisions (at, number, prediction, score, version, model, alias, asked_by, id, grade, reasons, inputs)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12);

-- name: CreateShadowScores :copyfrom
INSERT INTO shadow_scores (at, number, prediction, score, version, model, alias, grade, reasons, error)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10);

-- name: DecisionsOfID :many
SELECT * FROM shown_decisions
WHERE id = @id::text AND model = @model AND (at, number) < (@at::timestamptz, @number::bigint)
ORDER BY at DESC, number DESC LIMIT @size::int;

-- name: DecisionsOfAlias :many
SELECT * FROM shown_decisions
WHERE model = @model AND alias = @alias AND (at, number) < (@at::timestamptz, @number::bigint)
ORDER BY at DESC, number DESC LIMIT @size::int;

-- name: LoggedAliases :many
SELECT alias FROM log_settings WHERE model = $1;

-- name: AnyDecision :one
SELECT EXISTS (SELECT FROM decisions WHERE model = $1 AND alias = $2);

-- name: TurnOffJIT :exec
SET LOCAL jit = off;

-- name: PredictionsOfIDs :many
-- The ids lead, so that a large log is read through its index of them. The LIMIT makes Postgres look each shadow
-- up by its whole key: with no statistics on a new shadow, it may otherwise read all its scores for each decision.
WITH found AS MATERIALIZED (
    SELECT id, model, alias, at, number, version, prediction FROM decisions WHERE id = ANY(@ids::text[])
)
SELECT d.id::text AS id, d.at, d.version, d.prediction, coalesce(s.version, 0)::int AS shadow, s.prediction AS shadow_prediction
FROM found d LEFT JOIN LATERAL (
    SELECT o.version, o.prediction FROM shadow_scores o
    WHERE o.model = d.model AND o.alias = d.alias AND o.at = d.at AND o.number = d.number LIMIT 1
) s ON true
WHERE d.model = @model::text AND d.alias = @alias::text ORDER BY d.at, d.number;

-- name: Agreement :many
-- The LIMIT makes Postgres look each decision up, where it would otherwise read whole months.
WITH latest AS MATERIALIZED (
    SELECT * FROM shadow_scores l WHERE l.model = @model AND l.alias = @alias ORDER BY l.at DESC, l.number DESC LIMIT @size::int
)
SELECT d.version, s.version AS shadow, count(s.prediction)::int AS scored, count(*) FILTER (WHERE s.prediction IS NULL)::int AS failed,
    max(s.error)::text AS error,
    coalesce(avg(d.prediction) FILTER (WHERE s.prediction IS NOT NULL), 'NaN')::float8 AS mean_served,
    coalesce(avg(s.prediction), 'NaN')::float8 AS mean_shadow,
    coalesce(avg(abs(s.prediction - d.prediction)), 'NaN')::float8 AS mean_gap,
    coalesce(corr(s.prediction, d.prediction), 'NaN')::float8 AS correlation
FROM latest s CROSS JOIN LATERAL (
    SELECT o.version, o.prediction FROM decisions o
    WHERE o.model = s.model AND o.alias = s.alias AND o.at = s.at AND o.number = s.number LIMIT 1
) d
GROUP BY d.version, s.version;

-- name: ExpireDecisions :execrows
-- It takes about size of the oldest: all that share a moment go together.
DELETE FROM decisions d WHERE d.model = @model AND d.alias = @alias AND d.at < @before AND d.at <= coalesce((
    SELECT o.at FROM decisions o WHERE o.model = @model AND o.alias = @alias AND o.at < @before ORDER BY o.at OFFSET @size::int LIMIT 1
), @before);

-- name: ExpireShadowScores :exec
DELETE FROM shadow_scores WHERE model = $1 AND alias = $2 AND at < $3;

-- name: EraseDecisions :one
WITH gone AS (
    DELETE FROM decisions WHERE id = ANY(@ids::text[])
        AND (@dataset::text = '' OR model IN (SELECT v.model FROM model_versions v WHERE v.lineage->>'dataset' = @dataset::text))
    RETURNING model, alias, at, number
), shadows AS (
    DELETE FROM shadow_scores s USING gone d WHERE s.model = d.model AND s.alias = d.alias AND s.at = d.at AND s.number = d.number
)
SELECT count(*)::int FROM gone;
