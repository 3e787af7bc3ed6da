-- +goose Up
-- A run with a parent is an online update, unless it only recalibrates that parent.
ALTER TABLE runs ADD COLUMN recalibration boolean NOT NULL DEFAULT false;
