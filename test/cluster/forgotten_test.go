package cluster

import (
	"strings"
	"testing"

	"redkite.dev/redkite/test/servers"
)

func TestAForgottenReplicaStillSaysWhoItIs(t *testing.T) {
	t.Parallel()
	c := Start(t, servers.Redkite, 1, 1, steady...)
	primary, replica := c.Nodes[0], c.Nodes[1]
	primary.Connect(t).Must("CLUSTER", "FORGET", replica.ID)
	conn := replica.Connect(t)
	conn.AwaitInfo("group_role", "removed")
	conn.Expect(`$"`+replica.ID+`"`, "CLUSTER", "MYID")
	conn.Must("READONLY")
	if got, _ := conn.Do("GET", "k"); !strings.HasPrefix(got.Text, "MOVED") {
		t.Errorf("got %s", got)
	}
}
