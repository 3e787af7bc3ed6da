-- name: CreateErasure :one
INSERT INTO erasures (reason, dataset, people, decisions, requested_by) VALUES ($1, $2, $3, $4, $5) RETURNING *;

-- name: Erasure :one
SELECT * FROM erasures WHERE id = $1;

-- name: Erasures :many
SELECT * FROM erasures WHERE id < @before ORDER BY id DESC LIMIT @size::int;

-- name: QueuedErasures :many
SELECT id FROM erasures WHERE state = 'queued' ORDER BY id;

-- name: HoldErasures :one
-- The lock lasts as long as the session.
SELECT pg_try_advisory_lock(hashtext('erasures'), 0)::boolean;

-- name: CountErased :exec
UPDATE erasures SET dataset_rows = dataset_rows + @dataset_rows::int, predictions = predictions + @predictions::int,
    datasets = datasets || @datasets::text[]
WHERE id = @id;

-- name: EndErasure :one
UPDATE erasures SET state = 'done', unsearched = @unsearched::text[], finished_at = now() WHERE id = @id AND state = 'queued' RETURNING *;
