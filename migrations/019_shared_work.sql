-- +goose Up

-- The items of a run's work that a runner has taken on, for the others to use.
-- They go with the run's lead task. Any that a crash loses are computed again.
CREATE UNLOGGED TABLE run_items (
    run_id bigint NOT NULL,
    task   integer NOT NULL DEFAULT 0,
    build  text NOT NULL,
    stage  text NOT NULL,
    item   integer NOT NULL,
    result bytea, -- null while it is being computed
    PRIMARY KEY (run_id, build, stage, item),
    FOREIGN KEY (run_id, task) REFERENCES run_tasks ON DELETE CASCADE
);
ALTER TABLE run_items ALTER result SET STORAGE EXTERNAL;
