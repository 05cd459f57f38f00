# Images, the local Kubernetes, and the tests that need one.

REGISTRY ?= localhost
KUBERNETES_PACKAGES := api|controllers|plugin|cmd/redkite-operator|cmd/kubectl-redkite|hack|test/e2e|test/kube
ARCHES ?= amd64 arm64
HOST_ARCH := $(shell go env GOHOSTARCH)

# The flags of `make build`. Any other set compiles the Kubernetes libraries all over again.
STATIC := CGO_ENABLED=0 GOFLAGS="$$(go env GOFLAGS) -trimpath"
PACK := $(STATIC) go run ./hack/image
IMAGES ?= redkite-operator redkite-server
E2E := $(STATIC) go test -tags e2e -count=1 -timeout 2h -v ./test/e2e -ginkgo.v -ginkgo.timeout 2h -ginkgo.focus '$(or $(FOCUS),.)'

.PHONY: run down image push local-images generate check-generated test-operator test-e2e chaos-kubernetes chaos-soak

run: local-images ## Start a local Kubernetes, install Redkite, and write and read from a pod.
	@hack/run.sh $(VERSION)

down: ## Remove the local Kubernetes, with its data.
	hack/cluster/cluster.sh run down
	hack/cluster/cluster.sh e2e down
	rm -f bin/kubectl bin/helm bin/kubeconfig

programs-%:
	GOOS=linux GOARCH=$* $(GOBUILD) -o dist/$*/ ./cmd/redkite-operator ./cmd/redkite-server ./cmd/redkite-cli ./test/e2e/client

# What each image holds, for an architecture. redkite-client is the application in `make run` and the end-to-end specs.
redkite-operator = $(1)=dist/$(1)/redkite-operator
redkite-server = $(1)=dist/$(1)/redkite-server:redis-server:redis-sentinel,$\
  dist/$(1)/redkite-cli:redis-cli:redis-benchmark:redis-check-aof:redis-check-rdb
redkite-client = $(1)=dist/$(1)/client

image: $(ARCHES:%=programs-%) ## Write image archives to dist/, for each of ARCHES.
	$(foreach image,$(IMAGES),$(foreach arch,$(ARCHES),$(PACK) -archive dist/$(image)-$(arch).tar \
	  $(REGISTRY)/$(image):$(VERSION) $(call $(image),$(arch)) &&)) true

push: $(ARCHES:%=programs-%) ## Push multi-architecture images: make push REGISTRY=registry.example.com/team
	$(if $(filter localhost,$(REGISTRY)),$(error name a registry: make push REGISTRY=registry.example.com/team))
	$(foreach image,$(IMAGES),$(PACK) -push $(REGISTRY)/$(image):$(VERSION) \
	  $(foreach arch,$(ARCHES),$(call $(image),$(arch))) &&) true

local-images:
	@echo Building the images
	@$(MAKE) -s image REGISTRY=localhost ARCHES=$(HOST_ARCH) IMAGES="redkite-operator redkite-server redkite-client"

generate: ## Write the deep-copy methods, CRDs, RBAC rules and docs/api.md from the Go source.
	$(STATIC) hack/generate.sh

check-generated:
	$(STATIC) hack/generate.sh --check

test-operator: ## Test the operator against a real API server and controller manager.
	$(STATIC) go test ./controllers/... ./plugin/... ./cmd/redkite-operator ./hack/...

# With E2E_KUBECONFIG the specs run on that cluster, where the chart must be installed already.
# Otherwise they get a local cluster of their own, which leaves the one from `make run` alone.
ifdef E2E_KUBECONFIG
e2e = E2E_KUBECONFIG=$(abspath $(E2E_KUBECONFIG)) E2E_CLIENT_IMAGE=$(REGISTRY)/redkite-client:$(VERSION) $(E2E) $(1)
else
e2e = trap 'hack/cluster/cluster.sh e2e down' EXIT; trap 'exit 130' INT TERM; hack/install.sh e2e $(VERSION) && \
  E2E_LOCAL=1 E2E_KUBECONFIG=$$(hack/cluster/cluster.sh e2e kubeconfig) E2E_CLIENT_IMAGE=localhost/redkite-client:$(VERSION) $(E2E) $(1)
test-e2e chaos-kubernetes chaos-soak: local-images
endif

test-e2e: ## Run the quick end-to-end specs on real Kubernetes.
	$(call e2e,-ginkgo.label-filter='!long')

chaos-kubernetes:
	$(call e2e,-ginkgo.label-filter='!soak')

# Each of its waits is bounded, so the run as a whole needs no limit.
chaos-soak: ## Overlap reshards, rolls, backups and faults on a local Kubernetes for SOAK (1h). SEED repeats a run's choices.
	$(call e2e,-ginkgo.label-filter=soak -timeout 0 -ginkgo.timeout 0 -soak $(or $(SOAK),1h) $(if $(SEED),-ginkgo.seed $(SEED)))
