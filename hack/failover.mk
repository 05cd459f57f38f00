.PHONY: test-failover

test: test-failover

test-failover:
	go test -race ./test/failover
