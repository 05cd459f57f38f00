package topology

import (
	"bytes"
	"encoding/hex"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"go.etcd.io/raft/v3/raftpb"
)

var newGolden = flag.Bool("new-golden", false, "write the file of encodings for this format")

var sampleShard = &Shard{
	ID: 1, Settings: Settings{"shop", Strict, 2, time.Second, false}, Version: 3, Epoch: 4, Primary: 5, Cause: Failure, Failed: 6, Released: 2,
	Seats: []Seat{
		{ID: 5, Profile: Profile{Address{"a:1", "10.0.0.1"}, "node\xff", 100, true, Card{}}, Run: 8, Started: 2, InSync: true},
		{ID: 6, InSync: true, Suspect: true, Empty: true, Retired: true},
	},
}

func samples() []coded { return append(firstSamples(), clusterSamples()...) }

// clusterSamples has what cluster mode added, with no field left zero.
func clusterSamples() []coded {
	group, slots, card := Group{1, 2}, Slots{{0, 9}, {16383, 16383}}, Card{"ab", "10.0.0.1", "a.example", "first", 1, 2, 3}
	shard := *sampleShard
	shard.Clustered, shard.base, shard.lastMove, shard.Move = true, 1, 4, &Move{7, 1, 2, slots[1:]}
	shard.Seats = []Seat{{ID: 5, Profile: Profile{Card: card}, InSync: true}}
	shard.setDeeds([]deed{{slots, 5, 1, false}, {Slots{{20, 30}}, 6, 2, true}})
	peers := []Peer{{ID: 1}}
	all := []coded{&Record{group, peers, []*Shard{&shard}, 7, 8}, &memberState{ID: 5, Recalls: &shard, Deleted: true}}
	bodies := []coded{
		&report{Charted: 1, Absent: 2}, &chart{1, 2, peers, []*Shard{&shard}, true, []ShardID{1}}, &absent{[]ID{1, 2}},
		&deleted{3}, &eviction{4}, &dismissal{5},
	}
	for _, change := range []Change{
		&Create{shard.Settings, []ID{1}, slots}, &register{Member: 5, Recalls: &shard}, &Assign{slots}, &Unassign{slots},
		&BeginMove{2, slots}, &commitMove{7}, &AbortMove{7}, &Delete{}, &announce{5, card}, &restore{&shard},
	} {
		bodies = append(bodies, &proposal{Entry{1, 3, change}})
	}
	for _, body := range bodies {
		all = append(all, &Message{group, 1, 2, body})
	}
	return all
}

// firstSamples has every kind of message, entry and state of a group that is not clustered.
func firstSamples() []coded {
	group, profile, history := Group{1 << 63, 2}, sampleShard.Seats[0].Profile, History{{1, 2}, {3, 4}}
	record := Record{group, []Peer{{1, profile.Address, false}, {2, profile.Address, true}}, []*Shard{sampleShard}, 0, 0}
	bodies := []coded{
		&ping{3, sampleShard}, &report{1, 2, 3, Position{4, 5}, true, 0, 0}, &update{sampleShard},
		&beat{1, 2, 3, 4, history}, &ack{1, 2, 3, 4, 5, 6, true}, &switchover{1, 2}, &bound{},
		&doubts{[]reign{{1, 2}}}, &enlist{profile.Address}, &consensus{&raftpb.Message{Term: new(uint64(9))}},
	}
	for _, change := range []Change{
		&Create{sampleShard.Settings, []ID{1, 2}, nil}, &Retire{6}, &register{5, profile, 2, 3, true, []ID{4}, nil},
		&resize{[]ID{5}}, &promote{5, Switchover}, &Configure{sampleShard.Settings},
	} {
		bodies = append(bodies, &proposal{Entry{1, 3, change}})
	}
	all := []coded{
		&record, &memberState{5, group, sampleShard, []ID{5, 6}, 2, true, 7, history, nil, false},
		&voterState{1, record, 4, 2, &raftpb.HardState{Commit: new(uint64(5))}, []*raftpb.Entry{{Index: new(uint64(5)), Data: []byte("x")}}},
	}
	for _, body := range bodies {
		all = append(all, &Message{group, 1, 2, body})
	}
	return all
}

