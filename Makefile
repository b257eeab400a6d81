# Tools that set-up installs stay inside the checkout.
export PATH := $(CURDIR)/.tools/node/bin:$(CURDIR)/.tools/bin:$(PATH)
# Runners are built with -trimpath, so this compiles each package once for them and for the tests.
export GOFLAGS += -trimpath
GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
PRETTIER := scripts/node_modules/.bin/prettier --print-width 160 --log-level warn '{compiler,emit,internal,runtime,scripts}/**/*.{js,mjs,cjs,mts}' '!**/testdata/**'
APIMEMCP := bin/apimemcp --workspace .

.PHONY: build setup test-setup demo test test-slow race parity bench soak fuzz format lint gen-usage generate check-generated dist check-install

build:
	go build -o bin/apimemcp ./cmd/apimemcp

setup: build
	sh scripts/setup.sh node
	bin/apimemcp setup

test-setup: setup
	sh scripts/setup.sh packages python-docs desktop postgres dokuwiki prometheus

demo: setup
	go run ./scripts/demo bin/apimemcp

# Four packages at once even on two cores, since tests spend much of their time waiting for Chromium.
test: test-setup
	go test -p 4 -timeout 20m ./...

test-slow: test-setup
	sh scripts/setup.sh gitea mediawiki pocketbase traefik firefox
	go test -tags slow -parallel 6 -timeout 40m ./internal/verdicts
	APIMEMCP_TEST_PLAYWRIGHT=1 go test ./runtime/browser ./runtime/engine
	go test -tags slow -timeout 30m ./internal/catalog/derive
	go test -tags slow ./scripts/dist
	go test -tags slow -run 'Desktop|Firefox' ./internal/front/dashboard
	go test -tags slow -timeout 30m -run 'Application|Slow' ./internal/e2e ./emit ./internal/catalog

# Where most shared state is. The engines' own tests are left out for the time they take; the tests of the use cases drive them.
CONCURRENT := ./runtime/batch ./runtime/dataset ./runtime/crawl ./runtime/vault ./runtime/logins ./runtime/download ./runtime/httpserve ./internal/workspace ./internal/app ./internal/catalog ./internal/jobs \
	./internal/learn ./internal/read ./internal/signin ./internal/jobs/database ./internal/jobs/runs ./internal/jobs/queue ./internal/jobs/schedule ./internal/front/httpapi

race: test-setup
	go test -race -timeout 30m $(CONCURRENT)

parity: test-setup
	APIMEMCP_PARITY=all go test -count=1 -timeout 60m ./runtime/static/...

bench: test-setup
	sh scripts/setup.sh rivals gitea
	go run ./scripts/bench

soak: setup
	go run ./scripts/soak $(SOAK)

fuzz:
	sh scripts/fuzz.sh $(FUZZTIME)

format:
	sh scripts/setup.sh node packages
	go fmt ./...
	$(PRETTIER) --write

lint: .tools/bin/golangci-lint
	sh scripts/setup.sh node packages
	.tools/bin/golangci-lint run
	scripts/node_modules/.bin/tsc -p scripts
	scripts/node_modules/.bin/eslint -c scripts/eslint.config.js .
	$(PRETTIER) --check
	scripts/node_modules/.bin/dockerfile-utils lint Dockerfile

.tools/bin/golangci-lint:
	GOBIN="$(CURDIR)/.tools/bin" go install $(GOLANGCI_LINT)

gen-usage: build
	$(APIMEMCP) gen-usage

generate: gen-usage
	go test ./emit -run Golden -update
	go test ./internal/e2e -run Reference -update

check-generated: build
	$(APIMEMCP) gen-usage --check

VERSION ?= $(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || echo v0.1.0-dev)

dist:
	go run ./scripts/dist -version '$(VERSION)' -release-url '$(RELEASE_URL)'

check-install: setup
	sh scripts/check-install.sh
