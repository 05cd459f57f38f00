VERSION ?= $(shell sed -n 's/^appVersion: //p' charts/redkite/Chart.yaml)
LDFLAGS := -s -w -X redkite.dev/redkite/version.Release=$(VERSION)
GOBUILD := CGO_ENABLED=0 go build -trimpath -ldflags '$(LDFLAGS)'

.DEFAULT_GOAL := build
.PHONY: build lint test test-server test-monitoring bench fuzz chaos chaos-server chaos-planner chaos-fleet

build: ## Build the static binaries into bin/.
	$(GOBUILD) -o bin/ ./cmd/...
	ln -sf kubectl-redkite bin/kubectl_complete-redkite

test: lint check-generated test-server test-monitoring test-operator test-e2e ## Run lint and every quick test.

chaos: chaos-server chaos-planner chaos-fleet chaos-kubernetes chaos-soak ## Run the long fault runs and every end-to-end spec.

lint: ## Run go vet and golangci-lint on all code.
	$(STATIC) go vet -tags checked,e2e,clients,chaos ./...
	$(STATIC) $$(hack/tool.sh lint)/golangci-lint run

# Every package that needs no Kubernetes. The checked build poisons freed off-heap memory and asserts
# locks, which the race detector cannot see.
test-server:
	go test -race -tags checked,clients $$(go list -tags clients ./... | grep -vE '/($(KUBERNETES_PACKAGES)|test/monitoring)(/|$$)')

# Apart, since it imports the Kubernetes libraries, which the race detector would compile all over again.
test-monitoring:
	$(STATIC) go test -tags clients ./test/monitoring

# A failure prints its seed.
chaos-server:
	go test -count 1 -timeout 30m ./test/differential -run 'Random|Stress' -seed $$(date +%s) -rounds $(or $(ROUNDS),200)
	go test -count 1 -timeout 30m ./test/linearizability -rounds 1000
	go test -count 1 -timeout 30m ./test/persistence -run Kills -rounds 200
	go test -count 1 -timeout 30m ./test/replication -run Churn -steps 500
	go test -count 1 -timeout 30m ./server/topology -run 'Storms|Outages|Traffic' -seeds 10000
	go test -count 1 -timeout 30m -tags chaos ./test/managed
	go test -count 1 -timeout 30m -tags chaos ./test/failover -run Storms -seed $$(date +%s) -storms 20
	go test -count 1 -timeout 30m -tags chaos ./test/cluster -run Storms -seed $$(date +%s) -storms 10
	go test -count 1 -timeout 30m ./test/moves -run Loss -moves.rounds 40
	go test -count 1 -timeout 30m -tags chaos ./test/backup

chaos-fleet:
	$(STATIC) go test -count 1 -timeout 30m -tags chaos -v ./test/fleet -ginkgo.v

chaos-planner:
	$(STATIC) go test -count 1 -timeout 30m ./controllers/plan -run Journeys -seeds 120

fuzz: ## Run every fuzz target for FUZZTIME (10m), JOBS (one for each core) at a time.
	git grep -Eo '^func Fuzz\w+' -- '*_test.go' | sed -E 's|(.*)/.*:func |./\1 |' | $(STATIC) xargs -n 2 -P $(or $(JOBS),$$(nproc)) sh -c \
		'go test -tags checked $$0 -run ^$$ -fuzz ^$$1$$ -fuzztime $(or $(FUZZTIME),10m) -parallel 1'

bench: ## Measure Redkite, Redis and Valkey side by side. ROWS=regexp selects rows; QUICK=1 only shows that they run.
	$(GOBUILD) -o bin/ ./cmd/redkite-server
	go run ./test/bench -rows '$(ROWS)' $(if $(QUICK),-quick) $(if $(RUNS),-runs $(RUNS)) $(if $(CHART),-chart $(CHART)) $(if $(CHURN),-churn $(CHURN))

include hack/kubernetes.mk
include hack/release.mk
