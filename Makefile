GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
SQLC          := github.com/sqlc-dev/sqlc/cmd/sqlc@v1.31.1
TEMPL         := github.com/a-h/templ/cmd/templ@v0.3.1118

PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

export CGO_ENABLED := 0
# Property tests try the same cases each time. RAPID_SEED=0 draws new ones.
export RAPID_SEED ?= 1

# Two packages are tested for each core, since many tests wait on Postgres or on a timeout.
AT_ONCE := $(shell echo $$((2 * $$(getconf _NPROCESSORS_ONLN))))

.PHONY: demo test test-arm64 faults lint build dist generate tools postgres pgbouncer sqlite mariadb chromium mypy qemu

demo: build postgres ## Start everything on a generated loan book
	bin/ballast demo $(ARGS)

test: lint postgres pgbouncer sqlite mariadb chromium ## Run the linters and every test
	go test -p $(AT_ONCE) ./...
	go test -tags purego ./internal/engine/kernel

# An arm64 machine tests the NEON kernels natively, and the emulator needs Linux.
ifeq ($(shell uname -sm),Linux x86_64)
test: test-arm64
endif

test-arm64: PACKAGES = ./internal/engine/kernel
test-arm64: qemu ## Test PACKAGES for arm64, under emulation
	GOARCH=arm64 go test -exec qemu-aarch64 $(PACKAGES)

faults: postgres ## Kill runners, the API and Postgres 200 times under load
	go test ./internal/platform/app -run Faults -count 1 -timeout 1h -v -faults 200 $(ARGS)

lint: .tools/golangci-lint mypy
	go vet ./...
	mypy --disallow-untyped-defs --ignore-missing-imports --cache-dir .tools/mypy bench
	.tools/golangci-lint run

build: ## Build ballast, api and runner into bin/
	go build -o bin/ ./cmd/...

dist: ## Build an archive for each of PLATFORMS into dist/
	scripts/dist $(PLATFORMS)

generate: .tools/sqlc .tools/templ ## Rewrite the generated code, which is committed
	.tools/sqlc generate
	.tools/templ generate
	go generate ./internal/engine/kernel

tools: .tools/golangci-lint .tools/sqlc .tools/templ

postgres pgbouncer sqlite mariadb chromium mypy qemu:
	@scripts/install $@

.tools/golangci-lint: MODULE = $(GOLANGCI_LINT)
.tools/sqlc: MODULE = $(SQLC)
.tools/templ: MODULE = $(TEMPL)
.tools/%:
	@echo "Installing $(MODULE) into .tools/ (once; it takes a few minutes)"
	GOBIN="$(CURDIR)/.tools" go install $(MODULE)
