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
        foundations:
          files: ["**/internal/engine/{table,expression,sqltext,pmml,panel,kernel,metrics,formats,reading,spec,features,solver,boost,classing,model,record,notice,usererr,parallel,words,nearest,names}/**", "!$test"]
          deny:
            - {pkg: github.com/ballast-risk/ballast/internal/engine/population, desc: a stage is built on these packages and never the reverse}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/split, desc: a stage is built on these packages and never the reverse}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/train, desc: a stage is built on these packages and never the reverse}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/selection, desc: a stage is built on these packages and never the reverse}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/evidence, desc: a stage is built on these packages and never the reverse}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/gates, desc: a stage is built on these packages and never the reverse}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/results, desc: a stage is built on these packages and never the reverse}
            - {pkg: github.com/ballast-risk/ballast/internal/validation, desc: a stage is built on these packages and never the reverse}
        solver:
          files: ["**/internal/engine/{solver,boost,classing}/**", "!$test"]
          deny:
            - {pkg: github.com/ballast-risk/ballast/internal/engine/spec, desc: a solver takes plain settings from its caller}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/record, desc: a solver takes plain settings from its caller}
        record:
          files: ["**/internal/engine/record/**", "!$test"]
          deny:
            - {pkg: github.com/ballast-risk/ballast/internal/engine/features, desc: the stored result holds no state of the engine}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/solver, desc: the stored result holds no state of the engine}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/boost, desc: the stored result holds no state of the engine}
        rows:
          files: ["**/internal/engine/{population,split}/**", "!$test"]
          deny:
            - {pkg: github.com/ballast-risk/ballast/internal/engine/features, desc: rows are divided before anything is fitted}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/solver, desc: rows are divided before anything is fitted}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/boost, desc: rows are divided before anything is fitted}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/classing, desc: rows are divided before anything is fitted}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/train, desc: rows are divided before anything is fitted}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/selection, desc: rows are divided before anything is fitted}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/evidence, desc: rows are divided before anything is fitted}
            - {pkg: github.com/ballast-risk/ballast/internal/validation, desc: rows are divided before anything is fitted}
        fitting:
          files: ["**/internal/engine/{train,selection}/**", "!$test"]
          deny:
            - {pkg: github.com/ballast-risk/ballast/internal/engine/evidence, desc: no test of the model has a part in fitting or choosing it}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/gates, desc: no test of the model has a part in fitting or choosing it}
            - {pkg: github.com/ballast-risk/ballast/internal/validation, desc: no test of the model has a part in fitting or choosing it}
        evidence:
          files: ["**/internal/engine/evidence/**", "!$test"]
          deny:
            - {pkg: github.com/ballast-risk/ballast/internal/engine/solver, desc: evidence knows nothing of how scores were made}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/boost, desc: evidence knows nothing of how scores were made}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/classing, desc: evidence knows nothing of how scores were made}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/train, desc: evidence knows nothing of how scores were made}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/selection, desc: evidence knows nothing of how scores were made}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/split, desc: evidence knows nothing of how scores were made}
            - {pkg: github.com/ballast-risk/ballast/internal/validation, desc: evidence knows nothing of how scores were made}
        validation:
          files: ["**/internal/validation/**", "!$test"]
          deny:
            - {pkg: github.com/ballast-risk/ballast/internal/engine/solver, desc: validation only runs the stages}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/boost, desc: validation only runs the stages}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/classing, desc: validation only runs the stages}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/kernel, desc: validation only runs the stages}
        platform:
          files: ["**/internal/{platform,experiments,registry}/**", "!$test"]
          deny:
            - {pkg: github.com/ballast-risk/ballast/internal/engine/solver, desc: the platform fits models through package validation}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/boost, desc: the platform fits models through package validation}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/classing, desc: the platform fits models through package validation}
            - {pkg: github.com/ballast-risk/ballast/internal/engine/kernel, desc: the platform fits models through package validation}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
