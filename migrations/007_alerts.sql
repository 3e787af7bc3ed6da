-- +goose Up

-- The open red alerts on performance or calibration, once for each version that they were found on.
-- The registry reads this in its own transactions: by model and version to ask about a version,
-- or by model alone to ask about all that the model has served.
CREATE VIEW red_outcome_alerts AS
SELECT id, model, version, kind, message FROM shown_alerts
WHERE ongoing AND level = 'red' AND kind IN ('performance', 'calibration');
