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
        solver:
          files:
            - "**/internal/engine/solver/**"
            - "!$test"
          list-mode: lax
          deny:
            - {pkg: github.com/ballast-risk/ballast/internal/engine/spec, desc: the solver takes its own settings}
        engine:
          files:
            - "**/internal/{engine,validation}/**"
            - "**/web/{chart,report}/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/ballast-risk/ballast/internal/engine/
            - github.com/ballast-risk/ballast/internal/validation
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
