-- +goose Up

-- A check covers every version that a model has served. Its row here is also the lock on the model's alerts.
CREATE TABLE model_checks (
    model   text PRIMARY KEY REFERENCES models,
    queued  bigint NOT NULL DEFAULT 0, -- the latest of check_stamps that a job was made for
    checked bigint NOT NULL DEFAULT 0 -- and the latest that was checked
);
ALTER TABLE monitors DROP queued;

-- A number that rises with each move of a model's aliases, and each version of a dataset that it is checked on.
CREATE VIEW check_stamps AS
SELECT m.model, (max(s.last_move) + sum(d.version))::bigint AS stamp
FROM (SELECT model, version, max(id) AS last_move FROM alias_moves GROUP BY model, version) s
JOIN monitors m ON m.model = s.model AND m.version = s.version
JOIN datasets d ON d.name = m.dataset
GROUP BY m.model HAVING bool_or(m.dated);

-- When each month first came into a model's data.
CREATE TABLE month_arrivals (
    model      text NOT NULL REFERENCES models,
    month      text NOT NULL, -- YYYY-MM
    arrived_at timestamptz NOT NULL,
    PRIMARY KEY (model, month)
);

-- An alert is one cause, across measures and versions.
ALTER TABLE alerts
    ADD measures  jsonb NOT NULL DEFAULT '[]',
    ADD versions  integer[] NOT NULL DEFAULT '{}',
    ADD outlasts  boolean NOT NULL DEFAULT false; -- it waits to be acknowledged even once it has ended
UPDATE alerts a SET
    measures = jsonb_build_array(jsonb_build_object('kind', s.kind, 'variable', s.variable, 'level', s.level, 'since', s.since)),
    versions = ARRAY[s.version], ongoing = s.ongoing, outlasts = s.ongoing AND s.level = 'red'
FROM shown_alerts s WHERE s.id = a.id;

CREATE TABLE alert_comments (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    alert      bigint NOT NULL REFERENCES alerts,
    author     text NOT NULL,
    comment    text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON alert_comments (alert);
CREATE TRIGGER permanent BEFORE UPDATE OR DELETE OR TRUNCATE ON alert_comments EXECUTE FUNCTION refuse_change();
INSERT INTO alert_comments (alert, author, comment, created_at)
SELECT id, acknowledged_by, comment, acknowledged_at FROM alerts WHERE acknowledged_at IS NOT NULL ORDER BY acknowledged_at;

DROP VIEW shown_alerts;
DROP VIEW served_aliases;

-- No later day can clear an alert on the live scores of an alias that is gone, so that ends it.
CREATE VIEW shown_alerts AS
SELECT a.id, a.model, a.version, a.versions, a.alias, a.kind, a.variable, a.measures, a.level, a.since, a.until, a.message,
    s.ongoing::boolean AS ongoing, a.outlasts, (a.acknowledged_at IS NULL AND (s.ongoing OR a.outlasts))::boolean AS waiting,
    a.raised_at, a.acknowledged_by, a.acknowledged_at, a.comment,
    (SELECT coalesce(json_agg(json_build_object('author', c.author, 'comment', c.comment, 'created_at', c.created_at) ORDER BY c.id), '[]')
     FROM alert_comments c WHERE c.alert = a.id)::json AS comments
FROM alerts a, LATERAL (
    SELECT a.ongoing AND (a.alias = '' OR EXISTS (SELECT FROM aliases l WHERE l.model = a.model AND l.alias = a.alias)) AS ongoing
) s;

-- The open red alerts on performance or calibration, once for each version that they were found on.
-- The registry reads this in its own transactions: by model and version to ask about a version,
-- or by model alone to ask about all that the model has served.
CREATE VIEW red_outcome_alerts AS
SELECT id, model, unnest(versions)::integer AS version, kind, message FROM alerts
WHERE ongoing AND level = 'red' AND kind IN ('performance', 'calibration');
