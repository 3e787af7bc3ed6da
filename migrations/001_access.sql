-- +goose Up

-- +goose StatementBegin
CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% on % is not allowed: its rows are a permanent record', TG_OP, TG_TABLE_NAME;
END $$;
-- +goose StatementEnd

CREATE TABLE users (
    name       text PRIMARY KEY,
    roles      text[] NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
-- In a review, "Admin" must not pass for "admin".
CREATE UNIQUE INDEX ON users (lower(name));

CREATE TABLE tokens (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_name  text NOT NULL REFERENCES users,
    hash       bytea NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);

CREATE TABLE audit_log (
    seq     bigint PRIMARY KEY,
    at      timestamptz NOT NULL,
    actor   text NOT NULL,
    action  text NOT NULL,
    subject text NOT NULL,
    detail  json NOT NULL, -- not jsonb, which would rewrite the hashed bytes
    hash    text NOT NULL
);
CREATE TRIGGER permanent BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_log EXECUTE FUNCTION refuse_change();
