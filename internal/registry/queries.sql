-- name: NextVersion :one
INSERT INTO models (name, version) VALUES ($1, 1) ON CONFLICT (name) DO UPDATE SET version = models.version + 1 RETURNING version;

-- name: LockModel :exec
SELECT FROM models WHERE name = $1 FOR NO KEY UPDATE;

-- name: Model :one
SELECT * FROM models WHERE name = $1;

-- name: Models :many
SELECT * FROM models WHERE name > @after ORDER BY name LIMIT @size::int;

-- name: CreateVersion :exec
INSERT INTO model_versions (model, version, sha256, document, lineage, contributors) VALUES ($1, $2, $3, $4, $5, $6);

-- name: Version :one
SELECT model, version, state, sha256, lineage, contributors, created_at FROM model_versions WHERE model = $1 AND version = $2;

-- name: AliasVersion :one
SELECT v.model, v.version, state, sha256, lineage, contributors, created_at
FROM aliases a JOIN model_versions v ON v.model = a.model AND v.version = a.version
WHERE a.model = $1 AND alias = $2;

-- name: Versions :many
SELECT model, version, state, sha256, lineage, contributors, created_at FROM model_versions
WHERE model = @model AND @state::text IN (state, '') AND version < @before::bigint ORDER BY version DESC LIMIT @size::int;

-- name: Document :one
SELECT document FROM model_versions WHERE model = $1 AND version = $2;

-- name: SetState :exec
UPDATE model_versions SET state = $3 WHERE model = $1 AND version = $2;

-- name: CreateReview :one
INSERT INTO reviews (model, version, sha256, decision, comment, reviewer) VALUES ($1, $2, $3, $4, $5, $6) RETURNING *;

-- name: Reviews :many
SELECT * FROM reviews WHERE model = @model AND version = @version AND id < @before ORDER BY id DESC LIMIT @size::int;

-- name: SetAlias :exec
INSERT INTO aliases (model, alias, version) VALUES ($1, $2, $3) ON CONFLICT (model, alias) DO UPDATE SET version = $3;

-- name: Aliases :many
SELECT alias, a.version, state FROM aliases a JOIN model_versions v ON v.model = a.model AND v.version = a.version
WHERE a.model = @model AND alias > @after ORDER BY alias LIMIT @size::int;

-- name: CreateMove :exec
INSERT INTO alias_moves (model, alias, version, moved_by) VALUES ($1, $2, $3, $4);

-- name: Moves :many
SELECT id, version, moved_by, moved_at FROM alias_moves
WHERE model = @model AND alias = @alias AND id < @before AND moved_at <= coalesce(sqlc.narg(at)::timestamptz, 'infinity')
ORDER BY id DESC LIMIT @size::int;
