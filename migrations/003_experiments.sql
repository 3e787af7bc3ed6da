-- +goose Up

CREATE TABLE experiments (
    name        text PRIMARY KEY,
    revision    integer NOT NULL DEFAULT 0, -- the latest
    next_firing timestamptz
);

CREATE TABLE spec_revisions (
    experiment     text NOT NULL REFERENCES experiments,
    revision       integer NOT NULL,
    spec           text NOT NULL, -- as written, comments included
    sha256         text NOT NULL,
    dataset        text NOT NULL,
    outcome_column text NOT NULL,
    time_column    text NOT NULL,
    id_column      text NOT NULL,
    created_by     text NOT NULL,
    created_at     timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (experiment, revision)
);
CREATE TRIGGER permanent BEFORE UPDATE ON spec_revisions EXECUTE FUNCTION refuse_change();

CREATE TABLE runs (
    id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    experiment      text NOT NULL,
    revision        integer NOT NULL,
    dataset         text NOT NULL,
    dataset_version integer, -- a scheduled run takes its version after the refresh
    state           text NOT NULL DEFAULT 'queued'
                    CHECK (state IN ('queued', 'running', 'succeeded', 'failed', 'cancelled')),
    progress        double precision NOT NULL DEFAULT 0,
    error           text,
    model_version   integer,
    started_by      text NOT NULL,
    scheduled_for   timestamptz,
    job_id          bigint NOT NULL DEFAULT 0, -- the one job that may write to this run
    lease_until     timestamptz,
    losses          integer NOT NULL DEFAULT 0, -- runners that died on it
    created_at      timestamptz NOT NULL DEFAULT now(),
    started_at      timestamptz,
    finished_at     timestamptz,
    FOREIGN KEY (experiment, revision) REFERENCES spec_revisions,
    FOREIGN KEY (dataset, dataset_version) REFERENCES dataset_versions,
    UNIQUE (experiment, scheduled_for)
);
CREATE INDEX ON runs (experiment, id);
CREATE INDEX ON runs (id) WHERE state IN ('queued', 'running');

CREATE TABLE run_files (
    run_id bigint NOT NULL REFERENCES runs,
    name   text NOT NULL,
    data   bytea NOT NULL, -- zstd
    PRIMARY KEY (run_id, name)
);
ALTER TABLE run_files ALTER data SET STORAGE EXTERNAL;
