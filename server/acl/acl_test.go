package acl

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

var testCommands = []Command{
	{Name: "get", Categories: Read | String}, {Name: "set", Categories: Write | String}, {Name: "getset", Categories: Write | String},
	{Name: "exists", Categories: Read}, {Name: "select", Categories: Connection}, {Name: "auth", Categories: Connection, Open: true},
	{Name: "subscribe", Categories: PubSub}, {Name: "psubscribe", Categories: PubSub}, {Name: "replicaof", Categories: Admin},
	{Name: "config"}, {Name: "config|get", Categories: Admin}, {Name: "config|rewrite", Categories: Admin},
	{Name: "client"}, {Name: "client|list", Categories: Admin},
}

func request(line string) *Request {
	args := bytes.Fields([]byte(line))
	name := string(args[0])
	r := &Request{Command: slices.IndexFunc(testCommands, func(c Command) bool { return c.Name == name }), Args: args}
	if access, ok := map[string]Access{"get": ReadAccess, "set": WriteAccess, "getset": ReadWrite, "exists": 0}[name]; ok {
		for _, key := range args[1:] {
			r.Keys = append(r.Keys, Key{key, access})
		}
	} else if strings.HasSuffix(name, "subscribe") {
		r.Channels, r.Patterns = args[1:], name == "psubscribe"
	}
	return r
}

func setUser(t *testing.T, r *Registry, name, rules string) *User {
	t.Helper()
	if err := r.SetUser(name, strings.Fields(rules)...); err != nil {
		t.Fatal(err)
	}
	return r.User(name)
}

// The expected texts are Redis 8.8's.
func TestRules(t *testing.T) {
	for rules, want := range map[string]string{
		"":                              "off resetchannels -@all",
		"ON >a nopass AllKeys &a &*":    "on nopass ~* &* -@all",
		"nopass >a >b >a <b":            "off #ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb resetchannels -@all",
		"~a %R~a %W~b %R~b %r~c &x &x":  "off ~a ~b %R~c resetchannels &x -@all",
		"+get +SET +get +@read -@read":  "off resetchannels -@all +set +get -@read",
		"+@all +config|get -config":     "off resetchannels +@all -config",
		"+select|0 +select|1 +select|0": "off resetchannels -@all +select|1 +select|0",
		"(+get ~a) ( &x +@all )":        "off resetchannels -@all (~a resetchannels -@all +get) (resetchannels &x +@all)",
		"on ~* +@all >a (+get) reset":   "off resetchannels -@all",
		"<a":                            "Error in ACL SETUSER modifier '<a': The password you are trying to remove from the user does not exist",
		"~* ~a":                         "Error in ACL SETUSER modifier '~a': " + string(errAfterAllKeys),
		"%RR~a":                         "Error in ACL SETUSER modifier '%RR~a': Syntax error",
		"-select|0":                     "Error in ACL SETUSER modifier '-select|0': Unknown command or category name in ACL",
		"+config|get|x":                 "Error in ACL SETUSER modifier '+config|get|x': Allowing first-arg of a subcommand is not supported",
		"(+get on)":                     "Error in ACL SETUSER modifier '(+get on)': Syntax error",
		"on (+get":                      "Unmatched parenthesis in acl selector starting at '(+get'.",
	} {
		r := New(testCommands)
		var got string
		if err := r.SetUser("u", strings.Fields(rules)...); err == nil {
			got = strings.Replace(strings.Join(r.User("u").Rules(), " "), " sanitize-payload", "", 1)
		} else if got = err.Error(); r.User("u") != nil {
			t.Errorf("%s failed and made the user", rules)
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", rules, got, want)
		}
	}
}

