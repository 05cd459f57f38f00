VERSION ?= 0.1.0
LDFLAGS := -s -w -X redkite.dev/redkite/version.Release=$(VERSION)
GOBUILD := CGO_ENABLED=0 go build -trimpath -ldflags '$(LDFLAGS)'

.DEFAULT_GOAL := build
include $(wildcard hack/*.mk)

.PHONY: build lint test test-server

build: ## Build the static binaries into bin/.
	$(GOBUILD) -o bin/ ./cmd/...

lint: ## Run go vet and golangci-lint on all code.
	$(STATIC) go vet ./...
	$(STATIC) $$(hack/tool.sh lint)/golangci-lint run

# The checked build poisons freed off-heap memory and asserts locks, which the race detector cannot see.
test-server:
	go test -race -tags checked ./server/...

test: lint test-server ## Run lint and every quick test.
