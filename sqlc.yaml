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
    queries: internal/audit/queries.sql
    gen:
      go: &go
        out: internal/audit/db
        package: db
        sql_package: pgx/v5
        emit_pointers_for_null_types: true
        omit_unused_structs: true
        omit_sqlc_version: true
  - {<<: *service, queries: internal/auth/queries.sql, gen: {go: {<<: *go, out: internal/auth/db}}}
  - {<<: *service, queries: internal/datasets/queries.sql, gen: {go: {<<: *go, out: internal/datasets/db}}}
  - {<<: *service, queries: internal/experiments/queries.sql, gen: {go: {<<: *go, out: internal/experiments/db}}}
  - {<<: *service, queries: internal/registry/queries.sql, gen: {go: {<<: *go, out: internal/registry/db}}}
  - {<<: *service, queries: internal/monitoring/queries.sql, gen: {go: {<<: *go, out: internal/monitoring/db}}}
  - {<<: *service, queries: internal/webhooks/queries.sql, gen: {go: {<<: *go, out: internal/webhooks/db}}}
