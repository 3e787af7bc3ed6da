-- +goose Up

CREATE TABLE experiments (
    name        text PRIMARY KEY,
    revision    integer NOT NULL DEFAULT 0, -- the latest
    paused      boolean NOT NULL DEFAULT false,
    next_firing timestamptz -- null while paused
);
CREATE INDEX ON experiments (next_firing);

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
    parent          integer, -- for an online update: the model version that it starts from
    same_as         bigint REFERENCES runs, -- for a firing with nothing new: the run that it would repeat
    split_by        text NOT NULL DEFAULT '', -- the build that cut it into tasks
    created_at      timestamptz NOT NULL DEFAULT now(),
    started_at      timestamptz,
    finished_at     timestamptz,
    FOREIGN KEY (experiment, revision) REFERENCES spec_revisions,
    FOREIGN KEY (dataset, dataset_version) REFERENCES dataset_versions,
    UNIQUE (experiment, scheduled_for)
);
CREATE INDEX ON runs (experiment, id);
CREATE INDEX ON runs (state, id);

-- Task 0 leads a run: it fits a small one itself, and cuts a large one into
-- tasks 1 to n and concludes it after them. A run's tasks go when it ends.
CREATE TABLE run_tasks (
    run_id      bigint NOT NULL REFERENCES runs,
    number      integer NOT NULL,
    state       text NOT NULL CHECK (state IN ('queued', 'running', 'done')),
    job_id      bigint NOT NULL, -- the one job that may write to this task
    lease_until timestamptz,
    losses      integer NOT NULL, -- tries that came to nothing
    progress    double precision NOT NULL DEFAULT 0,
    fits        bytea, -- zstd
    PRIMARY KEY (run_id, number)
);
ALTER TABLE run_tasks ALTER fits SET STORAGE EXTERNAL;

CREATE TABLE run_files (
    run_id bigint NOT NULL REFERENCES runs,
    name   text NOT NULL,
    data   bytea NOT NULL, -- zstd
    PRIMARY KEY (run_id, name)
);
ALTER TABLE run_files ALTER data SET STORAGE EXTERNAL;
