-- name: NextVersion :one
INSERT INTO models (name, version) VALUES ($1, 1) ON CONFLICT (name) DO UPDATE SET version = models.version + 1 RETURNING version;

-- name: LockModel :exec
SELECT FROM models WHERE name = $1 FOR NO KEY UPDATE;

-- name: Model :one
SELECT * FROM inventory WHERE name = $1;

-- name: Models :many
SELECT * FROM inventory WHERE name > @after ORDER BY name LIMIT @size::int;

-- name: Describe :exec
UPDATE models SET owner = $2, purpose = $3, tier = $4, limits = $5, described_by = $6 WHERE name = $1;

-- name: CreateFinding :one
INSERT INTO findings (model, title, detail, severity, owner, due_from, raised_by) VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING *;

-- name: Finding :one
SELECT * FROM findings WHERE model = $1 AND id = $2;

-- name: CloseFinding :one
UPDATE findings SET closed_by = $2, closed_at = clock_timestamp(), resolution = $3 WHERE id = $1 RETURNING *;

-- name: Findings :many
SELECT * FROM findings
WHERE model = @model AND id < @before AND CASE @state::text
    WHEN 'open' THEN closed_at IS NULL
    WHEN 'overdue' THEN closed_at IS NULL AND due_from <= now() - interval '24 hours'
    WHEN 'closed' THEN closed_at IS NOT NULL
    ELSE true END
ORDER BY id DESC LIMIT @size::int;

-- name: PressingFindings :many
SELECT * FROM findings WHERE closed_at IS NULL AND (severity = 'high' OR due_from <= now() - interval '24 hours')
ORDER BY due_from, id LIMIT @size::int;

-- name: ModelsWithUnannouncedFindings :many
SELECT DISTINCT model FROM findings WHERE closed_at IS NULL AND NOT announced AND due_from <= @due_by;

-- name: MarkAnnounced :many
UPDATE findings SET announced = true WHERE model = @model AND closed_at IS NULL AND NOT announced AND due_from <= @due_by RETURNING *;

-- name: PendingOrServed :many
SELECT * FROM standings WHERE model = $1 AND (recorded_state = 'pending' OR aliases <> '{}') ORDER BY version DESC;

-- name: CreatePolicy :one
INSERT INTO policies (model, revision, rules, set_by, loosened, agreed_by) VALUES ($1, $2, $3, $4, $5, $6) RETURNING *;

-- name: Policies :many
SELECT * FROM policies WHERE model = @model AND revision < @before::bigint ORDER BY revision DESC LIMIT @size::int;

-- name: Policy :one
SELECT * FROM policies WHERE model = $1 ORDER BY revision DESC LIMIT 1;

-- name: PoliciesSince :many
-- Those that have been in force since a moment.
SELECT * FROM policies p
WHERE p.model = @model AND p.revision >= (SELECT coalesce(max(l.revision), 1) FROM policies l WHERE l.model = @model AND l.set_at <= @moment);

-- name: Loosenings :one
SELECT loosenings(@model::text, @through::integer, statement_timestamp())::json;

-- name: CreateAgreement :one
INSERT INTO policy_agreements (model, revision, rules, agreed_by) VALUES ($1, $2, $3, $4) RETURNING id;

-- name: Agreements :many
-- Each validator's latest, unless they have a hand in a pending version.
SELECT a.* FROM policy_agreements a
WHERE a.id IN (SELECT max(l.id) FROM policy_agreements l WHERE l.model = @model AND l.revision = @revision GROUP BY l.agreed_by)
    AND NOT EXISTS (SELECT FROM model_versions v WHERE v.model = @model AND v.state = 'pending' AND a.agreed_by = ANY (v.contributors))
ORDER BY a.id;

-- name: PendingContributors :many
SELECT version, contributors FROM model_versions WHERE model = $1 AND state = 'pending' ORDER BY version DESC;

-- name: CreateVersion :exec
INSERT INTO model_versions (model, version, sha256, document, lineage, contributors, evidence, training, held, comparisons, profile)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11);

