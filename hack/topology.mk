.PHONY: chaos chaos-topology

chaos: chaos-topology

# A failure names its seed, and -seed N traces that one.
chaos-topology:
	go test -count 1 -timeout 10m -v ./server/topology -run 'TestStorms|TestOutages' -seeds 10000
