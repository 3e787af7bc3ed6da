GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
SQLC          := github.com/sqlc-dev/sqlc/cmd/sqlc@v1.31.1
TEMPL         := github.com/a-h/templ/cmd/templ@v0.3.1118

export CGO_ENABLED := 0

.PHONY: demo test lint build generate tools postgres

demo: build postgres ## Start everything on a generated loan book
	bin/ballast demo $(ARGS)

test: lint postgres ## Run the linters and every test
	go test ./...

lint: .tools/golangci-lint
	go vet ./...
	.tools/golangci-lint run

build: ## Build ballast, api and runner into bin/
	go build -o bin/ ./cmd/...

generate: .tools/sqlc .tools/templ ## Rewrite the generated code, which is committed
	.tools/sqlc generate
	.tools/templ generate

tools: .tools/golangci-lint .tools/sqlc .tools/templ

postgres:
	@scripts/install-postgres

.tools/golangci-lint: MODULE = $(GOLANGCI_LINT)
.tools/sqlc: MODULE = $(SQLC)
.tools/templ: MODULE = $(TEMPL)
.tools/%:
	@echo "Installing $(MODULE) into .tools/ (once; it takes a few minutes)"
	GOBIN="$(CURDIR)/.tools" go install $(MODULE)
