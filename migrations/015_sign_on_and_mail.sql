-- +goose Up

-- Single sign-on is on while this has its one row. Only the operator writes it.
CREATE TABLE single_sign_on (
    one      boolean PRIMARY KEY DEFAULT true CHECK (one),
    settings jsonb NOT NULL
);

ALTER TABLE users
    ADD email text NOT NULL DEFAULT '',
    ADD issuer text NOT NULL DEFAULT '', -- with the subject, who this is at a provider
    ADD subject text NOT NULL DEFAULT '',
    ADD confirmed_until timestamptz, -- null unless the provider's last answer vouched for the person
    ADD recheck_at timestamptz; -- null if there is no refresh token to ask the provider with
CREATE UNIQUE INDEX ON users (issuer, subject) WHERE issuer <> '';

-- A person issued it to themselves, while the provider vouched for them.
ALTER TABLE tokens ADD vouched boolean NOT NULL DEFAULT false;
ALTER TABLE sessions ADD vouched boolean NOT NULL DEFAULT false, ADD emergency boolean NOT NULL DEFAULT false;
ALTER TABLE sign_in_links ADD emergency boolean NOT NULL DEFAULT false;

-- The users, with what single sign-on makes of each.
CREATE VIEW accounts AS
SELECT u.name, u.roles, u.disabled, u.password_hash, u.email, u.subject, u.confirmed_until,
    coalesce(u.confirmed_until > now(), false)::boolean AS confirmed,
    (CASE
        WHEN s.one IS NULL THEN ''
        WHEN u.issuer = s.settings ->> 'issuer' THEN 'person'
        WHEN u.roles = '{client}' OR s.settings -> 'systems' ? u.name THEN 'system'
        ELSE 'suspended'
    END)::text AS kind
FROM users u LEFT JOIN single_sign_on s ON true;

-- Mail is on while this has its one row. The server's whole URL is among the secrets.
CREATE TABLE mail_settings (
    one     boolean PRIMARY KEY DEFAULT true CHECK (one),
    host    text NOT NULL,
    sender  text NOT NULL,
    site    text NOT NULL,
    copy_to text NOT NULL
);

CREATE TABLE mail_messages (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    occasion     text NOT NULL, -- the same for all the messages about one event
    event        text NOT NULL,
    recipient    text NOT NULL,
    subject      text NOT NULL,
    body         text NOT NULL,
    message_id   text NOT NULL DEFAULT gen_random_uuid()::text,
    state        text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'delivered', 'failed')),
    attempts     integer NOT NULL DEFAULT 0,
    outcome      text NOT NULL DEFAULT '', -- of the last attempt
    created_at   timestamptz NOT NULL DEFAULT now(),
    attempted_at timestamptz
);
CREATE UNIQUE INDEX ON mail_messages (occasion, lower(recipient));
CREATE INDEX ON mail_messages (attempted_at);
