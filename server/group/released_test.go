package group

import (
	"testing"

	"redkite.dev/redkite/server/managed"
)

// The file is that of a member of release 0.1.0, just after it took over from the one at port 12737.
func TestTheStateOfTheFirstReleaseOpens(t *testing.T) {
	file, err := openState("testdata/released")
	if file == nil {
		t.Fatal(err)
	}
	s := file.current()
	if s.ID != managed.MemberID("127.0.0.1:13369") || s.Name != "" || s.Removed || len(s.Charter.Voters) == 0 || len(s.Charter.Secret) != 32 {
		t.Errorf("the state is %+v", s)
	}
	if shard := s.shard(); shard == nil || shard.Primary != s.ID || uint32(shard.Epoch) != 2 || len(shard.InSync()) != 2 || shard.Name != "shop" {
		t.Errorf("the shard is %+v", shard)
	}
}
