-- +goose Up
CREATE TABLE alias_settings (
    model     text NOT NULL,
    alias     text NOT NULL,
    log       boolean NOT NULL,
    shadow    integer,
    keep_days integer NOT NULL,
    PRIMARY KEY (model, alias),
    FOREIGN KEY (model, alias) REFERENCES aliases,
    FOREIGN KEY (model, shadow) REFERENCES model_versions
);

-- The empty alias stands for the scores that were asked of a version by its number.
CREATE VIEW log_settings AS
SELECT model, alias, log, shadow, keep_days FROM alias_settings
UNION ALL
SELECT model, '', bool_or(log), NULL, max(keep_days) FROM alias_settings GROUP BY model;

-- Neither table has a foreign key, which would cost a query for each row.
CREATE TABLE decisions (
    at         timestamptz NOT NULL,
    number     bigint NOT NULL, -- tells apart the decisions of one moment, and rises through a request
    prediction double precision NOT NULL,
    score      double precision,
    version    integer NOT NULL,
    model      text NOT NULL,
    alias      text NOT NULL,
    asked_by   text NOT NULL,
    id         text COLLATE "C", -- null if the record had none
    grade      text NOT NULL,
    reasons    json NOT NULL,
    inputs     json NOT NULL,
    PRIMARY KEY (model, alias, at, number)
) PARTITION BY RANGE (at);
CREATE INDEX ON decisions (id) WHERE id IS NOT NULL;

-- A shadow's score is written after the reply, under its decision's key.
CREATE TABLE shadow_scores (
    at         timestamptz NOT NULL,
    number     bigint NOT NULL,
    prediction double precision, -- null if it could not be scored
    score      double precision,
    version    integer NOT NULL,
    model      text NOT NULL,
    alias      text NOT NULL,
    grade      text NOT NULL,
    reasons    json NOT NULL,
    error      text NOT NULL,
    PRIMARY KEY (model, alias, at, number)
) PARTITION BY RANGE (at);

CREATE VIEW shown_decisions AS
SELECT d.model, d.alias, d.at, d.number, d.id, d.asked_by, d.version, v.sha256, d.inputs, d.prediction, d.score, d.grade, d.reasons,
    (SELECT to_json(s) FROM shadow_scores s
     WHERE s.model = d.model AND s.alias = d.alias AND s.at = d.at AND s.number = d.number)::json AS shadow
FROM decisions d JOIN model_versions v ON v.model = d.model AND v.version = d.version;

-- Makes the partitions of a moment's month in UTC. Attaching one waits for no reader, as CREATE TABLE ... PARTITION OF would.
-- +goose StatementBegin
CREATE FUNCTION open_log_month(moment timestamptz) RETURNS void LANGUAGE plpgsql SET timezone = 'UTC' AS $$
DECLARE
    month  timestamptz := date_trunc('month', moment);
    parent text;
    child  text;
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('log months'), 0);
    FOREACH parent IN ARRAY ARRAY['decisions', 'shadow_scores'] LOOP
        child := parent || to_char(month, '_YYYY_MM');
        IF NOT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = child) THEN
            EXECUTE format('CREATE TABLE %I (LIKE %I)', child, parent);
            EXECUTE format('ALTER TABLE %I ATTACH PARTITION %I FOR VALUES FROM (%L) TO (%L)', parent, child, month, month + interval '1 month');
        END IF;
    END LOOP;
END $$;
-- +goose StatementEnd

-- Drops the empty partitions of the months before a moment's. Scores would queue behind its lock, so it does not wait for one.
-- +goose StatementBegin
CREATE FUNCTION drop_empty_log_months(moment timestamptz) RETURNS void LANGUAGE plpgsql SET timezone = 'UTC' SET lock_timeout = '20ms' AS $$
DECLARE
    child  regclass;
    empty  boolean;
    unused regclass[];
BEGIN
    FOR child IN
        SELECT inhrelid FROM pg_inherits WHERE inhparent IN ('decisions'::regclass, 'shadow_scores'::regclass)
            AND right(inhrelid::regclass::text, 7) < to_char(moment, 'YYYY_MM')
    LOOP
        EXECUTE format('SELECT NOT EXISTS (SELECT FROM %s)', child) INTO empty;
        IF empty THEN
            unused := unused || child;
        END IF;
    END LOOP;
    IF unused IS NOT NULL THEN
        EXECUTE 'DROP TABLE ' || array_to_string(unused, ', ');
    END IF;
EXCEPTION WHEN lock_not_available OR undefined_table THEN
    RETURN; -- the next pass tries again
END $$;
-- +goose StatementEnd
