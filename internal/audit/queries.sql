-- name: LockChain :exec
SELECT pg_advisory_xact_lock('audit_log'::regclass::bigint);

-- name: Head :one
SELECT seq, hash FROM audit_log ORDER BY seq DESC LIMIT 1;

-- name: CreateEntry :exec
INSERT INTO audit_log (seq, at, actor, action, subject, detail, hash) VALUES ($1, $2, $3, $4, $5, $6, $7);

-- name: EntriesAfter :many
SELECT * FROM audit_log WHERE seq > @after ORDER BY seq LIMIT @size::int;

-- name: EntriesBefore :many
SELECT * FROM audit_log WHERE seq < @before ORDER BY seq DESC LIMIT @size::int;
