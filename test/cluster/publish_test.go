package cluster

import (
	"strconv"
	"strings"
	"testing"

	"redkite.dev/redkite/test/servers"
)

func TestMessagesKeepTheirOrderPastAFrozenMember(t *testing.T) {
	t.Parallel()
	const messages = 300
	c := Start(t, servers.Redkite, 3, 0, steady...)
	publisher, subscriber := c.Nodes[0].Connect(t), c.Nodes[1].Connect(t)
	publisher.Must("CONFIG", "SET", "cluster-link-sendbuf-limit", "1mb")
	subscriber.Must("SUBSCRIBE", "news")
	exchange := func(message string) {
		publisher.Must("PUBLISH", "news", message)
		if got, err := subscriber.Receive(); err != nil || got.Elems[2].Text != message {
			t.Fatalf("got %.50s and %v, want %.50s", got, err, message)
		}
	}
	exchange("first")
	servers.Eventually(t, "both members are linked", func() bool { return len(publisher.Must("CLUSTER", "LINKS").Elems) == 2 })
	if err := c.Nodes[2].Freeze(); err != nil {
		t.Fatal(err)
	}
	for Fields(publisher.Must("CLUSTER", "INFO").Text)["total_cluster_links_buffer_limit_exceeded"] == "0" {
		exchange(strings.Repeat("x", 256<<10))
	}
	for i := range messages {
		publisher.Send("PUBLISH", "news", strconv.Itoa(i))
	}
	if err := publisher.Flush(); err != nil {
		t.Fatal(err)
	}
	for i := range messages {
		if got, err := subscriber.Receive(); err != nil || got.Elems[2].Text != strconv.Itoa(i) {
			t.Fatalf("message %d: %s, %v", i, got, err)
		}
	}

	if err := c.Nodes[2].Thaw(); err != nil {
		t.Fatal(err)
	}
	received := func() string {
		return Fields(c.Nodes[2].Ask("CLUSTER", "INFO").Text)["cluster_stats_messages_received"]
	}
	late := c.Nodes[2].Connect(t)
	late.Must("SUBSCRIBE", "later")
	servers.Eventually(t, "the member gets messages again", func() bool {
		c.Nodes[0].Ask("PUBLISH", "later", "again")
		return late.Must("PING").Elems[0].Text == "message"
	})
	if received() == "0" {
		t.Error("it counted none")
	}
}
