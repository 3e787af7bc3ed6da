-- name: LockExperiment :exec
-- Creates the experiment if it is new.
INSERT INTO experiments (name) VALUES ($1) ON CONFLICT (name) DO UPDATE SET revision = experiments.revision;

-- name: UpdateExperiment :exec
UPDATE experiments SET revision = $2, paused = $3, next_firing = $4 WHERE name = $1;

-- name: Experiment :one
SELECT e.name, e.revision, r.dataset, r.spec, e.paused, e.next_firing
FROM experiments e JOIN spec_revisions r ON r.experiment = e.name AND r.revision = e.revision
WHERE e.name = $1;

-- name: Experiments :many
SELECT e.name, e.revision, r.dataset, r.spec, e.paused, e.next_firing
FROM experiments e JOIN spec_revisions r ON r.experiment = e.name AND r.revision = e.revision
WHERE e.name > @after ORDER BY e.name LIMIT @size::int;

-- name: Upcoming :many
SELECT e.name, e.revision, r.dataset, r.spec, e.paused, e.next_firing
FROM experiments e JOIN spec_revisions r ON r.experiment = e.name AND r.revision = e.revision
WHERE e.next_firing IS NOT NULL ORDER BY e.next_firing, e.name LIMIT @size::int;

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

-- name: VersionSpec :one
SELECT r.spec, (v.lineage->>'run')::bigint AS run, (v.lineage->>'parent' IS NOT NULL)::bool AS has_parent
FROM model_versions v JOIN spec_revisions r ON r.experiment = v.model AND r.revision = (v.lineage->>'spec_revision')::int
WHERE v.model = $1 AND v.version = $2;

-- name: Authors :many
SELECT DISTINCT created_by FROM spec_revisions WHERE experiment = $1 AND revision <= $2;

-- name: CreateRun :one
INSERT INTO runs (experiment, revision, dataset, dataset_version, started_by, scheduled_for, parent, recalibration, champion)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, (
    SELECT v.version FROM aliases a JOIN model_versions v ON v.model = a.model AND v.version = a.version
    WHERE a.model = $1 AND a.alias = 'champion' AND v.state <> 'revoked'
))
ON CONFLICT (experiment, scheduled_for) DO NOTHING RETURNING *;

-- name: Run :one
SELECT * FROM runs WHERE id = $1;

-- name: LockRun :one
SELECT * FROM runs WHERE id = $1 FOR NO KEY UPDATE;

-- name: Runs :many
SELECT * FROM runs WHERE @experiment::text IN (experiment, '') AND @state::text IN (state, '') AND id < @before
ORDER BY id DESC LIMIT @size::int;

-- name: Failing :many
SELECT runs.* FROM experiments e JOIN runs ON runs.id = (
    SELECT id FROM runs last WHERE last.experiment = e.name AND last.state IN ('succeeded', 'failed') ORDER BY id DESC LIMIT 1
) WHERE runs.state = 'failed' ORDER BY runs.id DESC LIMIT @size::int;

-- name: SameRun :one
SELECT id FROM runs WHERE experiment = $1 AND revision = $2 AND dataset_version = $3 AND model_version IS NOT NULL AND parent IS NULL
ORDER BY id DESC LIMIT 1;

-- name: BeginRun :one
UPDATE runs SET state = 'running', started_at = coalesce(started_at, now()) WHERE id = $1 RETURNING *;

-- name: PinDataset :one
UPDATE runs SET dataset_version = coalesce(dataset_version, $2) WHERE id = $1 RETURNING dataset_version;

-- name: SplitRun :exec
UPDATE runs SET split_by = $2 WHERE id = $1;

-- name: UpdateProgress :exec
-- The last hundredth stands for storing the result.
UPDATE runs SET progress = greatest(runs.progress, (
    SELECT floor(99 * avg(t.progress)) / 100 FROM run_tasks t WHERE t.run_id = runs.id
)) WHERE runs.id = (SELECT r.id FROM runs r WHERE r.id = $1 AND r.state = 'running' FOR NO KEY UPDATE SKIP LOCKED);

-- name: EndRun :one
UPDATE runs SET state = $2, error = $3, model_version = $4, same_as = $5, progress = $6, finished_at = now()
WHERE id = $1 RETURNING *;