-- name: Version :one
SELECT * FROM standings WHERE model = $1 AND version = $2;

-- name: AliasVersion :one
SELECT s.* FROM standings s WHERE s.model = $1 AND s.version = (SELECT a.version FROM aliases a WHERE a.model = $1 AND a.alias = $2);

-- name: Versions :many
SELECT * FROM standings
WHERE model = @model AND @state::text IN (state, '') AND version < @before::bigint ORDER BY version DESC LIMIT @size::int;

-- name: Awaiting :many
SELECT * FROM standings WHERE recorded_state = 'pending' AND superseded_by = 0
ORDER BY row_number() OVER (PARTITION BY model ORDER BY version DESC), created_at DESC, model LIMIT @size::int;

-- name: Expiring :many
SELECT s.* FROM standings s
WHERE (s.model, s.version) IN (SELECT a.model, a.version FROM aliases a) AND s.recorded_state <> 'revoked'
    AND s.expires_at IS NOT NULL AND coalesce(s.warn_at, '-infinity') <= now()
ORDER BY s.expires_at, s.model, s.version;

-- name: ExpiryOrWarningDue :many
SELECT model, version FROM model_versions WHERE state = 'approved' AND least(warn_at, expires_at) <= @now::timestamptz ORDER BY expires_at;

-- name: Document :one
SELECT document FROM model_versions WHERE model = $1 AND version = $2;

-- name: Training :one
SELECT training FROM model_versions WHERE model = $1 AND version = $2;

-- name: Profile :one
SELECT profile FROM model_versions WHERE model = $1 AND version = $2;

-- name: Rivals :many
-- The versions that a new one is likely to replace: those behind an alias, and the latest that could come to be.
SELECT * FROM standings s WHERE s.model = @model AND s.recorded_state <> 'revoked' AND s.version IN (
    (SELECT a.version FROM aliases a WHERE a.model = @model)
    UNION
    (SELECT v.version FROM model_versions v WHERE v.model = @model AND v.state IN ('pending', 'approved')
     ORDER BY v.version DESC LIMIT @latest::int))
ORDER BY s.version;

-- name: ApprovedCopies :many
SELECT * FROM standings
WHERE model = @model AND (sha256 = @sha256 OR lineage ->> 'external' = @external::text) AND state = 'approved' ORDER BY version;

-- name: LastDecision :one
-- On any version, or on those with a hash.
SELECT * FROM decisions_by_people WHERE model = @model AND @sha256::text IN (sha256, '') ORDER BY id DESC LIMIT 1;

-- name: RedAlertsSince :many
SELECT message FROM red_outcome_alerts WHERE model = @model AND (version >= @since OR version = @champion) ORDER BY id;

-- name: UnusualUploads :many
SELECT version FROM dataset_versions
WHERE dataset = @dataset AND version > @after AND version <= @through
    AND (notices @> '[{"code": "confirmed"}]' OR notices @> '[{"code": "outcomes_changed"}]')
ORDER BY version;

-- name: SetState :exec
UPDATE model_versions
SET state = $3, policy = $4, gates = coalesce(gates, $5), settled_by = $6, approved_at = $7, revoked_at = $8, expires_at = $9, warn_at = $10
WHERE model = $1 AND version = $2;

-- name: CreateReview :one
INSERT INTO reviews (
    model, version, sha256, decision, comment, conditions, override, failed_gates, policy, expires_at, reviewer, basis, against, took_effect)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14) RETURNING *;

-- name: Reviews :many
SELECT * FROM reviews WHERE model = @model AND version = @version AND id < @before ORDER BY id DESC LIMIT @size::int;

-- name: SetAlias :exec
INSERT INTO aliases (model, alias, version) VALUES ($1, $2, $3) ON CONFLICT (model, alias) DO UPDATE SET version = $3;

-- name: Aliases :many
SELECT a.alias, a.version, s.state, s.expires_at FROM aliases a JOIN standings s ON s.model = a.model AND s.version = a.version
WHERE a.model = @model AND a.alias > @after ORDER BY a.alias LIMIT @size::int;

