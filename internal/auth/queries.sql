-- name: CreateUser :execrows
INSERT INTO users (name, roles) VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: LockUser :one
SELECT * FROM users WHERE name = $1 FOR UPDATE;

-- name: Users :many
SELECT * FROM users WHERE name > @after ORDER BY name LIMIT @size::int;

-- name: CreateToken :exec
INSERT INTO tokens (user_name, hash) VALUES ($1, $2);

-- name: RevokeTokens :exec
UPDATE tokens SET revoked_at = now() WHERE user_name = $1 AND revoked_at IS NULL;

-- name: TokenOwner :one
SELECT users.* FROM tokens JOIN users ON users.name = tokens.user_name WHERE hash = $1 AND revoked_at IS NULL;
