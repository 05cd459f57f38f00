//go:build clients

// Package clients runs other projects' programs, unmodified, against a real server.
package clients

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"redkite.dev/redkite/test/servers"
)

// A tool runs programs from hack/tool.sh, with a server's port in PORT.
type tool struct {
	t      *testing.T
	prefix string
	env    []string
	server *servers.Process
	conn   servers.Client
}

func install(t *testing.T, name string) *tool {
	t.Parallel()
	dir, err := servers.Tool(name, "")
	if err != nil {
		t.Fatal(err)
	}
	server := servers.Start(t, servers.Redkite, "--appendonly", "yes")
	conn := server.Connect(t)
	conn.Must("CONFIG", "RESETSTAT") // of the errors that it gave while it loaded
	env := append(environment(t, filepath.Dir(dir)), "PORT="+strconv.Itoa(server.Port))
	return &tool{t: t, prefix: filepath.Dir(dir), env: env, server: server, conn: conn}
}

// environment has nothing of the caller's, such as REDIS_URL, that could point a program at another server.
func environment(t *testing.T, prefix string) []string {
	return []string{
		"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "PYTHONDONTWRITEBYTECODE=1",
		"NODE_PATH=" + filepath.Join(prefix, "lib", "node_modules"),
		"GEM_PATH=" + filepath.Join(prefix, "debian/usr/share/rubygems-integration/all") + ":",
	}
}

func (p *tool) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(p.prefix, "bin", program), args...)
	cmd.Dir, cmd.Env = "testdata", p.env
	return cmd
}

// start runs a program until stop is called or the test ends. stop returns its output.
func (p *tool) start(program string, args ...string) (stop func() string) {
	ctx, cancel := context.WithCancel(context.Background())
	var output bytes.Buffer
	cmd := p.command(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	stop = func() string {
		cancel()
		_ = cmd.Wait() // it was killed
		return output.String()
	}
	p.t.Cleanup(func() {
		if log := stop(); p.t.Failed() {
			p.t.Logf("%s:\n%s", program, log)
		}
	})
	return stop
}

// expect runs a program that reports its jobs on lines that start with "done".
func (p *tool) expect(want []string, program string, args ...string) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*servers.Patience)
	defer cancel()
	output, err := p.command(ctx, program, args...).CombinedOutput()
	var done []string
	for line := range strings.Lines(string(output)) {
		if report, ok := strings.CutPrefix(strings.TrimSpace(line), "done "); ok {
			done = append(done, report)
		}
	}
	if err != nil || !slices.Equal(done, want) {
		p.t.Fatalf("%s: %v\n%s\nwant %q", program, err, output, want)
	}
	info, err := p.conn.Info("errorstats")
	if delete(info, "errorstat_NOSCRIPT"); err != nil || len(info) > 0 {
		p.t.Errorf("the server gave errors: %v %v", info, err)
	}
}

const (
	plain   = "plain attempt=1 early=false"
	delayed = "delayed attempt=1 early=false"
)

func TestBullMQ(t *testing.T) {
	p := install(t, "bullmq")
	p.expect([]string{
		plain, delayed, "flaky attempt=3 early=false", "urgent attempt=1 early=false", "parent attempt=1 early=false children=2",
		`{"completed":7,"failed":0}`,
	}, "node", "bullmq.cjs")
}

func TestCelery(t *testing.T) {
	p := install(t, "celery")
	p.start("celery", "--app", "tasks", "worker", "--pool", "threads", "--hostname", "worker@localhost")
	p.expect([]string{plain, delayed, "flaky attempt=3 early=false", "parent children=2"}, "python", "tasks.py")
}

func TestSidekiq(t *testing.T) {
	p := install(t, "sidekiq")
	p.start("ruby", filepath.Join(p.prefix, "bin", "sidekiq"), "--require", "./jobs.rb", "--concurrency", "2")
	p.expect([]string{plain, delayed, "flaky attempt=2 early=false", "workers=1 waiting=0"}, "ruby", "jobs.rb")
}

func TestExporter(t *testing.T) {
	p := install(t, "exporter")
	conn := p.conn
	conn.Must("CONFIG", "SET", "slowlog-log-slower-than", "0")
	conn.Must("SET", "k", "7", "EX", "1000")
	conn.Must("GET", "k")
	conn.Must("XADD", "s", "1", "field", "value")
	conn.Must("XGROUP", "CREATE", "s", "group", "0")
	port, err := servers.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	address := "127.0.0.1:" + strconv.Itoa(port)
	stop := p.start("prometheus-redis-exporter", "-redis.addr", "redis://"+p.server.Addr, "-web.listen-address", address,
		"-check-keys", "k", "-check-streams", "s", "-export-client-list", "-include-config-metrics")
	var page []byte
	servers.Eventually(t, "the exporter answers", func() bool {
		response, err := http.Get("http://" + address + "/metrics")
		if err != nil {
			return false
		}
		defer response.Body.Close()
		page, err = io.ReadAll(response.Body)
		return err == nil
	})
	for _, metric := range []string{
		`up 1`, `exporter_last_scrape_error{err=""} 0`, `instance_info{.*redis_version="8.8.0".*tcp_port="` + strconv.Itoa(p.server.Port) + `"} 1`,
		`uptime_in_seconds .+`, `connected_clients 2`, `blocked_clients 0`, `connected_clients_details{.*} 1`, `config_maxclients 10000`,
		`memory_used_bytes [1-9].+`, `memory_used_rss_bytes [1-9].+`, `memory_max_bytes 0`, `mem_fragmentation_ratio .+`,
		`commands_processed_total [1-9].*`, `commands_total{cmd="set"} 1`, `commands_duration_seconds_total{cmd="get"} .+`,
		`latency_percentiles_usec{cmd="get",quantile="99"} .+`, `keyspace_hits_total [1-9]`, `keyspace_misses_total 0`,
		`expired_keys_total 0`, `evicted_keys_total 0`, `rejected_connections_total 0`, `net_input_bytes_total [1-9].*`,
		`cpu_user_seconds_total .+`, `db_keys{db="db0"} 2`, `db_keys_expiring{db="db0"} 1`, `slowlog_length [1-9].*`,
		`aof_enabled 1`, `loading_dump_file 0`, `rdb_last_bgsave_status 1`, `rdb_changes_since_last_save 3`,
		`key_value{db="db0",key="k"} 7`, `stream_length{db="db0",stream="s"} 1`, `stream_groups{db="db0",stream="s"} 1`,
	} {
		if !regexp.MustCompile(`(?m)^redis_` + metric + `$`).Match(page) {
			t.Errorf("no metric matches redis_%s", metric)
		}
	}
	if strings.Contains(stop(), "level=error") {
		t.Error("the exporter logged an error")
	}
}
