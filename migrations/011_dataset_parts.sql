-- +goose Up

-- The versions whose rows retention has removed. Until now they were those with no parts.
CREATE TABLE pruned_versions (
    dataset text NOT NULL,
    version integer NOT NULL,
    PRIMARY KEY (dataset, version),
    FOREIGN KEY (dataset, version) REFERENCES dataset_versions
);
INSERT INTO pruned_versions
SELECT dataset, version FROM dataset_versions EXCEPT SELECT dataset, version FROM dataset_parts;

ALTER TABLE dataset_parts RENAME TO parts_by_version;
ALTER INDEX dataset_parts_pkey RENAME TO parts_by_version_pkey;

-- A part is a run of rows, within one month if its versions have a time column.
-- It has one row here for all the consecutive versions that hold it.
CREATE TABLE dataset_parts (
    dataset   text NOT NULL,
    version   integer NOT NULL, -- the first that holds it
    until     integer,          -- the first after that which does not; null while the latest does
    month     integer NOT NULL, -- months since year 0; 0 for none
    position  integer NOT NULL, -- within the month
    row_count integer NOT NULL,
    chunks    bytea[] NOT NULL, -- one for each column, then the rows' observation dates
    PRIMARY KEY (dataset, version, month, position),
    FOREIGN KEY (dataset, version) REFERENCES dataset_versions
);
CREATE TRIGGER permanent BEFORE UPDATE OF dataset, version, month, position, row_count, chunks ON dataset_parts
EXECUTE FUNCTION refuse_change();
CREATE TRIGGER ends_once BEFORE UPDATE OF until ON dataset_parts
FOR EACH ROW WHEN (OLD.until IS NOT NULL) EXECUTE FUNCTION refuse_change();

-- Within a run of consecutive versions, a version less its rank is constant.
INSERT INTO dataset_parts
SELECT p.dataset, min(p.version), nullif(max(p.version), d.version) + 1, p.month, p.place, p.row_count, p.chunks
FROM (
    SELECT *, version - row_number() OVER (PARTITION BY dataset, month, place, chunks ORDER BY version) AS run
    FROM (
        SELECT *, row_number() OVER (PARTITION BY dataset, version, month ORDER BY position) - 1 AS place FROM parts_by_version
    ) placed
) p JOIN datasets d ON d.name = p.dataset
GROUP BY p.dataset, d.version, p.month, p.place, p.row_count, p.chunks, p.run;

DROP TABLE parts_by_version;
