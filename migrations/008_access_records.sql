-- +goose Up

-- How many of the log's entries record no change. The rest stand for the state of the database.
ALTER TABLE audit_head ADD notes bigint NOT NULL DEFAULT 0;
CREATE INDEX ON audit_log (subject, actor, action, at);

-- The others who could hold a token: whoever issued it, or the credential that it was issued with.
ALTER TABLE tokens ADD issuers text[] NOT NULL DEFAULT '{}';
UPDATE tokens SET issuers = ARRAY[issued_by] WHERE issued_by <> user_name;
