-- name: LockDataset :one
-- Creates the dataset if it is new.
INSERT INTO datasets (name) VALUES ($1) ON CONFLICT (name) DO UPDATE SET version = datasets.version RETURNING version;

-- name: SetLatest :exec
UPDATE datasets SET version = $2 WHERE name = $1;

-- name: Dataset :one
SELECT d.name, d.version, coalesce(v.row_count, 0)::int AS row_count, coalesce(v.created_at, d.created_at)::timestamptz AS updated_at
FROM datasets d LEFT JOIN dataset_versions v ON v.dataset = d.name AND v.version = d.version
WHERE d.name = $1 AND d.deleted_at IS NULL;

-- name: Datasets :many
SELECT d.name, d.version, coalesce(v.row_count, 0)::int AS row_count, coalesce(v.created_at, d.created_at)::timestamptz AS updated_at
FROM datasets d LEFT JOIN dataset_versions v ON v.dataset = d.name AND v.version = d.version
WHERE d.name > @after AND d.deleted_at IS NULL ORDER BY d.name LIMIT @size::int;

-- name: CreateVersion :one
INSERT INTO dataset_versions (dataset, version, sha256, row_count, mode, time_column, id_column, columns, read_options, notices, contributors, created_by, months)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13) RETURNING created_at;

-- name: Version :one
-- Version 0 is the latest.
SELECT * FROM dataset_versions WHERE dataset = @dataset AND @version::int IN (version, 0) ORDER BY version DESC LIMIT 1;

-- name: Versions :many
SELECT * FROM dataset_versions WHERE dataset = @dataset AND version < @before::bigint ORDER BY version DESC LIMIT @size::int;

-- name: LastNotices :many
-- Each column's last notice with a code, among some versions.
SELECT DISTINCT ON (notice->>'column') (notice->>'column')::text AS column_name, (notice->>'message')::text AS message
FROM dataset_versions, jsonb_array_elements(notices) notice
WHERE dataset = @dataset AND version BETWEEN @first::int AND @last::int AND notice->>'code' = @code::text
ORDER BY notice->>'column', version DESC;

-- name: LastRevert :one
SELECT coalesce(max(version), 0)::int FROM dataset_versions WHERE dataset = $1 AND version <= $2 AND mode = 'revert';

-- name: FormerTypes :many
-- The types that columns had before a confirmed append or update made them text, the latest last.
SELECT (was->>'name')::text AS name, (was->>'type')::text AS type
FROM dataset_versions v
JOIN dataset_versions earlier ON earlier.dataset = v.dataset AND earlier.version = v.version - 1
CROSS JOIN jsonb_array_elements(earlier.columns) was
JOIN jsonb_array_elements(v.columns) became ON became->>'name' = was->>'name'
WHERE v.dataset = $1 AND v.mode IN ('append', 'update') AND v.notices @> '[{"code": "confirmed"}]'
  AND became->>'type' = 'text' AND was->>'type' <> 'text' AND was->'blank' IS NULL
ORDER BY v.version;

-- name: CreateParts :copyfrom
INSERT INTO dataset_parts (dataset, version, month, position, row_count, chunks) VALUES ($1, $2, $3, $4, $5, $6);

-- name: EndParts :exec
UPDATE dataset_parts SET until = @version::int
WHERE dataset = @dataset AND until IS NULL AND (month, position) IN (SELECT unnest(@months::int[]), unnest(@positions::int[]));

-- name: Parts :many
SELECT month, row_count, chunks FROM dataset_parts p
WHERE p.dataset = @dataset AND p.version <= @version AND (until IS NULL OR until > @version)
  AND NOT EXISTS (SELECT FROM pruned_versions gone WHERE gone.dataset = @dataset AND gone.version = @version)
ORDER BY month, position;

-- name: MonthRows :many
SELECT month, sum(row_count)::int AS row_count FROM dataset_parts p
WHERE p.dataset = @dataset AND p.version <= @version AND (until IS NULL OR until > @version) AND month <> 0
  AND NOT EXISTS (SELECT FROM pruned_versions gone WHERE gone.dataset = @dataset AND gone.version = @version)
GROUP BY month ORDER BY month;

-- name: CreateChunks :exec
INSERT INTO chunks (dataset, hash, data) SELECT @dataset::text, unnest(@hashes::bytea[]), unnest(@data::bytea[]) ON CONFLICT DO NOTHING;

-- name: Chunks :many
SELECT hash, data FROM chunks WHERE dataset = @dataset AND hash = ANY(@hashes::bytea[]);

-- name: DatasetNames :many
SELECT name FROM datasets ORDER BY name;

-- name: PruneVersions :many
INSERT INTO pruned_versions
SELECT @dataset::text, stale.version FROM (
    SELECT version - 1 AS version FROM dataset_versions successor
    WHERE successor.dataset = @dataset AND successor.version > 1 AND successor.created_at < @before
    EXCEPT SELECT unnest(@needed::int[])
) stale ORDER BY stale.version
ON CONFLICT DO NOTHING RETURNING version;

