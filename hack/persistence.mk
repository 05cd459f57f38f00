.PHONY: test-persistence chaos chaos-persistence

test: test-persistence
chaos: chaos-persistence

test-persistence:
	go test -race ./test/persistence

chaos-persistence:
	go test -count 1 -timeout 30m ./test/persistence -run Kills -rounds 200