-- name: Endpoints :many
SELECT a.alias, sqlc.embed(s) FROM aliases a JOIN standings s ON s.model = a.model AND s.version = a.version
WHERE (a.model, a.alias) > (@model::text, @alias::text) ORDER BY a.model, a.alias LIMIT @size::int;

-- name: AliasNames :many
-- With where each one's last move left it.
SELECT DISTINCT ON (alias) alias, version, removed FROM alias_moves WHERE model = $1 ORDER BY alias, id DESC;

-- name: AliasUse :one
SELECT EXISTS (SELECT FROM alias_settings s WHERE s.model = @model AND s.alias = @alias AND s.log) AS logged,
    EXISTS (SELECT FROM live_counts c WHERE c.model = @model AND c.alias = @alias AND c.day::date >= current_date - @days::int) AS scored;

-- name: DeleteAlias :exec
DELETE FROM aliases WHERE model = $1 AND alias = $2;

-- name: CreateMove :one
INSERT INTO alias_moves (model, alias, version, rollback, removed, moved_by) VALUES ($1, $2, $3, $4, $5, $6) RETURNING id;

-- name: Moves :many
SELECT id, version, rollback, removed, moved_by, moved_at FROM alias_moves
WHERE model = @model AND alias = @alias AND id < @before AND moved_at <= coalesce(sqlc.narg(at)::timestamptz, 'infinity')
ORDER BY id DESC LIMIT @size::int;

-- name: Timeline :many
SELECT m.version, m.rollback, m.removed, m.moved_by, m.moved_at, v.sha256, v.revoked_at, v.expires_at
FROM alias_moves m JOIN model_versions v ON v.model = m.model AND v.version = m.version
WHERE m.model = $1 AND m.alias = $2 ORDER BY m.id;

-- name: CreateReproduction :one
INSERT INTO reproductions (model, version, requested_by) VALUES ($1, $2, $3) RETURNING *;

-- name: UnfinishedReproduction :one
-- One that has waited an hour may have lost its job, and must not stand in the way.
SELECT * FROM reproductions
WHERE model = $1 AND version = $2 AND (state = 'running' OR state = 'queued' AND created_at > now() - interval '1 hour') LIMIT 1;

-- name: Reproductions :many
SELECT * FROM reproductions WHERE model = @model AND version = @version AND id < @before ORDER BY id DESC LIMIT @size::int;

-- name: HoldReproduction :one
SELECT pg_try_advisory_lock('reproductions'::regclass::int, @id::int)::boolean;

-- name: ReproductionIsFree :one
SELECT pg_try_advisory_xact_lock('reproductions'::regclass::int, @id::int)::boolean;

-- name: StartReproduction :one
UPDATE reproductions SET state = 'running' WHERE id = $1 AND finished_at IS NULL RETURNING *;

-- name: RunningReproductions :many
SELECT * FROM reproductions WHERE state = 'running';

-- name: EndReproduction :execrows
UPDATE reproductions SET state = $2, detail = $3, sha256 = $4, build = $5, finished_at = clock_timestamp() WHERE id = $1 AND finished_at IS NULL;

