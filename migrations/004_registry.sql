-- +goose Up

CREATE TABLE models (
    name    text PRIMARY KEY,
    version integer NOT NULL -- the latest
);

CREATE TABLE model_versions (
    model        text NOT NULL REFERENCES models,
    version      integer NOT NULL,
    state        text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'approved', 'rejected', 'revoked')),
    sha256       text NOT NULL,
    document     bytea NOT NULL, -- model.json, byte for byte
    lineage      jsonb NOT NULL,
    contributors text[] NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (model, version)
);
CREATE TRIGGER permanent BEFORE DELETE OR UPDATE OF model, version, sha256, document, lineage, contributors
    ON model_versions EXECUTE FUNCTION refuse_change();

CREATE TABLE reviews (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    model      text NOT NULL,
    version    integer NOT NULL,
    sha256     text NOT NULL,
    decision   text NOT NULL,
    comment    text NOT NULL,
    reviewer   text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    FOREIGN KEY (model, version) REFERENCES model_versions
);
CREATE INDEX ON reviews (model, version);
CREATE TRIGGER permanent BEFORE UPDATE OR DELETE ON reviews EXECUTE FUNCTION refuse_change();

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
    moved_by text NOT NULL,
    moved_at timestamptz NOT NULL DEFAULT clock_timestamp(), -- under the model's lock, so in the order of id
    FOREIGN KEY (model, version) REFERENCES model_versions
);
CREATE INDEX ON alias_moves (model, alias, id);
CREATE TRIGGER permanent BEFORE UPDATE OR DELETE ON alias_moves EXECUTE FUNCTION refuse_change();
