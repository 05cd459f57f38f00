.PHONY: release

release: image ## Write the programs, images, chart and install manifest of VERSION to dist/release/, for each of ARCHES.
	$(foreach arch,$(ARCHES),rm -rf dist/programs-$(arch) && GOOS=linux GOARCH=$(arch) $(GOBUILD) -o dist/programs-$(arch)/ ./cmd/... &&) true
	hack/release.sh '$(VERSION)' '$(REGISTRY)' $(ARCHES)