-- name: Seals :many
-- The hash of each record, or of those with the given keys. It is here and not
-- in a view, which whoever could alter the rows could alter too. A column that
-- is newer than a record adds nothing to its seal.
SELECT key::text, encode(sha256(convert_to(content::text, 'UTF8')), 'hex')::text AS seal FROM (
    SELECT 'models/' || v.model || '/versions/' || v.version AS key,
        json_build_array(v.sha256, encode(sha256(v.document), 'hex'), v.lineage, v.contributors, v.evidence,
            encode(sha256(v.training), 'hex'), v.held, v.created_at AT TIME ZONE 'UTC')::text
            || concat(v.comparisons, v.profile) AS content
    FROM model_versions v
    UNION ALL
    SELECT 'models/' || v.model || '/versions/' || v.version || '/state',
        json_build_array(v.state, v.policy, v.gates, v.settled_by, v.approved_at AT TIME ZONE 'UTC', v.revoked_at AT TIME ZONE 'UTC',
            v.expires_at AT TIME ZONE 'UTC', v.warn_at AT TIME ZONE 'UTC')::text
    FROM model_versions v
    UNION ALL
    SELECT 'models/' || p.model || '/policies/' || p.revision,
        json_build_array(p.rules, p.set_by, p.set_at AT TIME ZONE 'UTC')::text
            || CASE WHEN p.loosened || p.agreed_by = '{}' THEN '' ELSE json_build_array(p.loosened, p.agreed_by)::text END
    FROM policies p
    UNION ALL
    SELECT 'models/' || g.model || '/policies/' || g.revision || '/agreements/' || g.id,
        json_build_array(g.rules, g.agreed_by, g.agreed_at AT TIME ZONE 'UTC')::text
    FROM policy_agreements g
    UNION ALL
    SELECT 'models/' || r.model || '/versions/' || r.version || '/reviews/' || r.id,
        json_build_array(r.sha256, r.decision, r.comment, r.conditions, r.override, r.failed_gates, r.policy,
            r.expires_at AT TIME ZONE 'UTC', r.reviewer, r.created_at AT TIME ZONE 'UTC')::text
            || CASE WHEN r.basis = '' THEN '' ELSE json_build_array(r.basis, r.against, r.took_effect)::text END
    FROM reviews r
    UNION ALL
    SELECT 'models/' || a.model || '/aliases/' || a.alias, json_build_array(a.version)::text FROM aliases a
    UNION ALL
    SELECT DISTINCT 'models/' || o.model || '/aliases/' || o.alias, 'removed' FROM alias_moves o
    WHERE o.removed AND NOT EXISTS (SELECT FROM aliases l WHERE l.model = o.model AND l.alias = o.alias)
    UNION ALL
    SELECT 'models/' || m.model || '/aliases/' || m.alias || '/moves/' || m.id,
        json_build_array(m.version, m.rollback, m.moved_by, m.moved_at AT TIME ZONE 'UTC')::text || CASE WHEN m.removed THEN 'removed' ELSE '' END
    FROM alias_moves m
    UNION ALL
    SELECT 'models/' || x.model || '/versions/' || x.version || '/reproductions/' || x.id,
        json_build_array(x.state, x.detail, x.sha256, x.build, x.requested_by, x.finished_at AT TIME ZONE 'UTC')::text
    FROM reproductions x WHERE x.state NOT IN ('queued', 'running')
    UNION ALL
    SELECT 'models/' || i.name || '/inventory', json_build_array(i.owner, i.purpose, i.tier, i.limits, i.described_by)::text
    FROM models i WHERE concat(i.owner, i.purpose, i.limits, i.described_by) <> '' OR i.tier <> 0
    UNION ALL
    SELECT 'models/' || f.model || '/findings/' || f.id,
        json_build_array(f.title, f.detail, f.severity, f.owner, f.due_from AT TIME ZONE 'UTC', f.raised_by, f.raised_at AT TIME ZONE 'UTC',
            f.announced, f.closed_by, f.closed_at AT TIME ZONE 'UTC', f.resolution)::text
    FROM findings f
) records
WHERE @keys::text[] IS NULL OR key = ANY(@keys::text[]);

-- name: AwaitingAgreement :many
-- The models on which some validators have spoken, and wait for others.
SELECT m.name FROM models m, LATERAL (SELECT max(p.revision) AS revision FROM policies p WHERE p.model = m.name) present
WHERE EXISTS (SELECT FROM policy_agreements a WHERE a.model = m.name AND a.revision = present.revision)
    OR EXISTS (
        SELECT FROM reviews r JOIN model_versions v ON v.model = r.model AND v.version = r.version
        WHERE r.model = m.name AND r.policy = present.revision AND r.id > v.settled_by AND NOT r.took_effect)
ORDER BY m.name;
