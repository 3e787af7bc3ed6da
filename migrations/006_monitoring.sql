-- +goose Up

-- A monitor is what a version is compared with, and its latest check.
CREATE TABLE monitors (
    model      text NOT NULL,
    version    integer NOT NULL,
    dataset    text NOT NULL,
    spec       text NOT NULL,
    reference  bytea NOT NULL, -- JSON
    dated      boolean NOT NULL, -- whether the spec has a time column
    queued     integer NOT NULL DEFAULT 0, -- the latest version of the dataset that a job was made for
    checked    integer NOT NULL DEFAULT 0, -- and the latest that was checked
    checked_at timestamptz,
    error      text NOT NULL DEFAULT '',
    months     bytea NOT NULL DEFAULT '[]', -- JSON
    PRIMARY KEY (model, version),
    FOREIGN KEY (model, version) REFERENCES model_versions
);
CREATE TRIGGER permanent BEFORE DELETE OR UPDATE OF model, version, dataset, spec, reference
    ON monitors EXECUTE FUNCTION refuse_change();

CREATE TABLE live_counts (
    model   text NOT NULL,
    alias   text NOT NULL,
    day     text NOT NULL, -- YYYY-MM-DD in UTC
    version integer NOT NULL,
    counts  bigint[] NOT NULL, -- the bins of each of the reference's distributions in turn
    PRIMARY KEY (model, alias, day, version),
    FOREIGN KEY (model, version) REFERENCES monitors
);

CREATE TABLE alerts (
    id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    model           text NOT NULL,
    version         integer NOT NULL,
    alias           text NOT NULL, -- empty unless it is about live scores
    kind            text NOT NULL,
    variable        text NOT NULL,
    level           text NOT NULL,
    since           text NOT NULL, -- a month or a day
    until           text NOT NULL,
    message         text NOT NULL,
    ongoing         boolean NOT NULL,
    raised_at       timestamptz NOT NULL DEFAULT now(),
    acknowledged_by text NOT NULL DEFAULT '',
    acknowledged_at timestamptz,
    comment         text NOT NULL DEFAULT '',
    FOREIGN KEY (model, version) REFERENCES monitors
);
CREATE INDEX ON alerts (model, version, alias);

CREATE VIEW served_aliases AS
SELECT a.model, a.alias, a.version FROM aliases a JOIN model_versions v USING (model, version) WHERE v.state = 'approved';

-- An alert stops being ongoing when its version is no longer served.
CREATE VIEW shown_alerts AS
SELECT id, model, version, alias, kind, variable, level, since, until, message,
       (ongoing AND EXISTS (
           SELECT FROM served_aliases s WHERE s.model = a.model AND s.version = a.version AND a.alias IN ('', s.alias)
       ))::boolean AS ongoing,
       raised_at, acknowledged_by, acknowledged_at, comment
FROM alerts a;
