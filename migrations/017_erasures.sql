-- +goose Up
CREATE TABLE erasures (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    state        text NOT NULL DEFAULT 'queued' CHECK (state IN ('queued', 'done')),
    reason       text NOT NULL,
    dataset      text NOT NULL, -- empty for every dataset
    people       integer NOT NULL,
    decisions    integer NOT NULL,
    dataset_rows integer NOT NULL DEFAULT 0,
    predictions  integer NOT NULL DEFAULT 0,
    datasets     text[] NOT NULL DEFAULT '{}', -- those that lost rows
    unsearched   text[] NOT NULL DEFAULT '{}', -- those that have no id column
    requested_by text NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT now(),
    finished_at  timestamptz
);
CREATE INDEX ON erasures (id) WHERE state = 'queued';

-- An erased id is kept only as a salted hash, by which an upload knows it again.
CREATE TABLE erasure_salt AS SELECT uuid_send(gen_random_uuid())::bytea AS salt;
CREATE TABLE erased_ids (
    erasure bigint NOT NULL REFERENCES erasures,
    hash    bytea NOT NULL,
    PRIMARY KEY (erasure, hash)
);

-- A deleted dataset keeps its name and its versions' records, to which runs and models refer.
ALTER TABLE datasets ADD deleted_at timestamptz;

-- An erasure is the one change to a version. It takes out rows, and the ids that notices quote.
ALTER TABLE dataset_versions ADD erased_rows integer NOT NULL DEFAULT 0, ADD erased_at timestamptz;
DROP TRIGGER permanent ON dataset_versions;
CREATE TRIGGER permanent
    BEFORE UPDATE OF dataset, version, mode, time_column, id_column, columns, read_options, contributors, created_by, created_at
    ON dataset_versions EXECUTE FUNCTION refuse_change();
CREATE TRIGGER only_erased BEFORE UPDATE OF sha256, row_count, erased_rows, erased_at ON dataset_versions
FOR EACH ROW WHEN (NEW.erased_rows <= OLD.erased_rows) EXECUTE FUNCTION refuse_change();

-- A file with a line for each row can pass the size of one value. Each part is whole lines, and is compressed alone.
ALTER TABLE run_files ADD part integer NOT NULL DEFAULT 0, DROP CONSTRAINT run_files_pkey, ADD PRIMARY KEY (run_id, name, part);
