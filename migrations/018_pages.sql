-- +goose Up

-- A form of the pages that has acted, or is acting.
CREATE TABLE form_receipts (
    id         bytea PRIMARY KEY,
    reply      bytea, -- null while it acts; encrypted with a key that only the form holds
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON form_receipts (created_at);

CREATE INDEX ON webhook_deliveries (webhook) WHERE state <> 'delivered';
CREATE INDEX ON webhook_deliveries (webhook, attempted_at);
CREATE VIEW shown_webhooks AS
SELECT w.name, w.host, w.events, w.gone,
    (CASE WHEN w.gone THEN 'gone' ELSE coalesce((
        SELECT CASE d.state WHEN 'delivered' THEN 'healthy' ELSE 'failing' END FROM webhook_deliveries d
        WHERE d.webhook = w.name AND d.attempted_at IS NOT NULL ORDER BY d.attempted_at DESC LIMIT 1), 'untried') END)::text AS health,
    (SELECT count(*) FROM webhook_deliveries d WHERE d.webhook = w.name AND d.state <> 'delivered' AND d.attempts > 0)::integer AS undelivered
FROM webhooks w;

-- The last move of an alias that is gone. Its settings stay, so that its old decisions are still deleted in time.
ALTER TABLE alias_moves ADD removed boolean NOT NULL DEFAULT false;
ALTER TABLE alias_settings DROP CONSTRAINT alias_settings_model_alias_fkey;

ALTER TABLE dataset_versions ADD months jsonb NOT NULL DEFAULT '{}'; -- those that it added, restated and dropped

-- A version's standing now says whether a later one has been approved.
CREATE OR REPLACE VIEW standings AS
SELECT v.*,
    (SELECT json_agg(json_build_object('id', f.id, 'title', f.title, 'raised_by', f.raised_by, 'raised_at', f.raised_at) ORDER BY f.id)
     FROM findings f WHERE f.model = v.model AND f.severity = 'high' AND f.closed_at IS NULL)::json AS high_findings,
    (SELECT to_json(d) FROM decisions_by_people d JOIN model_versions o ON o.model = d.model AND o.version = d.version
     WHERE d.model = v.model AND o.lineage ->> 'external' = v.lineage ->> 'external'
     ORDER BY d.id DESC LIMIT 1)::json AS last_external_decision,
    (SELECT coalesce(max(l.version), 0) FROM model_versions l
     WHERE v.recorded_state = 'pending' AND l.model = v.model AND l.version > v.version AND l.state = 'approved')::integer AS superseded_by
FROM version_records v;
