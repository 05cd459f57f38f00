.PHONY: release

# The systems besides Linux that get the kubectl plugin. Each compiles the Kubernetes libraries again.
PLUGIN_SYSTEMS ?= darwin

release: image ## Write the programs, images, chart and install manifest of VERSION to dist/release/, for each of ARCHES.
	$(foreach arch,$(ARCHES),rm -rf dist/programs-$(arch) && GOOS=linux GOARCH=$(arch) $(GOBUILD) -o dist/programs-$(arch)/ ./cmd/... &&) true
	rm -rf dist/plugin
	$(foreach system,$(PLUGIN_SYSTEMS),$(foreach arch,$(ARCHES),\
	  GOOS=$(system) GOARCH=$(arch) $(GOBUILD) -o dist/plugin/$(system)-$(arch)/ ./cmd/kubectl-redkite &&)) true
	hack/release.sh '$(VERSION)' '$(REGISTRY)' $(ARCHES)
