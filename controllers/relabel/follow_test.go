package relabel

import (
	"context"
	"encoding/json"
	"io"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/server/admin"
)

// views is a voter that gives each of them, and then hangs up.
type views []admin.Topology

func (v *views) Do(context.Context, ...string) ([]byte, error) {
	if len(*v) == 0 {
		return nil, io.EOF
	}
	next := (*v)[0]
	*v = (*v)[1:]
	return json.Marshal(next)
}

func TestACloneAtAVotersAddressIsNotFollowed(t *testing.T) {
	for namespace, followed := range map[string]bool{"live": true, "clone": false} {
		leader := objects.Names("shop").MemberName("shop-sentinel-0", "shop."+namespace+".svc.test")
		one := &follower{cluster: client.ObjectKey{Namespace: "live", Name: "shop"}}
		err := one.watch(t.Context(), &views{{Revision: "1", Leader: leader}}, func(client.ObjectKey) {})
		if got := one.view.Load() != nil; got != followed {
			t.Errorf("%s followed: %v, until %v", leader, got, err)
		}
	}
}