func TestCheck(t *testing.T) {
	u := setUser(t, New(testCommands), "u", "+@all -@admin +config|get -@connection +select|A ~a* %R~r* %W~w* %W~r1 &c* (+exists ~z*)")
	for line, want := range map[string]string{
		"get a r": "", "get w": "key w", "set w": "", "set r": "key r", "getset a": "", "getset r1": "key r1",
		"exists w r": "", "exists z": "", "exists z a": "key a", "exists a z": "key z",
		"select a": "", "select b": "command select", "select": "command select", "auth": "",
		"config|get": "", "config|rewrite": "command config|rewrite",
		"subscribe c1": "", "subscribe c1 d": "channel d", "psubscribe c*": "", "psubscribe c1*": "channel c1*",
	} {
		got := ""
		if denial := u.Check(request(line)); denial != nil {
			got = denial.Reason.String() + " " + denial.Object
		}
		if got != want {
			t.Errorf("%s: denied %q, want %q", line, got, want)
		}
	}
	if u.ReadsEveryKey(0, nil) || !u.KeepsChannel([]byte("c1"), false) || u.KeepsChannel([]byte("c1"), true) {
		t.Error("wrong about all keys or a subscription")
	}
	allowed := request("get a r")
	if n := testing.AllocsPerRun(10, func() { _ = u.Check(allowed) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestChangesReachTheHolderOfAUser(t *testing.T) {
	r := New(testCommands)
	u := setUser(t, r, "u", "on >p +get ~*")
	if r.Authenticate("u", []byte("p")) != u || r.Authenticate("u", []byte("q")) != nil || !u.Free(0) {
		t.Fatal("wrong at the start")
	}
	if r.SetUser("u", "-get", "<p", "nonsense") == nil || !u.Free(0) || r.Authenticate("u", []byte("p")) != u {
		t.Error("a failed change took effect")
	}
	if setUser(t, r, "u", "off"); r.Authenticate("u", []byte("p")) != nil || !u.Free(0) {
		t.Error("off should stop logins and nothing else")
	}
	if n, err := r.Delete("u", "u", "x"); n != 1 || err != nil || !u.Deleted() || u.Check(request("get a")) == nil {
		t.Errorf("deleted %d, %v", n, err)
	}
}

func TestOperatorKeepsTheServerToItself(t *testing.T) {
	r := New(testCommands)
	r.SetOperator("new", "old")
	operator := r.Authenticate(OperatorName, []byte("old"))
	if operator == nil || operator.Managed() || operator.Check(request("replicaof")) != nil {
		t.Fatal("the operator cannot work")
	}
	for _, u := range []*User{r.Default(), setUser(t, r, "u", "+@all ~* (+replicaof) (+replicaof|no)")} {
		for line, allowed := range map[string]bool{"replicaof no": false, "config|rewrite": false, "config|get": true, "client|list": true, "get a": true} {
			if got := u.Check(request(line)) == nil; got != allowed || u.Free(request(line).Command) != allowed || !u.Managed() {
				t.Errorf("%s, %s: allowed is %v", u.Name(), line, got)
			}
		}
	}
	_, err := r.Delete(OperatorName)
	if err == nil || r.SetUser(OperatorName, "nopass") == nil || r.Replace([]Definition{{Words: []string{OperatorName}}}) == nil {
		t.Error("the account could be changed")
	}
}

func TestFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "users.acl")
	r := New(testCommands)
	load := func(text string) error {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return r.LoadFile(path)
	}
	r.RequirePassword("required")
	stays, goes := setUser(t, r, "a", ""), setUser(t, r, "b", "")
	if err := load("\xef\xbb\xbf# users\r\n\r\n  USER a\ton >it's  (+get ~k)\r\n"); err != nil {
		t.Fatal(err)
	}
	if r.Authenticate("a", []byte("it's")) != stays || !goes.Deleted() || r.Default().NoPassword() {
		t.Errorf("loaded %q", r.List())
	}
	before := r.List()
	err := load("user c on\nusr x\nuser d +nosuch\nuser e secret\nuser c\nuser f +get\u00a0>secret")
	for _, want := range []string{":2 should start with user", ":3: Error in applying operation '+nosuch'", ":4: Syntax error", ":5: Duplicate user 'c'", ":6: Error in applying operation '+get"} {
		if err == nil || !strings.Contains(err.Error(), path+want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%v lacks %q", err, want)
		}
	}
	if r.SaveFile(path) != nil || r.LoadFile(path) != nil || !slices.Equal(r.List(), before) {
		t.Errorf("users are %q, were %q", r.List(), before)
	}
	r.PinPasswords("pinned")
	if load("user default on nopass") != nil || r.Authenticate(DefaultName, []byte("x")) != nil || r.Authenticate(DefaultName, []byte("pinned")) == nil {
		t.Error("the file overrode pinned passwords")
	}
}

func TestLogGroupsRecentEqualDenials(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log Log
		add := func(object string) { log.Add(Denial{Reason: DeniedKey, Object: object}, TopLevel, "", 2) }
		add("a")
		add("b")
		add("a")
		time.Sleep(2 * time.Minute)
		add("a")
		got := log.Latest(10)
		if len(got) != 2 || got[0].ID != 2 || got[0].Count != 1 || got[1].ID != 0 || got[1].Count != 2 || log.Count(DeniedKey) != 4 {
			t.Errorf("%+v", got)
		}
	})
}

func FuzzListedUsersLoadAgain(f *testing.F) {
	f.Add("on\n>p\n%R~a\n&b\n+select|0\n(\"~it's\" \"~a)\" +@read)\n-config|get")
	f.Add("%RW~*\n~a")
	f.Fuzz(func(t *testing.T, rules string) {
		first, second := New(testCommands), New(testCommands)
		if first.SetUser("u", strings.Split(rules, "\n")...) != nil {
			return
		}
		if err := second.loadLines("fuzz", first.List()); err != nil || !slices.Equal(first.List(), second.List()) {
			t.Errorf("%q became %q, %v", first.List(), second.List(), err)
		}
	})
}
