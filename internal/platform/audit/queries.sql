-- name: LockHead :one
SELECT seq, hash FROM audit_head FOR UPDATE;

-- name: Head :one
SELECT seq, hash FROM audit_head;

-- name: CreateEntry :exec
WITH moved AS (UPDATE audit_head SET seq = $1, hash = $7)
INSERT INTO audit_log (seq, at, actor, action, subject, detail, hash) VALUES ($1, $2, $3, $4, $5, $6, $7);

-- name: EntriesAfter :many
SELECT * FROM audit_log WHERE seq > @after ORDER BY seq LIMIT @size::int;

-- name: EntriesBefore :many
SELECT * FROM audit_log
WHERE seq < @before AND @actor::text IN (actor, '') AND @action::text IN (action, '')
    AND (@subject::text IN (subject, '') OR starts_with(subject, @subject::text || '/'))
    AND at >= coalesce(sqlc.narg(since)::timestamptz, '-infinity') AND at < coalesce(sqlc.narg(until)::timestamptz, 'infinity')
    -- Each word is in the entry as it was typed, or by its stem, so that "approvals" finds version.approved.
    AND NOT EXISTS (
        SELECT FROM unnest(@words::text[]) word, lower(actor || ' ' || action || ' ' || subject) line
        WHERE strpos(line, word) = 0 AND strpos(line, coalesce((ts_lexize('english_stem', word))[1], '')) = 0)
ORDER BY seq DESC LIMIT @size::int;

-- name: HasEntrySince :one
SELECT EXISTS (
    SELECT FROM audit_log WHERE subject = @subject AND actor = @actor AND action = @action AND at > @since AND detail::text = @detail::text
);

-- name: CountNote :exec
UPDATE audit_head SET notes = notes + 1;
