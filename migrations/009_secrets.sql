-- +goose Up

CREATE TABLE secrets (
    name   text PRIMARY KEY, -- connections/NAME or webhooks/NAME
    key_id text NOT NULL,    -- empty from this step until the process that took it has encrypted the value
    value  bytea NOT NULL
);
INSERT INTO secrets SELECT 'connections/' || name, '', convert_to(url, 'UTF8') FROM connections;
INSERT INTO secrets SELECT 'webhooks/' || name, '', convert_to(json_build_object('url', url, 'secret', secret)::text, 'UTF8') FROM webhooks;

-- It has a row while Postgres's files may hold traces of unencrypted secrets, even of deleted ones.
CREATE TABLE secret_traces (noted_at timestamptz NOT NULL DEFAULT now());
INSERT INTO secret_traces SELECT now()
WHERE EXISTS (SELECT FROM secrets) OR EXISTS (SELECT FROM audit_log WHERE action IN ('connection.saved', 'webhook.saved'));

-- USING writes each table to a new file, without its dropped columns and old row versions.
ALTER TABLE connections DROP COLUMN url, ALTER COLUMN address TYPE text USING address || '';
ALTER TABLE webhooks DROP COLUMN secret, ALTER COLUMN url TYPE text USING coalesce(substring(url FROM '//(?:[^/?#]*@)?([^/?#]*)'), '');
ALTER TABLE webhooks RENAME COLUMN url TO host;

ALTER TABLE webhooks
    ADD COLUMN gone boolean NOT NULL DEFAULT false, -- its receiver answered 410
    ADD COLUMN retry_after timestamptz;             -- its receiver asked for no request before then
