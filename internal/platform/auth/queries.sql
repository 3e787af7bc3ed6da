-- name: CreateUser :execrows
INSERT INTO users (name, roles) VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: User :one
SELECT * FROM accounts WHERE name = $1;

-- name: UserInAnyCase :one
SELECT * FROM accounts WHERE lower(name) = lower(@name) AND NOT disabled;

-- name: LockUser :exec
SELECT FROM users WHERE name = $1 FOR NO KEY UPDATE;

-- name: LockAdmins :many
SELECT name FROM users WHERE 'admin' = ANY (roles) AND NOT disabled ORDER BY name FOR NO KEY UPDATE;

-- name: Users :many
SELECT * FROM accounts WHERE name > @after ORDER BY name LIMIT @size::int;

-- name: UpdateUser :exec
UPDATE users SET roles = $2, disabled = $3, email = $4 WHERE name = $1;

-- name: SetPassword :exec
UPDATE users SET password_hash = $2 WHERE name = $1;

-- name: CreateToken :one
INSERT INTO tokens (user_name, name, hash, issued_by, expires_at, issuers, vouched) VALUES ($1, $2, $3, $4, $5, $6, $7)
ON CONFLICT DO NOTHING RETURNING id;

-- name: Tokens :many
SELECT name, issued_by, created_at, expires_at FROM tokens
WHERE user_name = @user_name AND revoked_at IS NULL AND name > @after ORDER BY name LIMIT @size::int;

-- name: RevokeToken :one
UPDATE tokens SET revoked_at = now() WHERE user_name = $1 AND name = $2 AND revoked_at IS NULL RETURNING id;

-- name: RevokeTokens :exec
UPDATE tokens SET revoked_at = now() WHERE user_name = $1 AND revoked_at IS NULL;

-- name: TokenOwner :one
SELECT accounts.name, roles, kind, confirmed, id, issued_by, issuers, vouched, expires_at FROM tokens JOIN accounts ON accounts.name = user_name
WHERE hash = $1 AND revoked_at IS NULL AND coalesce(expires_at > now(), true) AND NOT disabled;

-- name: SaveLink :one
INSERT INTO sign_in_links (user_name, hash, issued_by, emergency, expires_at) VALUES ($1, $2, $3, $4, now() + make_interval(secs => @seconds))
ON CONFLICT (user_name) DO UPDATE SET hash = $2, issued_by = $3, emergency = $4, expires_at = excluded.expires_at RETURNING expires_at;

-- name: LinkOwner :one
SELECT user_name FROM sign_in_links WHERE hash = $1;

-- name: TakeLink :one
DELETE FROM sign_in_links WHERE hash = $1 AND expires_at > now() RETURNING issued_by, emergency;

-- name: CreateSession :one
WITH lapsed AS (DELETE FROM sessions WHERE user_name = $1 AND expires_at < now())
INSERT INTO sessions (user_name, hash, link_from, recovering, vouched, emergency, expires_at)
VALUES ($1, $2, $3, $4, $5, $6, now() + make_interval(secs => @seconds)) RETURNING id, expires_at;

-- name: Session :one
SELECT name, roles, password_hash, kind, confirmed, id, link_from, recovering, vouched, emergency FROM sessions JOIN accounts ON name = user_name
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

-- name: SignOn :one
SELECT settings FROM single_sign_on;

-- name: LockSignOn :exec
LOCK TABLE single_sign_on IN EXCLUSIVE MODE;

-- name: HoldSignOn :exec
LOCK TABLE single_sign_on IN ROW SHARE MODE;

-- name: SaveSignOn :exec
INSERT INTO single_sign_on (settings) VALUES ($1) ON CONFLICT (one) DO UPDATE SET settings = $1;

-- name: DeleteSignOn :exec
DELETE FROM single_sign_on;

-- name: EndAllSessionsAndLinks :exec
WITH links AS (DELETE FROM sign_in_links) DELETE FROM sessions;

-- name: RevokeVouchedTokens :exec
UPDATE tokens SET revoked_at = now() WHERE vouched AND revoked_at IS NULL;

-- name: UnconfirmEveryone :many
UPDATE users SET confirmed_until = NULL, recheck_at = NULL WHERE issuer <> '' RETURNING name;

-- name: RecheckEveryone :exec
UPDATE users SET recheck_at = now() WHERE recheck_at IS NOT NULL;

-- name: SuspendedContributors :many
SELECT name FROM accounts WHERE kind = 'suspended' AND NOT disabled AND roles && '{modeller,validator}' ORDER BY name;

-- name: PersonsName :one
SELECT name FROM users WHERE issuer = $1 AND subject = $2;

-- name: CreatePerson :execrows
INSERT INTO users (name, roles, issuer, subject) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING;

-- name: LinkPerson :exec
UPDATE users SET issuer = $2, subject = $3, confirmed_until = NULL, recheck_at = NULL WHERE name = $1;

-- name: Confirm :exec
UPDATE users SET confirmed_until = now() + make_interval(secs => @seconds) WHERE name = @name;

-- name: ScheduleRecheck :exec
UPDATE users SET recheck_at = now() + make_interval(secs => @seconds) WHERE name = @name;

-- name: Unconfirm :exec
UPDATE users SET confirmed_until = NULL, recheck_at = NULL WHERE name = $1;

-- name: ClaimRecheck :one
-- Putting it off keeps other servers from spending the same refresh token, and sets the time of a retry.
UPDATE users SET recheck_at = now() + make_interval(secs => @seconds)
WHERE name = (SELECT u.name FROM users u WHERE u.recheck_at <= now() AND NOT u.disabled ORDER BY u.recheck_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED)
RETURNING name, subject;

-- name: AnyRecheckDue :one
SELECT EXISTS (SELECT FROM users WHERE recheck_at <= now() AND NOT disabled);
