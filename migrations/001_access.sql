-- +goose Up

-- +goose StatementBegin
CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% on % is not allowed: its rows are a permanent record', TG_OP, TG_TABLE_NAME;
END $$;
-- +goose StatementEnd

CREATE TABLE users (
    name          text PRIMARY KEY,
    roles         text[] NOT NULL,
    disabled      boolean NOT NULL DEFAULT false,
    password_hash bytea,
    created_at    timestamptz NOT NULL DEFAULT now()
);
-- In a review, "Admin" must not pass for "admin".
CREATE UNIQUE INDEX ON users (lower(name));

CREATE TABLE tokens (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_name  text NOT NULL REFERENCES users,
    name       text NOT NULL,
    hash       bytea NOT NULL UNIQUE,
    issued_by  text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    revoked_at timestamptz
);
CREATE UNIQUE INDEX ON tokens (user_name, name) WHERE revoked_at IS NULL;

CREATE TABLE sign_in_links (
    user_name  text PRIMARY KEY REFERENCES users,
    hash       bytea NOT NULL UNIQUE,
    issued_by  text NOT NULL,
    expires_at timestamptz NOT NULL
);

CREATE TABLE sessions (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_name  text NOT NULL REFERENCES users,
    hash       bytea NOT NULL UNIQUE,
    link_from  text, -- who issued the link that began it; null for a password
    recovering boolean NOT NULL, -- it may set a password without knowing the last
    expires_at timestamptz NOT NULL
);

CREATE TABLE password_attempts (
    name_hash bytea PRIMARY KEY, -- of the name as typed, which may be a password by mistake
    attempts  integer NOT NULL,
    resets_at timestamptz NOT NULL
);
CREATE INDEX ON password_attempts (resets_at);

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
