package topology

import (
	"bytes"
	"os"
	"slices"
	"testing"
	"time"
)

// The two files were saved by the first release: a Raft leader with an entry under way, and a replica
// that had stopped cleanly.
func released(t *testing.T, name string, state coded) []byte {
	data, err := os.ReadFile("testdata/released-" + name + ".state")
	if err == nil {
		err = unseal(data, name, state)
	}
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(seal(state), data) {
		t.Errorf("the %s's state is saved in another form, which that release may not read", name)
	}
	return data
}

func TestAReleasedVotersStateOpens(t *testing.T) {
	var state voterState
	v, err := NewVoter(VoterConfig{}, released(t, "voter", &state), 0)
	if err != nil {
		t.Fatal(err)
	}
	record := v.Record()
	s := record.Shard(0)
	if v.ID() != 1 || record.voters() != 3 || s.Primary != 4 || s.Epoch != 1<<32|3 || !slices.Equal(s.InSync(), []ID{4, 6}) || s.Clustered {
		t.Fatalf("voter %d has %+v with %+v", v.ID(), record, s)
	}
	var pending Entry
	if err := decode(state.Entries[0].GetData(), "entry", &pending); err != nil {
		t.Fatal(err)
	}
	if record, err = record.apply(pending); err != nil || record.Shard(0).Settings != (Settings{Name: "shop", Quorum: 2, DownAfter: 2 * time.Second}) {
		t.Errorf("its pending entry gave %+v, %v", record.Shard(0), err)
	}
}

func TestAReleasedMembersStateOpens(t *testing.T) {
	m, err := NewMember(MemberConfig{ID: 5, Run: 1}, released(t, "member", new(memberState)), Moment{Log: Log{8, 8, 8}})
	if err != nil {
		t.Fatal(err)
	}
	if m.Group() != (Group{7, 1}) || len(m.Shard().Seats) != 3 || !m.state.Clean || len(m.state.History) == 0 || m.Map() != nil {
		t.Errorf("it has %+v", m.state)
	}
}
