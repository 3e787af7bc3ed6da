-- name: LockExperiment :exec
-- Creates the experiment if it is new.
INSERT INTO experiments (name) VALUES ($1) ON CONFLICT (name) DO UPDATE SET revision = experiments.revision;

-- name: UpdateExperiment :exec
UPDATE experiments SET revision = $2, next_firing = $3 WHERE name = $1;

-- name: Experiment :one
SELECT e.name, e.revision, r.dataset, r.spec, e.next_firing
FROM experiments e JOIN spec_revisions r ON r.experiment = e.name AND r.revision = e.revision
WHERE e.name = $1;

-- name: Experiments :many
SELECT e.name, e.revision, r.dataset, r.spec, e.next_firing
FROM experiments e JOIN spec_revisions r ON r.experiment = e.name AND r.revision = e.revision
WHERE e.name > @after ORDER BY e.name LIMIT @size::int;

-- name: LockDueExperiment :one
SELECT name FROM experiments WHERE next_firing <= @now::timestamptz ORDER BY next_firing LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED;

-- name: CreateRevision :exec
INSERT INTO spec_revisions (experiment, revision, spec, sha256, dataset, outcome_column, time_column, id_column, created_by)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9);

-- name: Revision :one
SELECT revision, dataset, spec, sha256, created_by, created_at FROM spec_revisions WHERE experiment = $1 AND revision = $2;

-- name: Revisions :many
SELECT revision, dataset, spec, sha256, created_by, created_at FROM spec_revisions
WHERE experiment = @experiment AND revision < @before::bigint ORDER BY revision DESC LIMIT @size::int;

-- name: Authors :many
SELECT DISTINCT created_by FROM spec_revisions WHERE experiment = $1 AND revision <= $2;

-- name: CreateRun :one
INSERT INTO runs (experiment, revision, dataset, dataset_version, started_by, scheduled_for) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (experiment, scheduled_for) DO NOTHING RETURNING *;

-- name: Run :one
SELECT * FROM runs WHERE id = $1;

-- name: LockRun :one
SELECT * FROM runs WHERE id = $1 FOR NO KEY UPDATE;

-- name: Runs :many
SELECT * FROM runs WHERE @experiment::text IN (experiment, '') AND @state::text IN (state, '') AND id < @before
ORDER BY id DESC LIMIT @size::int;

-- name: QueueRun :exec
UPDATE runs SET state = 'queued', job_id = $2, losses = $3, progress = 0, lease_until = NULL WHERE id = $1;

-- name: ClaimRun :one
UPDATE runs SET state = 'running', started_at = now(), lease_until = now() + make_interval(secs => @lease_seconds::float)
WHERE id = @id AND job_id = @job_id AND state = 'queued' RETURNING *;

-- name: RenewLease :execrows
UPDATE runs SET progress = @progress, lease_until = now() + make_interval(secs => @lease_seconds::float)
WHERE id = @id AND job_id = @job_id AND state = 'running';

-- name: PinDataset :exec
UPDATE runs SET dataset_version = $3 WHERE id = $1 AND job_id = $2 AND state = 'running';

-- name: EndRun :one
UPDATE runs SET state = $2, error = $3, model_version = $4, progress = $5, finished_at = now(), lease_until = NULL
WHERE id = $1 RETURNING *;

-- name: UnleasedRuns :many
SELECT * FROM runs WHERE state = 'queued' OR state = 'running' AND lease_until < now() ORDER BY id;

-- name: CreateFile :exec
INSERT INTO run_files (run_id, name, data) VALUES ($1, $2, $3);

-- name: File :one
SELECT data FROM run_files WHERE run_id = $1 AND name = $2;

-- name: FileNames :many
SELECT name FROM run_files WHERE run_id = $1 ORDER BY name;
