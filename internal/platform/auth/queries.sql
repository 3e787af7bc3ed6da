-- name: CreateUser :execrows
INSERT INTO users (name, roles) VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: User :one
SELECT * FROM users WHERE name = $1;

-- name: UserInAnyCase :one
SELECT * FROM users WHERE lower(name) = lower(@name) AND NOT disabled;

-- name: LockUser :one
SELECT * FROM users WHERE name = $1 FOR NO KEY UPDATE;

-- name: LockAdmins :many
SELECT name FROM users WHERE 'admin' = ANY (roles) AND NOT disabled ORDER BY name FOR NO KEY UPDATE;

-- name: Users :many
SELECT * FROM users WHERE name > @after ORDER BY name LIMIT @size::int;

-- name: UpdateUser :exec
UPDATE users SET roles = $2, disabled = $3 WHERE name = $1;

-- name: SetPassword :exec
UPDATE users SET password_hash = $2 WHERE name = $1;

-- name: CreateToken :one
INSERT INTO tokens (user_name, name, hash, issued_by, expires_at, issuers) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT DO NOTHING RETURNING id;

-- name: Tokens :many
SELECT name, issued_by, created_at, expires_at FROM tokens
WHERE user_name = @user_name AND revoked_at IS NULL AND name > @after ORDER BY name LIMIT @size::int;

-- name: RevokeToken :one
UPDATE tokens SET revoked_at = now() WHERE user_name = $1 AND name = $2 AND revoked_at IS NULL RETURNING id;

-- name: RevokeTokens :exec
UPDATE tokens SET revoked_at = now() WHERE user_name = $1 AND revoked_at IS NULL;

-- name: TokenOwner :one
SELECT users.name, roles, id, issued_by, issuers, expires_at FROM tokens JOIN users ON users.name = user_name
WHERE hash = $1 AND revoked_at IS NULL AND coalesce(expires_at > now(), true) AND NOT disabled;

-- name: SaveLink :one
INSERT INTO sign_in_links (user_name, hash, issued_by, expires_at) VALUES ($1, $2, $3, now() + make_interval(secs => @seconds))
ON CONFLICT (user_name) DO UPDATE SET hash = $2, issued_by = $3, expires_at = excluded.expires_at RETURNING expires_at;

-- name: LinkOwner :one
SELECT user_name FROM sign_in_links WHERE hash = $1;

-- name: TakeLink :one
DELETE FROM sign_in_links WHERE hash = $1 AND expires_at > now() RETURNING issued_by;

-- name: CreateSession :one
WITH lapsed AS (DELETE FROM sessions WHERE user_name = $1 AND expires_at < now())
INSERT INTO sessions (user_name, hash, link_from, recovering, expires_at)
VALUES ($1, $2, $3, $4, now() + make_interval(secs => @seconds)) RETURNING id, expires_at;

-- name: Session :one
SELECT name, roles, password_hash, id, link_from, recovering FROM sessions JOIN users ON name = user_name
WHERE hash = $1 AND expires_at > now() AND NOT disabled;

-- name: EndRecovery :execrows
UPDATE sessions SET recovering = false WHERE id = $1;

-- name: EndSession :exec
DELETE FROM sessions WHERE hash = $1;

-- name: EndSessionsAndLinks :exec
WITH links AS (DELETE FROM sign_in_links WHERE sign_in_links.user_name = @user_name)
DELETE FROM sessions WHERE sessions.user_name = @user_name AND id <> @spare;

-- name: ForgetOldAttempts :exec
DELETE FROM password_attempts WHERE resets_at < now();

-- name: CountAttempt :one
INSERT INTO password_attempts AS a (name_hash, attempts, resets_at) VALUES ($1, 1, now() + make_interval(secs => @seconds))
ON CONFLICT (name_hash) DO UPDATE SET attempts = a.attempts + 1 RETURNING attempts, resets_at;

-- name: ForgetAttempts :exec
DELETE FROM password_attempts WHERE name_hash = $1;