-- name: QueueTask :exec
INSERT INTO run_tasks (run_id, number, state, job_id, losses) VALUES ($1, $2, 'queued', $3, $4)
ON CONFLICT (run_id, number) DO UPDATE SET state = 'queued', job_id = $3, losses = $4, lease_until = NULL;

-- name: LockTask :one
SELECT run_id, number, state, job_id, losses, coalesce(lease_until < now(), false)::boolean AS lapsed
FROM run_tasks WHERE run_id = $1 AND number = $2 FOR UPDATE;

-- name: RenewLease :execrows
UPDATE run_tasks SET state = 'running', progress = greatest(progress, @progress), lease_until = now() + make_interval(secs => @lease_seconds::float)
WHERE run_id = @run_id AND number = @number AND job_id = @job_id AND state <> 'done';

-- name: FinishTask :exec
UPDATE run_tasks SET state = 'done', progress = 1, lease_until = NULL, fits = $3 WHERE run_id = $1 AND number = $2;

-- name: UnfinishedJobs :many
SELECT job_id FROM run_tasks WHERE run_id = $1 AND state <> 'done';

-- name: TaskFits :one
SELECT fits FROM run_tasks WHERE run_id = $1 AND number = $2 AND state = 'done';

-- name: ClaimItem :execrows
INSERT INTO run_items (run_id, build, stage, item)
SELECT t.run_id, @build, @stage, @item FROM run_tasks t WHERE t.run_id = @run_id AND t.number = 0
ON CONFLICT DO NOTHING;

-- name: PostItem :exec
UPDATE run_items SET result = $5 WHERE run_id = $1 AND build = $2 AND stage = $3 AND item = $4 AND result IS NULL;

-- name: ItemResult :one
SELECT result FROM run_items WHERE run_id = $1 AND build = $2 AND stage = $3 AND item = $4;

-- name: DeleteTasks :exec
DELETE FROM run_tasks WHERE run_id = $1;

-- name: UnleasedTasks :many
-- No lease could be renewed while Postgres was down, so runners get a moment after it starts.
SELECT run_id, number, state, job_id FROM run_tasks
WHERE (state = 'queued' OR state = 'running' AND lease_until < now()) AND now() > pg_postmaster_start_time() + interval '2 seconds'
ORDER BY run_id, number;

-- name: Backlog :one
SELECT (SELECT count(*) FROM runs WHERE state = 'queued') AS queued,
       (SELECT count(*) FROM runs WHERE state = 'running') AS running,
       (SELECT count(*) FROM run_tasks WHERE state = 'queued') AS tasks,
       (SELECT coalesce(extract(epoch FROM now() - min(created_at)), 0) FROM runs WHERE state = 'queued')::float AS wait_seconds,
       (SELECT greatest(extract(epoch FROM now() - min(next_firing)), 0) FROM experiments)::float AS overdue_seconds;

-- name: NeededDatasetVersions :many
-- Those that a registered version was fitted on, or that a run may yet register one from.
SELECT dataset_version::int AS version FROM runs
WHERE runs.dataset = @dataset AND runs.state NOT IN ('failed', 'cancelled') AND dataset_version IS NOT NULL
UNION SELECT (lineage->>'dataset_version')::int FROM model_versions WHERE lineage->>'dataset' = @dataset;

-- name: CreateFile :exec
INSERT INTO run_files (run_id, name, part, data) VALUES ($1, $2, $3, $4);

-- name: File :one
SELECT data FROM run_files WHERE run_id = $1 AND name = $2 AND part = $3;

-- name: RunErrors :many
SELECT id, error::text AS error FROM runs WHERE dataset = $1 AND error IS NOT NULL;

-- name: SetRunError :exec
UPDATE runs SET error = $2 WHERE id = $1;

-- name: RunsWithFile :many
SELECT r.id, r.dataset_version::int AS dataset_version FROM runs r JOIN run_files f ON f.run_id = r.id WHERE r.dataset = $1 AND f.name = $2 AND f.part = 0;

-- name: ReplaceFile :exec
UPDATE run_files SET data = $4 WHERE run_id = $1 AND name = $2 AND part = $3;

-- name: DeleteFile :exec
DELETE FROM run_files WHERE run_id = $1 AND name = $2;

-- name: SpecsOnDataset :many
-- Those of the experiments that are not paused.
SELECT e.name, r.spec FROM experiments e JOIN spec_revisions r ON r.experiment = e.name AND r.revision = e.revision
WHERE r.dataset = $1 AND NOT e.paused ORDER BY e.name;
