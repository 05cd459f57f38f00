.PHONY: test-clients chaos chaos-linearizability

test: test-clients
chaos: chaos-linearizability

# The clients mostly wait, for their installs and for their delays.
test-clients:
	go test -race ./test/linearizability
	go test -race -parallel 4 -tags clients ./test/clients

chaos-linearizability:
	go test -count 1 -timeout 30m ./test/linearizability -rounds 1000
