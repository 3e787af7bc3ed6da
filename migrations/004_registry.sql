-- +goose Up

-- The audit log's last entry, kept apart so that a log cut short shows.
CREATE TABLE audit_head (
    seq  bigint NOT NULL,
    hash text NOT NULL
);
INSERT INTO audit_head VALUES (0, '');
CREATE TRIGGER permanent BEFORE INSERT OR DELETE OR TRUNCATE ON audit_head EXECUTE FUNCTION refuse_change();

CREATE TABLE models (
    name    text PRIMARY KEY,
    version integer NOT NULL -- the latest
);

CREATE TABLE policies (
    model    text NOT NULL REFERENCES models,
    revision integer NOT NULL, -- the latest is in force
    rules    json NOT NULL,
    set_by   text NOT NULL,
    set_at   timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (model, revision)
);
CREATE TRIGGER permanent BEFORE UPDATE OR DELETE OR TRUNCATE ON policies EXECUTE FUNCTION refuse_change();

CREATE TABLE model_versions (
    model        text NOT NULL REFERENCES models,
    version      integer NOT NULL,
    sha256       text NOT NULL,
    document     bytea NOT NULL, -- model.json, byte for byte
    lineage      jsonb NOT NULL,
    contributors text[] NOT NULL,
    evidence     json NOT NULL,
    training     bytea NOT NULL, -- JSON: which rows it has seen
    held         text NOT NULL, -- why it was not let through as routine
    created_at   timestamptz NOT NULL DEFAULT now(),

    state        text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'approved', 'rejected', 'revoked', 'expired')),
    policy       integer, -- with the gates, fixed when it is approved or rejected
    gates        json,
    settled_by   bigint NOT NULL DEFAULT 0, -- the review that last took effect
    approved_at  timestamptz,
    revoked_at   timestamptz,
    expires_at   timestamptz,
    warn_at      timestamptz, -- null once its owners have been warned
    PRIMARY KEY (model, version),
    FOREIGN KEY (model, policy) REFERENCES policies
);
CREATE INDEX ON model_versions (created_at) WHERE state = 'pending';
CREATE INDEX ON model_versions (least(warn_at, expires_at)) WHERE state = 'approved';
CREATE TRIGGER permanent
    BEFORE DELETE OR TRUNCATE OR UPDATE OF model, version, sha256, document, lineage, contributors, evidence, training, held, created_at
    ON model_versions EXECUTE FUNCTION refuse_change();

CREATE TABLE reviews (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    model        text NOT NULL,
    version      integer NOT NULL,
    sha256       text NOT NULL,
    decision     text NOT NULL,
    comment      text NOT NULL,
    conditions   text NOT NULL,
    override     text NOT NULL,
    failed_gates text[] NOT NULL,
    policy       integer NOT NULL,
    expires_at   timestamptz,
    reviewer     text NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT clock_timestamp(),
    FOREIGN KEY (model, version) REFERENCES model_versions,
    FOREIGN KEY (model, policy) REFERENCES policies
);
CREATE INDEX ON reviews (model, version);
CREATE TRIGGER permanent BEFORE UPDATE OR DELETE OR TRUNCATE ON reviews EXECUTE FUNCTION refuse_change();

CREATE TABLE aliases (
    model   text NOT NULL,
    alias   text NOT NULL,
    version integer NOT NULL,
    PRIMARY KEY (model, alias),
    FOREIGN KEY (model, version) REFERENCES model_versions
);

CREATE TABLE alias_moves (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    model    text NOT NULL,
    alias    text NOT NULL,
    version  integer NOT NULL,
    rollback boolean NOT NULL,
    moved_by text NOT NULL,
    moved_at timestamptz NOT NULL DEFAULT clock_timestamp(), -- under the model's lock, so in the order of id
    FOREIGN KEY (model, version) REFERENCES model_versions
);
CREATE INDEX ON alias_moves (model, alias, id);
CREATE TRIGGER permanent BEFORE UPDATE OR DELETE OR TRUNCATE ON alias_moves EXECUTE FUNCTION refuse_change();

CREATE TABLE reproductions (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    model        text NOT NULL,
    version      integer NOT NULL,
    state        text NOT NULL DEFAULT 'queued' CHECK (state IN ('queued', 'running', 'matched', 'differed', 'failed')),
    detail       text NOT NULL DEFAULT '',
    sha256       text NOT NULL DEFAULT '',
    build        text NOT NULL DEFAULT '',
    requested_by text NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT now(),
    finished_at  timestamptz,
    FOREIGN KEY (model, version) REFERENCES model_versions
);
CREATE INDEX ON reproductions (model, version);
CREATE INDEX ON reproductions (id) WHERE state = 'running';

-- A version as it stands now: expired from the very moment, whether or not a
-- runner has recorded that, and while pending under the policy in force.
CREATE VIEW standings AS
SELECT v.model, v.version, v.sha256, v.lineage, v.contributors, v.evidence, v.held, v.created_at,
    v.gates, v.settled_by, v.approved_at, v.revoked_at, v.expires_at, v.warn_at,
    (CASE WHEN v.state = 'approved' AND v.expires_at <= statement_timestamp() THEN 'expired' ELSE v.state END)::text AS state,
    v.state AS recorded_state, p.revision, p.rules, p.set_by, p.set_at,
    ARRAY(SELECT r.reviewer FROM reviews r
          WHERE r.model = v.model AND r.version = v.version AND r.decision = 'approve' AND r.policy = p.revision
            AND coalesce(r.expires_at, 'infinity') >= coalesce(v.approved_at, statement_timestamp()) ORDER BY r.id)::text[] AS approvers,
    ARRAY(SELECT r.conditions FROM reviews r
          WHERE r.model = v.model AND r.version = v.version AND r.conditions <> '' GROUP BY r.conditions ORDER BY min(r.id))::text[] AS conditions,
    ARRAY(SELECT a.alias FROM aliases a WHERE a.model = v.model AND a.version = v.version ORDER BY a.alias)::text[] AS aliases,
    coalesce((SELECT a.version FROM aliases a WHERE a.model = v.model AND a.alias = 'champion'), 0)::integer AS champion
FROM model_versions v
JOIN policies p ON p.model = v.model AND p.revision = coalesce(v.policy, (SELECT max(l.revision) FROM policies l WHERE l.model = v.model));
