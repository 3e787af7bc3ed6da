-- +goose Up
-- The version that the alias champion served when the run was created. A spec that keeps its bins starts from that one.
ALTER TABLE runs ADD COLUMN champion integer;
