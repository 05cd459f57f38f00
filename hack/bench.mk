.PHONY: bench

bench: ## Measure Redkite, Redis and Valkey side by side. ROWS=regexp selects rows; QUICK=1 only shows that they run.
	$(GOBUILD) -o bin/ ./cmd/redkite-server
	go run ./test/bench -rows '$(ROWS)' $(if $(QUICK),-quick) $(if $(RUNS),-runs $(RUNS))
