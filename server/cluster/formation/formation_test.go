package formation

import (
	"bufio"
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/topology"
)

func TestChoiceOfVoters(t *testing.T) {
	// A node is its address, whose first letter is its machine, with * if it votes and ! if it is down.
	for nodes, want := range map[string]string{
		"":                          "",
		"a1":                        "a1",
		"a1 a2*":                    "a2",
		"a1*! a2*":                  "a2",
		"a1 a2* a3":                 "a1 a2 a3",
		"a1* a2* a3* b1":            "a1 a2 b1",
		"a1* a2*! a3* a4":           "a1 a2 a3",
		"a1* a2* a3* b1!":           "a1 a2 a3",
		"a1* a2* a3* a4* a5* b1 c1": "a1 a2 a3 b1 c1",
		"a1 a2 b1 b2 c1 c2*":        "a1 a2 b1 b2 c2",
	} {
		var all []candidate
		for _, node := range strings.Fields(nodes) {
			all = append(all, candidate{node[:2], node[:1], strings.Contains(node, "*"), strings.Contains(node, "!")})
		}
		for range 2 {
			if got := strings.Join(slices.Sorted(slices.Values(chooseVoters(all))), " "); got != want {
				t.Errorf("of %q it chose %q, want %q", nodes, got, want)
			}
			slices.Reverse(all)
		}
	}
}

func TestAVoterGoesOnlyWhenItCanBeSpared(t *testing.T) {
	// A voter is its address, with ? if it is a learner and ! if it is silent.
	for _, test := range []struct{ peers, chosen, want string }{
		{"a b c", "a b c", ""},
		{"a b c d?", "a b c", "d"},
		{"a b c d?", "a b d", ""},
		{"a b c d", "a b d", "c"},
		{"a b c!", "a", "c"},
		{"a b! c", "a b", ""},
		{"a b", "b", "a"},
		{"a", "", ""},
	} {
		var peers []topology.Peer
		for _, peer := range strings.Fields(test.peers) {
			peers = append(peers, topology.Peer{ID: topology.ID(peer[0]), Address: topology.Address{Name: peer[:1]}, Learner: strings.Contains(peer, "?")})
		}
		id := surplus(peers, strings.Fields(test.chosen), func(p topology.Peer) bool { return !strings.Contains(test.peers, p.Name+"!") })
		if got := strings.Trim(string(rune(id)), "\x00"); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestAddresses(t *testing.T) {
	for want, s := range map[string]config.Settings{
		"127.0.0.1:7000": {Port: 7000, Bind: []string{"*", "-::*"}},
		"[::1]:7000":     {Port: 7000, Bind: []string{"-::*"}},
		"10.0.0.1:7000":  {Port: 7000, TLSPort: 7001, ClusterAnnounceTLSPort: 1, Bind: []string{"10.0.0.1"}},
		"a.example:1":    {Port: 7000, ClusterAnnounceIP: "a.example", ClusterAnnouncePort: 1},
		"127.0.0.1:7001": {Port: 7000, TLSPort: 7001, ClusterEnabled: true, TLSCluster: true, ClusterAnnouncePort: 1},
		"127.0.0.1:2":    {TLSPort: 7001, TLSReplication: true, ClusterAnnouncePort: 2},
	} {
		if got := addressAt(&s, localHost(&s)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzParseState(f *testing.F) {
	f.Add([]byte(`{"Format":1,"Host":"h","Place":{"ID":1,"Node":"` + newNodeID() + `","Charter":{"Secret":"AQ=="}},"Voter":{}}`))
	f.Add([]byte(`{"Format":2}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := parseState(data)
		if err != nil {
			return
		}
		saved, _ := json.Marshal(s)
		if again, err := parseState(saved); err != nil || again.Place.ID != s.Place.ID || s.Place.ID == 0 {
			t.Errorf("%+v came back as %+v, %v", s, again, err)
		}
	})
}

func FuzzReadAnswer(f *testing.F) {
	for _, seed := range []string{"+OK\r\n", "-TRYAGAIN later\r\n", "$2\r\n{}\r\n", "$-1\r\n", "$99999999999\r\n", "\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if answer, err := readAnswer(bufio.NewReader(bytes.NewReader(data))); err == nil && !bytes.Contains(data, answer) {
			t.Errorf("%q gave %q", data, answer)
		}
	})
}
