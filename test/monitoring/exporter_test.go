//go:build clients

package monitoring

import (
	"regexp"
	"strings"
	"testing"

	"redkite.dev/redkite/test/servers"
)

var (
	// absent are the exporter's metrics about itself, about what Redkite lacks (forks, modules and I/O threads), and
	// those that it gets by questioning a sentinel.
	absent = regexp.MustCompile(`^redis_(exporter_|target_|last_key_groups_|config_io_threads|db_keys_cached|sentinel_(simulate|master_ok_|master_ckquorum))|fork|cow_size|children`)
	// emptyDatabase matches the series that the exporter invents for each database with no key.
	emptyDatabase = regexp.MustCompile(`db="db[1-9]`)
	// steady are those whose value no scrape changes.
	steady = regexp.MustCompile(`^redis_(db_keys|keyspace_|memory_max|config_|aof_enabled|aof_last_write|instance_info|connected_slaves|master_link|slave_info|sentinel_master|commands_(failed_calls_)?total{cmd="incr")`)
)

// series returns each one's value, by its name and labels.
func series(page []byte) map[string]string {
	all := map[string]string{}
	for line := range strings.Lines(string(page)) {
		if space := strings.LastIndexByte(line, ' '); line[0] != '#' {
			all[line[:space]] = strings.TrimSpace(line[space:])
		}
	}
	return all
}

func TestMetricsHaveTheExportersNamesLabelsAndValues(t *testing.T) {
	t.Parallel()
	primary, replica, sentinel := startGroup(t)
	exporter := run(t, "exporter", "prometheus-redis-exporter", "-web.listen-address", "-redis.addr", "", "-redis-only-metrics")
	conn := primary.Connect(t)
	conn.Must("SET", "k", "text", "EX", "1000")
	conn.Must("GET", "k")
	conn.Expect("-ERR value is not an integer or out of range", "INCR", "k")
	servers.Eventually(t, "the replica has the key", func() bool { return replica.shows(`redis_db_keys{db="db0"} 1`) })

	for role, s := range map[string]server{"primary": primary, "replica": replica, "sentinel": sentinel} {
		var theirs map[string]string
		servers.Eventually(t, "the exporter answers", func() bool {
			theirs = series(get(exporter + "/scrape?target=" + s.Addr))
			return theirs["redis_up"] == "1"
		})
		ours := series(get("http://" + s.metrics + "/metrics"))
		for name, want := range theirs {
			got, found := ours[name]
			switch {
			case absent.MatchString(name) || emptyDatabase.MatchString(name) || strings.Contains(name, "_bucket{"): // bounds are each server's own
			case role == "sentinel" && strings.HasPrefix(name, "redis_db_"):
			case !found:
				t.Errorf("the %s lacks %s", role, name)
			case steady.MatchString(name) && got != want:
				t.Errorf("the %s has %s %s, and the exporter %s", role, name, got, want)
			}
		}
	}
}

func TestUsersTextCannotFailAScrape(t *testing.T) {
	t.Parallel()
	s := start(t)
	conn := s.Connect(t)
	conn.Must("ACL", "SETUSER", "a\"b\\\xff")
	if reply, err := conn.Do("EVAL", `return redis.error_reply("\255\"} x")`, "0"); err != nil || reply.Err() == nil {
		t.Fatal(reply, err)
	}
	if !s.shows("redis_up 1") {
		t.Error("the metrics are no longer served")
	}
}