-- name: DeleteUnusedParts :exec
DELETE FROM dataset_parts p WHERE p.dataset = @dataset AND p.until - p.version = (
    SELECT count(*) FROM pruned_versions gone WHERE gone.dataset = @dataset AND gone.version >= p.version AND gone.version < p.until
);

-- name: DeleteUnusedChunks :exec
DELETE FROM chunks c WHERE c.dataset = @dataset AND NOT EXISTS (
    SELECT FROM dataset_parts p, unnest(p.chunks) AS used WHERE p.dataset = @dataset AND used = c.hash
);

-- name: ColumnRoles :many
-- What the experiments on a dataset take for its outcome, time and id, and their specs.
SELECT r.outcome_column, r.time_column, r.id_column, r.spec
FROM experiments e JOIN spec_revisions r ON r.experiment = e.name AND r.revision = e.revision
WHERE r.dataset = $1 ORDER BY e.name;

-- name: SaveConnection :one
INSERT INTO connections (name, address, updated_by) VALUES ($1, $2, $3)
ON CONFLICT (name) DO UPDATE SET address = $2, updated_by = $3, updated_at = now()
RETURNING name, address, updated_by, updated_at;

-- name: Connections :many
SELECT name, address, updated_by, updated_at FROM connections WHERE name > @after ORDER BY name LIMIT @size::int;

-- name: ConnectionUsers :many
SELECT dataset FROM dataset_sources WHERE connection = $1 ORDER BY dataset;

-- name: DeleteConnection :one
DELETE FROM connections WHERE name = $1 RETURNING name;

-- name: SaveSource :exec
INSERT INTO dataset_sources (dataset, connection, query, mode, time_column, id_column, updated_by) VALUES ($1, $2, $3, $4, $5, $6, $7)
ON CONFLICT (dataset) DO UPDATE
SET connection = $2, query = $3, mode = $4, time_column = $5, id_column = $6, updated_by = $7, updated_at = now();

-- name: Source :one
SELECT * FROM dataset_sources WHERE dataset = $1;

-- name: DeleteSource :one
DELETE FROM dataset_sources WHERE dataset = $1 RETURNING dataset;

-- name: ErasureSalt :one
SELECT salt::bytea FROM erasure_salt;

-- name: BanHashes :exec
INSERT INTO erased_ids (erasure, hash) SELECT @erasure::bigint, unnest(@hashes::bytea[]);

-- name: BannedHashes :many
-- Erasure 0 stands for them all.
SELECT i.hash FROM erased_ids i JOIN erasures e ON e.id = i.erasure WHERE e.dataset IN ('', @dataset::text) AND @erasure::bigint IN (0, e.id);

-- name: BeginUpload :exec
SELECT pg_advisory_xact_lock_shared(hashtext('uploads'), 0);

-- name: AwaitUploads :exec
SELECT pg_advisory_xact_lock(hashtext('uploads'), 0);

-- name: LockAgainstRuns :one
-- Unlike LockDataset, it also holds off HoldDataset.
SELECT (deleted_at IS NOT NULL)::boolean AS deleted FROM datasets WHERE name = $1 FOR UPDATE;

-- name: HoldDataset :one
SELECT (deleted_at IS NOT NULL)::boolean AS deleted FROM datasets WHERE name = $1 FOR KEY SHARE;

-- name: IDColumns :many
-- Every column that has been named as an id, and whether that was for this dataset.
SELECT id_column, bool_or(dataset = @dataset::text)::boolean AS own
FROM (SELECT dataset, id_column FROM dataset_versions UNION SELECT dataset, id_column FROM spec_revisions) named
WHERE id_column <> '' GROUP BY id_column;

-- name: EraseVersion :exec
UPDATE dataset_versions SET erased_rows = erased_rows + row_count - @row_count, row_count = @row_count, sha256 = @sha256, erased_at = clock_timestamp()
WHERE dataset = @dataset AND version = @version;

-- name: SetNotices :exec
UPDATE dataset_versions SET notices = $3 WHERE dataset = $1 AND version = $2;

-- name: DeleteParts :exec
DELETE FROM dataset_parts WHERE dataset = $1;

-- name: DeleteDataset :exec
WITH marked AS (UPDATE datasets SET deleted_at = now() WHERE name = @dataset::text),
    unsourced AS (DELETE FROM dataset_sources s WHERE s.dataset = @dataset::text),
    cleared AS (UPDATE dataset_versions v SET notices = '[]' WHERE v.dataset = @dataset::text)
INSERT INTO pruned_versions SELECT p.dataset, p.version FROM dataset_versions p WHERE p.dataset = @dataset::text ON CONFLICT DO NOTHING;
