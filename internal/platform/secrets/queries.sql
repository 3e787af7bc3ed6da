-- name: SaveSecret :exec
INSERT INTO secrets (name, key_id, value) VALUES ($1, $2, $3) ON CONFLICT (name) DO UPDATE SET key_id = $2, value = $3;

-- name: Secret :one
SELECT * FROM secrets WHERE name = $1;

-- name: Secrets :many
SELECT * FROM secrets ORDER BY name;

-- name: DeleteSecret :exec
DELETE FROM secrets WHERE name = $1;

-- name: LockSecrets :exec
LOCK TABLE secrets;

-- name: TruncateSecrets :exec
TRUNCATE secrets;

-- name: HasTraces :one
SELECT EXISTS (SELECT FROM secret_traces);

-- name: ForgetTraces :exec
DELETE FROM secret_traces;
