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
            - "**/internal/{table,formats,kernel,metrics,features,solver,boost,model,spec,validation,results,suggest,book,words,parallel,nearest}/**"
            - "**/web/{chart,report}/**"
            - "!$test"
          deny:
            - {pkg: net/http, desc: the engine knows nothing of HTTP}
            - {pkg: github.com/gin-gonic, desc: the engine knows nothing of HTTP}
            - {pkg: github.com/danielgtaylor, desc: the engine knows nothing of HTTP}
            - {pkg: database/sql, desc: the engine knows nothing of Postgres}
            - {pkg: github.com/jackc, desc: the engine knows nothing of Postgres}
            - {pkg: github.com/riverqueue, desc: the engine knows nothing of jobs}
            - {pkg: github.com/ballast-risk/ballast/internal/postgres, desc: the platform imports the engine}
            - {pkg: github.com/ballast-risk/ballast/internal/jobs, desc: the platform imports the engine}
            - {pkg: github.com/ballast-risk/ballast/internal/audit, desc: the platform imports the engine}
            - {pkg: github.com/ballast-risk/ballast/internal/auth, desc: the platform imports the engine}
            - {pkg: github.com/ballast-risk/ballast/internal/datasets, desc: the platform imports the engine}
            - {pkg: github.com/ballast-risk/ballast/internal/registry, desc: the platform imports the engine}
            - {pkg: github.com/ballast-risk/ballast/internal/experiments, desc: the platform imports the engine}
            - {pkg: github.com/ballast-risk/ballast/internal/api, desc: the platform imports the engine}
            - {pkg: github.com/ballast-risk/ballast/internal/app, desc: the platform imports the engine}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
