.PHONY: test-failover chaos-failover

test: test-failover
chaos: chaos-failover

test-failover:
	go test -race ./test/failover

chaos-failover:
	go test -count 1 -timeout 30m ./test/failover -run Churn -steps 500 -seed $$(date +%s)