func blank(like coded) coded { return reflect.New(reflect.TypeOf(like).Elem()).Interface().(coded) }

func TestEncodingsStayAsTheyAre(t *testing.T) {
	checkEncodings(t, firstFormat, firstSamples())
	checkEncodings(t, clusterFormat, clusterSamples())
}

func checkEncodings(t *testing.T, format int, samples []coded) {
	var lines []string
	for _, sample := range samples {
		data, read := encode(sample), blank(sample)
		lines = append(lines, hex.EncodeToString(data))
		if err := decode(data, "sample", read); err != nil {
			t.Fatal(err)
		}
		encode(read) // protobuf caches sizes in what it encodes
		if !reflect.DeepEqual(sample, read) {
			t.Errorf("%+v came back as %+v", sample, read)
		}
		for n := range data {
			if decode(data[:n], "sample", blank(sample)) == nil {
				t.Errorf("%+v was read from %d of its %d bytes", sample, n, len(data))
			}
		}
	}
	name, got := fmt.Sprintf("testdata/format-%d.hex", format), strings.Join(lines, "\n")+"\n"
	if *newGolden && format == clusterFormat {
		if err := os.WriteFile(name, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(name); err != nil || !slices.Equal(strings.Fields(string(want)), lines) {
		t.Errorf("the encoding differs from %s, so it needs a new format (%v)", name, err)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	good := Message{body: &bound{}}.Encode()
	for want, data := range map[string][]byte{
		"in format 3, and this release reads up to 2": append([]byte{3}, good[1:]...),
		"cut short or malformed":                      append(slices.Clone(good), 0),
		"unknown kind":                                {firstFormat, 0, 0, 0, 0, 100},
		"over 16777216 bytes":                         make([]byte, MaxEncoded+1),
		"the in-sync set is empty":                    Message{body: &update{&Shard{Settings: sampleShard.Settings}}}.Encode(),
		"history out of order":                        Message{body: &beat{History: History{{2, 0}, {1, 0}}}}.Encode(),
	} {
		if _, err := DecodeMessage(data); err == nil || err.Error() != "bus message: "+want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestDamagedOrForeignStateIsRefused(t *testing.T) {
	member, config := seal(samples()[1]), MemberConfig{ID: 5, Shard: 1, Run: 1}
	voter := Found(Record{Group: Group{1, 1}}, 1, Address{})
	for _, test := range []struct {
		state []byte
		start func([]byte) error
	}{
		{member, func(b []byte) error { _, err := NewMember(config, b, Moment{}); return err }},
		{voter, func(b []byte) error { _, err := NewVoter(VoterConfig{}, b, 0); return err }},
	} {
		if err := test.start(test.state); err != nil {
			t.Fatal(err)
		}
		for i := range test.state {
			damaged := slices.Clone(test.state)
			if damaged[i] ^= 1; test.start(damaged) == nil || test.start(test.state[:i]) == nil {
				t.Errorf("started with damage at byte %d", i)
			}
		}
	}
	config.ID++
	if _, err := NewMember(config, member, Moment{}); err == nil {
		t.Error("started from another member's state")
	}
}

// FuzzDecode reads its input as each thing that is encoded. What is accepted must encode stably, and an
// entry must leave a record that can be read back.
func FuzzDecode(f *testing.F) {
	for _, sample := range samples() {
		f.Add(encode(sample))
		if m, ok := sample.(*Message); ok {
			if p, ok := m.body.(*proposal); ok {
				f.Add(encode(&p.Entry))
			}
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, v := range []coded{&Message{}, &Entry{}, &Record{}, &Peer{}, &memberState{}, &voterState{}} {
			if decode(data, "input", v) != nil {
				continue
			}
			again := blank(v)
			if err := decode(encode(v), "output", again); err != nil || !bytes.Equal(encode(v), encode(again)) {
				t.Fatalf("%+v came back as %+v, %v", v, again, err)
			}
			if e, ok := v.(*Entry); ok {
				for _, before := range []coded{firstSamples()[0], clusterSamples()[0]} {
					record, _ := before.(*Record).apply(*e)
					if err := decode(encode(&record), "record", &Record{}); err != nil {
						t.Fatalf("after %+v: %v", e.Change, err)
					}
				}
			}
		}
	})
}
