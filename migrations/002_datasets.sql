-- +goose Up

CREATE TABLE datasets (
    name       text PRIMARY KEY,
    version    integer NOT NULL DEFAULT 0, -- the latest
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE dataset_versions (
    dataset      text NOT NULL REFERENCES datasets,
    version      integer NOT NULL,
    sha256       text NOT NULL,
    row_count    integer NOT NULL,
    mode         text NOT NULL,
    time_column  text NOT NULL,
    id_column    text NOT NULL,
    columns      jsonb NOT NULL,
    read_options jsonb NOT NULL,
    notices      jsonb NOT NULL,
    contributors text[] NOT NULL,
    created_by   text NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (dataset, version)
);
CREATE TRIGGER permanent BEFORE UPDATE ON dataset_versions EXECUTE FUNCTION refuse_change();

-- A part is a run of a version's rows, within one month if it has a time column.
CREATE TABLE dataset_parts (
    dataset   text NOT NULL,
    version   integer NOT NULL,
    position  integer NOT NULL,
    month     integer NOT NULL, -- months since year 0; 0 for none
    row_count integer NOT NULL,
    chunks    bytea[] NOT NULL, -- one for each column, then the rows' observation dates
    PRIMARY KEY (dataset, version, position),
    FOREIGN KEY (dataset, version) REFERENCES dataset_versions
);
CREATE TRIGGER permanent BEFORE UPDATE ON dataset_parts EXECUTE FUNCTION refuse_change();

-- A chunk is one column of one part, shared by every version that holds it.
CREATE TABLE chunks (
    dataset text NOT NULL REFERENCES datasets,
    hash    bytea NOT NULL,
    data    bytea NOT NULL,
    PRIMARY KEY (dataset, hash)
);
ALTER TABLE chunks ALTER data SET STORAGE EXTERNAL; -- already compressed

CREATE TABLE connections (
    name       text PRIMARY KEY,
    url        text NOT NULL,
    address    text NOT NULL, -- the part of url that may be shown
    updated_by text NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE dataset_sources (
    dataset     text PRIMARY KEY REFERENCES datasets,
    connection  text NOT NULL REFERENCES connections,
    query       text NOT NULL,
    mode        text NOT NULL,
    time_column text NOT NULL,
    id_column   text NOT NULL,
    updated_by  text NOT NULL,
    updated_at  timestamptz NOT NULL DEFAULT now()
);
