version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, nilerr, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    misspell:
      ignore-rules: [modelling]
    depguard:
      rules:
        engine:
          files:
            - "**/internal/{table,formats,kernel,metrics,features,solver,boost,model,spec,validation,gates,results,suggest,book,words,parallel,nearest}/**"
            - "**/web/{chart,report}/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/ballast-risk/ballast/internal/table
            - github.com/ballast-risk/ballast/internal/formats
            - github.com/ballast-risk/ballast/internal/kernel
            - github.com/ballast-risk/ballast/internal/metrics
            - github.com/ballast-risk/ballast/internal/features
            - github.com/ballast-risk/ballast/internal/solver
            - github.com/ballast-risk/ballast/internal/boost
            - github.com/ballast-risk/ballast/internal/model
            - github.com/ballast-risk/ballast/internal/spec
            - github.com/ballast-risk/ballast/internal/validation
            - github.com/ballast-risk/ballast/internal/gates
            - github.com/ballast-risk/ballast/internal/results
            - github.com/ballast-risk/ballast/internal/suggest
            - github.com/ballast-risk/ballast/internal/book
            - github.com/ballast-risk/ballast/internal/words
            - github.com/ballast-risk/ballast/internal/parallel
            - github.com/ballast-risk/ballast/internal/nearest
          deny:
            - {pkg: github.com/ballast-risk/ballast/internal/, desc: the platform imports the engine and never the reverse}
            - {pkg: github.com/ballast-risk/ballast/web/pages, desc: the platform imports the engine and never the reverse}
            - {pkg: net/http, desc: the engine knows nothing of HTTP}
            - {pkg: github.com/gin-gonic, desc: the engine knows nothing of HTTP}
            - {pkg: github.com/danielgtaylor, desc: the engine knows nothing of HTTP}
            - {pkg: database/sql, desc: the engine knows nothing of Postgres}
            - {pkg: github.com/jackc, desc: the engine knows nothing of Postgres}
            - {pkg: github.com/riverqueue, desc: the engine knows nothing of jobs}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
