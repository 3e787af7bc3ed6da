-- +goose Up

-- Both are null for a version that release 0.1.0 made.
ALTER TABLE model_versions
    ADD comparisons json, -- with the versions, other than the champion, that it might replace
    ADD profile json;     -- what a routine retrain of it must resemble
CREATE TRIGGER permanent_too BEFORE UPDATE OF comparisons, profile ON model_versions EXECUTE FUNCTION refuse_change();

ALTER TABLE policies
    ADD loosened text[] NOT NULL DEFAULT '{}', -- the keys in which it asks less than the revision before
    ADD agreed_by text[] NOT NULL DEFAULT '{}';

-- One validator's agreement to rules that are looser than a revision.
CREATE TABLE policy_agreements (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    model     text NOT NULL,
    revision  integer NOT NULL,
    rules     json NOT NULL,
    agreed_by text NOT NULL,
    agreed_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    FOREIGN KEY (model, revision) REFERENCES policies
);
CREATE INDEX ON policy_agreements (model, revision);
CREATE TRIGGER permanent BEFORE UPDATE OR DELETE OR TRUNCATE ON policy_agreements EXECUTE FUNCTION refuse_change();

ALTER TABLE reviews
    ADD basis text NOT NULL DEFAULT '', -- empty in a review that release 0.1.0 recorded
    ADD against integer NOT NULL DEFAULT 0, -- the version that the gates compared it with
    ADD took_effect boolean NOT NULL DEFAULT false; -- it was the last that its decision needed
ALTER TABLE reviews DISABLE TRIGGER permanent;
UPDATE reviews r
SET against = coalesce((v.evidence -> 'champion' ->> 'version')::integer, 0),
    took_effect = EXISTS (
        SELECT FROM audit_log l
        WHERE l.subject = 'models/' || r.model || '/versions/' || r.version AND l.action <> 'version.reviewed'
            AND l.detail -> 'seals' -> (l.subject || '/reviews/' || r.id) IS NOT NULL)
FROM model_versions v WHERE v.model = r.model AND v.version = r.version;
ALTER TABLE reviews ENABLE TRIGGER permanent;
CREATE INDEX ON reviews (model, sha256, id);

-- The approvals, rejections and revocations by people that took effect.
CREATE VIEW decisions_by_people AS
SELECT id, model, version, sha256, decision, reviewer, comment, created_at FROM reviews
WHERE took_effect AND decision IN ('approve', 'reject', 'revoke') AND reviewer <> '(runner)';

-- The loosenings up to a revision that came after the last approval by people before a moment.
-- +goose StatementBegin
CREATE FUNCTION loosenings(of_model text, through integer, moment timestamptz) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT json_agg(json_build_object('revision', p.revision, 'keys', p.loosened, 'agreed_by', p.agreed_by, 'set_at', p.set_at)
            ORDER BY p.revision)
        FROM policies p
        WHERE p.model = of_model AND p.revision <= through AND p.loosened <> '{}' AND NOT EXISTS (
            SELECT FROM decisions_by_people d
            WHERE d.model = of_model AND d.decision = 'approve' AND d.created_at BETWEEN p.set_at AND moment));
END $$;
-- +goose StatementEnd

-- A function, so that red_outcome_alerts can be dropped and made again without standings.
-- +goose StatementBegin
CREATE FUNCTION red_outcome_messages(of_model text, of_version integer) RETURNS text[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(SELECT a.message FROM red_outcome_alerts a WHERE a.model = of_model AND a.version = of_version ORDER BY a.id);
END $$;
-- +goose StatementEnd

-- A version as it stands now, with all that bears on a decision about it. It is expired from the
-- very moment, whether or not a runner has recorded that, and while pending under the policy in force.
DROP VIEW standings;
CREATE VIEW standings AS
SELECT v.model, v.version, v.sha256, v.lineage, v.contributors, v.evidence, v.comparisons, v.held, v.created_at,
    v.gates, v.settled_by, v.approved_at, v.revoked_at, v.expires_at, v.warn_at,
    (CASE WHEN v.state = 'approved' AND v.expires_at <= statement_timestamp() THEN 'expired' ELSE v.state END)::text AS state,
    v.state AS recorded_state, p.revision, p.rules, p.set_by, p.set_at,
    statement_timestamp()::timestamptz AS read_at,
    (SELECT max(l.revision) FROM policies l WHERE l.model = v.model)::integer AS revision_in_force,
    loosenings(v.model, p.revision, v.created_at)::json AS loosenings,
    red_outcome_messages(v.model, v.version)::text[] AS red_alerts,
    ARRAY(SELECT a.alias FROM aliases a WHERE a.model = v.model AND a.version = v.version ORDER BY a.alias)::text[] AS aliases,
    (SELECT json_agg(json_build_object('id', r.id, 'decision', r.decision, 'reviewer', r.reviewer, 'conditions', r.conditions,
            'failed_gates', r.failed_gates, 'policy_revision', r.policy, 'basis', r.basis, 'against', r.against,
            'took_effect', r.took_effect, 'expires_at', r.expires_at, 'created_at', r.created_at) ORDER BY r.id)
     FROM reviews r WHERE r.model = v.model AND r.version = v.version)::json AS reviews,
    (SELECT to_json(d) FROM decisions_by_people d WHERE d.model = v.model AND d.sha256 = v.sha256
     ORDER BY d.id DESC LIMIT 1)::json AS last_decision,
    (SELECT json_build_object('version', c.version, 'sha256', c.sha256, 'evidence', c.evidence, 'comparisons', c.comparisons)
     FROM aliases a JOIN model_versions c ON c.model = a.model AND c.version = a.version
     WHERE v.state = 'pending' AND a.model = v.model AND a.alias = 'champion' AND c.state <> 'revoked')::json AS champion
FROM model_versions v
JOIN policies p ON p.model = v.model AND p.revision = coalesce(v.policy, (SELECT max(l.revision) FROM policies l WHERE l.model = v.model));
