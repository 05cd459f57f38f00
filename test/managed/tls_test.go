package managed

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/certs/certstest"
	"redkite.dev/redkite/test/servers"
)

// The last stage is left out, since the writer and the orders here are in plain text.
func TestTLSComesUnderAWriterAndThenSlotsMoveAndAPrimaryDies(t *testing.T) {
	t.Parallel()
	pair, path := certstest.NewAuthority(t).Issue(t, "shop"), filepath.Join(t.TempDir(), "access.json")
	must := func(text []byte, err error) []byte {
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	given := admin.TLS{
		Certificate: string(must(os.ReadFile(pair.CertFile))), Key: string(must(os.ReadFile(pair.KeyFile))),
		Trusted: []string{admin.Digest(pair.Certificate.Certificate[0])},
	}
	publish := func() (digest string) {
		text := must(json.Marshal(admin.Access{TLS: given}))
		must(nil, os.WriteFile(path+".next", text, 0o600))
		must(nil, os.Rename(path+".next", path))
		return admin.Digest(text)
	}
	publish()
	g := Start(t, Options{Shards: 2, Replicas: 1, Password: "p", Args: []string{"--access-file", path}})
	w := g.Write()
	for given.Stage < admin.TLSInternal {
		given.Stage++
		digest := publish()
		for _, p := range g.Pods() {
			servers.Eventually(t, p.Name+" has the file", func() bool { return Call(p, admin.DescribeAccess, admin.None{}).Digest == digest })
		}
	}
	Order(g, admin.MoveSlots, admin.Move{From: 0, To: 1, Slots: []admin.SlotRange{{First: 0, Last: 4000}}})
	g.Await("the slots have moved", func(shown admin.Topology) bool { return shown.Shards[1].Slots[0].First == 0 })

	dead := g.Primary(1)
	dead.Kill()
	g.Await("a replica leads", func(shown admin.Topology) bool { return shown.Shards[1].Failed == dead.Name })
	g.Primary(1).Client().AwaitInfo("group_failovers", "1")
	dead.Revive()
	g.Settle()
	w.Audit()
}
