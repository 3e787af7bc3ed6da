# Each service keeps its SQL in queries.sql; `make generate` writes its db package.
version: "2"
overrides:
  go:
    rename: {sha256: SHA256, url: URL}
    overrides:
      - {db_type: pg_catalog.int4, go_type: {type: int}}
      - {db_type: pg_catalog.int4, nullable: true, go_type: {type: int, pointer: true}}
      - {db_type: timestamptz, go_type: time.Time}
      - {db_type: timestamptz, nullable: true, go_type: {import: time, type: Time, pointer: true}}
      - {column: audit_log.detail, go_type: encoding/json.RawMessage}
sql:
  - &service
    engine: postgresql
    schema: migrations
    queries: internal/platform/audit/queries.sql
    gen:
      go: &go
        out: internal/platform/audit/db
        package: db
        sql_package: pgx/v5
        emit_pointers_for_null_types: true
        omit_unused_structs: true
        omit_sqlc_version: true
  - {<<: *service, queries: internal/platform/auth/queries.sql, gen: {go: {<<: *go, out: internal/platform/auth/db}}}
  - {<<: *service, queries: internal/platform/datasets/queries.sql, gen: {go: {<<: *go, out: internal/platform/datasets/db}}}
  - {<<: *service, queries: internal/experiments/queries.sql, gen: {go: {<<: *go, out: internal/experiments/db}}}
  - {<<: *service, queries: internal/registry/queries.sql, gen: {go: {<<: *go, out: internal/registry/db}}}
  - {<<: *service, queries: internal/platform/monitoring/queries.sql, gen: {go: {<<: *go, out: internal/platform/monitoring/db}}}
  - {<<: *service, queries: internal/platform/webhooks/queries.sql, gen: {go: {<<: *go, out: internal/platform/webhooks/db}}}
  - {<<: *service, queries: internal/platform/secrets/queries.sql, gen: {go: {<<: *go, out: internal/platform/secrets/db}}}
  - {<<: *service, queries: internal/platform/mail/queries.sql, gen: {go: {<<: *go, out: internal/platform/mail/db}}}
  - {<<: *service, queries: internal/platform/decisions/queries.sql, gen: {go: {<<: *go, out: internal/platform/decisions/db}}}
  - {<<: *service, queries: internal/platform/erasures/queries.sql, gen: {go: {<<: *go, out: internal/platform/erasures/db}}}
  - {<<: *service, queries: internal/platform/receipts/queries.sql, gen: {go: {<<: *go, out: internal/platform/receipts/db}}}
