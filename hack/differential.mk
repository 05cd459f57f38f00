.PHONY: test-compat chaos chaos-differential

test: test-compat
chaos: chaos-differential

test-compat:
	go test -race ./client ./load ./cmd/redkite-cli ./test/servers ./test/bench ./test/differential

# New seeds each time; a failure prints its own.
chaos-differential:
	go test -timeout 30m ./test/differential -run Random -seed $$(date +%s) -rounds $(or $(ROUNDS),200)
