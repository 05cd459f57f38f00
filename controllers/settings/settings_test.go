package settings

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/server/config"
)

func settingsOf(t *testing.T, text string) (Settings, error) {
	t.Helper()
	var spec redkitev1.RedisClusterSpec
	if err := yaml.UnmarshalStrict([]byte(text), &spec); err != nil {
		t.Fatal(err)
	}
	return For(&spec)
}

// loaded is what CONFIG GET shows on a server that started from the settings' file.
func loaded(t *testing.T, settings Settings) map[string]string {
	t.Helper()
	store, err := config.Load([]string{"-", "--dir", os.TempDir()}, strings.NewReader(settings.File()))
	if err != nil {
		t.Fatalf("%v in\n%s", err, settings.File())
	}
	shown := map[string]string{}
	for _, pair := range store.Get(append(settings.Names(), "*")...) {
		shown[pair.Name] = pair.Value
	}
	shown["dir"] = DataDir
	return shown
}

func TestTheServerStartsAsTheSpecSays(t *testing.T) {
	for spec, want := range map[string]map[string]string{
		`{}`: {"appendonly": "yes", "appendfsync": "auto", "sync-replication": "yes", "maxmemory": "805306368",
			"maxmemory-policy": "noeviction", "protected-mode": "yes", "requirepass-file": "/etc/redkite/password"},
		`{durability: Strict}`:                           {"appendfsync": "always", "sync-replication": "yes"},
		`{durability: Async}`:                            {"appendonly": "yes", "appendfsync": "everysec", "sync-replication": "no"},
		`{storage: {ephemeral: true}}`:                   {"appendonly": "no", "save": "", "sync-replication": "no"},
		`{storage: {ephemeral: true}, durability: Safe}`: {"appendonly": "no", "sync-replication": "yes"},
		`{auth: {disabled: true}}`:                       {"protected-mode": "no", "requirepass-file": "", "operator-pass-file": "/etc/redkite/operator-password"},
		`{resources: {limits: {memory: 128Mi}}}`:         {"maxmemory": "67108864"},
		`{resources: {requests: {memory: 4Gi}}}`:         {"maxmemory": "3221225472"},
		`{config: {timeout: 30, Latency-Tracking: no, lua-time-limit: "7", proto-max-bulk-len: 2mb}}`: {
			"timeout": "30", "latency-tracking": "no", "busy-reply-threshold": "7", "proto-max-bulk-len": "2097152"},
		`{config: {save: ["900 1", 60, 5], latency-tracking-info-percentiles: [50, 99.5]}}`: {
			"save": "900 1 60 5", "latency-tracking-info-percentiles": "50 99.5"},
		`{config: {unixsocket: /run/r/sock, min-replicas-to-write: 0}, extraVolumeMounts: [{name: a, mountPath: /run/r/}]}`: {
			"unixsocket": "/run/r/sock"},
		`{config: {save: [], notify-keyspace-events: ""}}`:      {"save": "", "notify-keyspace-events": ""},
		`{config: {locale-collate: "a\nrequirepass \"b\" #c"}}`: {"locale-collate": "a\nrequirepass \"b\" #c", "requirepass": ""},
	} {
		settings, err := settingsOf(t, spec)
		if err != nil {
			t.Fatalf("%s: %v", spec, err)
		}
		shown := loaded(t, settings)
		for name, value := range want {
			if shown[name] != value {
				t.Errorf("%s: %s is %q, want %q", spec, name, shown[name], value)
			}
		}
		if changes := settings.Changes(shown, settings.Names()); len(changes) > 0 {
			t.Errorf("%s: a server that has just started would be given %v", spec, changes)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for spec, want := range map[string]string{
		`{config: {maxmemroy-policy: noeviction}}`:               `unknown setting "maxmemroy-policy"`,
		`{config: {hz: often, timeout: -1}}`:                     "integer; spec.config: timeout: ",
		`{config: {MaxMemory: 1gb}}`:                             "MaxMemory belongs to the operator: use spec.resources.limits.memory",
		`{config: {appendfsync: always}}`:                        "use spec.durability",
		`{config: {requirepass: hunter2}}`:                       "use spec.auth",
		`{config: {slaveof: [hunter2, 1]}}`:                      "use spec.mode",
		`{config: {tls-key-file-pass: hunter2}}`:                 "belongs to the operator",
		`{config: {include: /etc/passwd}}`:                       `unknown setting "include"`,
		`{config: {rename-command: [CONFIG, ""]}}`:               `unknown setting "rename-command"`,
		`{config: {"hz 1\ndir": /}}`:                             "unknown setting",
		`{config: {PrimaryAuth: hunter2}}`:                       "use spec.mode",
		`{config: {min-slaves-to-write: 1}}`:                     "would refuse every write",
		`{config: {server_cpulist: 0-63}}`:                       "use spec.resources",
		`{config: {unixsocket: /tmp/redis.sock}}`:                "spec.extraVolumeMounts",
		`{config: {timeout: {a: 1}}}`:                            "timeout: a value is a string",
		`{config: {save: [[1, 2]]}}`:                             "save: a value is a string",
		`{config: {timeout: [1, 2]}}`:                            "timeout: wrong number of arguments",
		`{config: {timeout: []}}`:                                "timeout: wrong number of arguments",
		`{config: {lua-time-limit: 1, busy-reply-threshold: 2}}`: "busy-reply-threshold is set twice",
		`{config: {save: 1 1}, storage: {ephemeral: true}}`:      "save needs a volume",
	} {
		_, err := settingsOf(t, spec)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", spec, err, want)
		}
	}
}

func TestNothingThatTheOperatorSetsCanBeOverridden(t *testing.T) {
	for name, value := range fromOperator(&redkitev1.RedisClusterSpec{}) {
		raw, _ := json.Marshal(value)
		_, err := For(&redkitev1.RedisClusterSpec{Config: map[string]apiextensionsv1.JSON{name: {Raw: raw}}})
		if refused := err != nil; refused == (name == "save") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestANumberWithAnExponentIsWhole(t *testing.T) {
	if got, err := arguments([]byte(`[1.073741824e+09, 9007199254740993]`)); !slices.Equal(got, []string{"1073741824", "9007199254740993"}) {
		t.Errorf("%q, %v", got, err)
	}
}

func TestARemovedSettingReturnsToItsDefault(t *testing.T) {
	before, _ := settingsOf(t, `{config: {timeout: 30, databases: 4, client-output-buffer-limit: [normal 1 2 3, pubsub 4 5 6]}}`)
	after, _ := settingsOf(t, `{config: {client-output-buffer-limit: normal 1 2 3}}`)
	running := loaded(t, before)
	running["notify-keyspace-events"] = "gxE" // by the application

	var got []string
	for _, change := range after.Changes(running, before.Names()) {
		got = append(got, change.Name+" "+change.Value)
	}
	want := []string{"client-output-buffer-limit normal 1 2 3 slave 268435456 67108864 60 pubsub 33554432 8388608 60", "timeout 0"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func FuzzWhatIsAcceptedLoads(f *testing.F) {
	f.Add("save", `["1 2", 3, 4e0]`)
	f.Add("locale-collate", `"\n\"'\u0000"`)
	f.Fuzz(func(t *testing.T, name, value string) {
		settings, err := For(&redkitev1.RedisClusterSpec{Config: map[string]apiextensionsv1.JSON{name: {Raw: []byte(value)}}})
		if err != nil {
			return
		}
		if changes := settings.Changes(loaded(t, settings), nil); len(changes) > 0 {
			t.Errorf("%v loaded as something else", changes)
		}
	})
}
