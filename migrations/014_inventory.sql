-- +goose Up

ALTER TABLE models
    ADD owner text NOT NULL DEFAULT '',
    ADD purpose text NOT NULL DEFAULT '',
    ADD tier integer NOT NULL DEFAULT 0, -- 0 until one is given
    ADD limits text NOT NULL DEFAULT '',
    ADD described_by text NOT NULL DEFAULT '';

CREATE TABLE findings (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    model      text NOT NULL REFERENCES models,
    title      text NOT NULL,
    detail     text NOT NULL,
    severity   text NOT NULL CHECK (severity IN ('low', 'medium', 'high')),
    owner      text NOT NULL,
    due_from   timestamptz NOT NULL, -- the start of its due date, in UTC
    raised_by  text NOT NULL,
    raised_at  timestamptz NOT NULL DEFAULT clock_timestamp(),

    announced  boolean NOT NULL DEFAULT false, -- as overdue
    closed_by  text NOT NULL DEFAULT '',
    closed_at  timestamptz,
    resolution text NOT NULL DEFAULT ''
);
CREATE INDEX ON findings (model, id);
CREATE INDEX ON findings (due_from) WHERE closed_at IS NULL;
CREATE TRIGGER permanent
    BEFORE DELETE OR TRUNCATE OR UPDATE OF model, title, detail, severity, owner, due_from, raised_by, raised_at
    ON findings EXECUTE FUNCTION refuse_change();

CREATE VIEW inventory AS
SELECT m.*, (SELECT count(*) FROM findings f WHERE f.model = m.name AND f.closed_at IS NULL)::integer AS open_findings
FROM models m;

-- A version's standing now takes in its model's open high findings. A model that was built elsewhere has
-- another model.json on each dataset, so the last decision on it is found by its own hash.
ALTER TABLE standings RENAME TO version_records;
CREATE VIEW standings AS
SELECT v.*,
    (SELECT json_agg(json_build_object('id', f.id, 'title', f.title, 'raised_by', f.raised_by, 'raised_at', f.raised_at) ORDER BY f.id)
     FROM findings f WHERE f.model = v.model AND f.severity = 'high' AND f.closed_at IS NULL)::json AS high_findings,
    (SELECT to_json(d) FROM decisions_by_people d JOIN model_versions o ON o.model = d.model AND o.version = d.version
     WHERE d.model = v.model AND o.lineage ->> 'external' = v.lineage ->> 'external'
     ORDER BY d.id DESC LIMIT 1)::json AS last_external_decision
FROM version_records v;
