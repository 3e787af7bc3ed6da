-- +goose Up

CREATE TABLE webhooks (
    name   text PRIMARY KEY,
    url    text NOT NULL,
    events text[] NOT NULL, -- every event if empty
    secret text NOT NULL    -- signing needs it whole, so it cannot be hashed
);

CREATE TABLE webhook_deliveries (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    webhook      text NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    message_id   text NOT NULL DEFAULT 'msg_' || gen_random_uuid(),
    event        text NOT NULL,
    payload      json NOT NULL,
    state        text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'delivered', 'failed')),
    attempts     integer NOT NULL DEFAULT 0,
    outcome      text NOT NULL DEFAULT '', -- of the last attempt
    created_at   timestamptz NOT NULL DEFAULT now(),
    attempted_at timestamptz
);
CREATE INDEX ON webhook_deliveries (webhook, id);
CREATE INDEX ON webhook_deliveries (attempted_at);
