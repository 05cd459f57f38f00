//go:build clients

package clients

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/certs/certstest"
	"redkite.dev/redkite/test/managed"
	"redkite.dev/redkite/test/manual"
	"redkite.dev/redkite/test/servers"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// codeOf joins a page's blocks in one language.
func codeOf(t *testing.T, path, language string) string {
	return strings.Join(manual.Read(t, path).Code[language], "\n")
}

// succeed runs a program of one of hack/tool.sh's tools.
func succeed(t *testing.T, toolName string, env []string, program string, args ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*servers.Patience)
	defer cancel()
	if output, err := (&writers{t: t, env: env}).tool(toolName).command(ctx, program, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
}

func TestRecipes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "page.py"), []byte(codeOf(t, "docs/recipes.md", "python")), 0o600))
	var five []*servers.Process
	var uris []string
	for range 5 {
		server := servers.Start(t, servers.Redkite, "--appendonly", "yes")
		five, uris = append(five, server), append(uris, "redis://"+server.Addr)
	}
	check := func(steps ...string) {
		t.Helper()
		succeed(t, "celery", []string{"PYTHONPATH=" + dir, "URIS=" + strings.Join(uris, " ")}, "python", append([]string{"recipes_check.py"}, steps...)...)
	}
	check("cache", "leaderboard", "delay_queue", "stream")

	five[3].Kill()
	five[4].Kill()
	check("lock_excludes")
	five[2].Kill()
	check("lock_is_refused")
	// These three would grant the lock that is held, had the first forgotten it.
	must(t, five[2].Start(), five[3].Start(), five[4].Start())
	check("lock_is_kept")
}

func TestTheGoCodeOfTheManualIsWhatIsCompiled(t *testing.T) {
	source, err := os.ReadFile("connecting_test.go")
	must(t, err)
	if code := codeOf(t, "docs/connecting.md", "go"); !strings.HasSuffix(string(source), "\n)\n\n"+code) {
		t.Errorf("after its imports, connecting_test.go must have this from docs/connecting.md:\n%s", code)
	}
}

func TestConnecting(t *testing.T) {
	t.Parallel()
	for mode, shards := range map[string]int{"sentinel": 0, "cluster": 2} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			accessFile := filepath.Join(t.TempDir(), "access.json")
			publish(t, accessFile, admin.TLS{})
			g := managed.Start(t, managed.Options{Shards: shards, Password: "a p@ss/word", Args: []string{"--access-file", accessFile}})
			uri := url.URL{Scheme: "redis", User: url.UserPassword("default", g.Password), Host: g.Primary(0).Address()}
			keys := map[string]string{
				"host": g.Primary(0).Name, "port": strconv.Itoa(g.Ports.Client), "username": "default", "password": g.Password, "uri": uri.String(),
			}
			kinds := []string{"cluster"}
			if mode == "sentinel" {
				kinds = []string{"plain", "sentinel"}
				keys["sentinel-master"], keys["sentinels"] = managed.MasterName, strings.Join(managed.Addresses(g.Voters), ",")
			}
			connectAll(t, keys, kinds)

			uri.Scheme = "rediss"
			keys["uri"], keys["tls"], keys["ca.crt"] = uri.String(), "true", requireTLS(t, g, accessFile)
			connectAll(t, keys, kinds)
		})
	}
}

// connectAll mounts a Secret, and has each client of each kind count to one on keys of both shards.
func connectAll(t *testing.T, keys map[string]string, kinds []string) {
	dir := t.TempDir()
	for key, value := range keys {
		must(t, os.WriteFile(filepath.Join(dir, key), []byte(value), 0o600))
	}
	env := []string{"REDIS_SECRET=" + dir, "KINDS=" + strings.Join(kinds, " ")}
	succeed(t, "celery", env, "python", "-c", codeOf(t, "docs/connecting.md", "python")+`
for kind in os.environ["KINDS"].split():
    client = globals()[kind]()
    for key in "a", "b":
        assert (client.incr(key), client.getdel(key)) == (1, "1")`)
	succeed(t, "bullmq", env, "node", "-e", codeOf(t, "docs/connecting.md", "js")+`
(async () => {
  for (const kind of process.env.KINDS.split(' ')) {
    const client = { plain, sentinel, cluster }[kind]();
    for (const key of ['a', 'b']) require('assert').deepStrictEqual([await client.incr(key), await client.getdel(key)], [1, '1']);
  }
  process.exit(0);
})();`)

	secret, err := ReadSecret(dir)
	must(t, err)
	for _, kind := range kinds {
		client := map[string]func() redis.UniversalClient{"plain": secret.Plain, "sentinel": secret.Sentinel, "cluster": secret.Cluster}[kind]()
		for _, key := range []string{"a", "b"} {
			must(t, client.Incr(t.Context(), key).Err())
			if value, err := client.GetDel(t.Context(), key).Result(); value != "1" {
				t.Errorf("go-redis, %s: got %q, %v", kind, value, err)
			}
		}
		must(t, client.Close())
	}
}

func publish(t *testing.T, accessFile string, given admin.TLS) (digest string) {
	text, err := json.Marshal(admin.Access{TLS: given})
	must(t, err, os.WriteFile(accessFile+".next", text, 0o600), os.Rename(accessFile+".next", accessFile))
	return admin.Digest(text)
}

// requireTLS takes a group through the operator's stages until it refuses plain text, and returns its authority.
func requireTLS(t *testing.T, g *managed.Group, accessFile string) string {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		must(t, err)
		return string(text)
	}
	var addresses []net.IP
	for _, p := range g.Pods() {
		addresses = append(addresses, net.ParseIP(p.IP()))
	}
	authority := certstest.NewAuthority(t)
	pair := authority.Issue(t, "shop", addresses...)
	given := admin.TLS{Certificate: read(pair.CertFile), Key: read(pair.KeyFile), Trusted: []string{admin.Digest(pair.Certificate.Certificate[0])}}
	for _, given.Stage = range []admin.TLSStage{admin.TLSOffered, admin.TLSDialled, admin.TLSRequired} {
		digest := publish(t, accessFile, given)
		for _, p := range g.Pods() {
			servers.Eventually(t, p.Name+" has the file", func() bool {
				if given.Stage == admin.TLSRequired {
					_, err := p.Do(t.Context(), "PING")
					return err != nil
				}
				return managed.Call(p, admin.DescribeAccess, admin.None{}).Digest == digest
			})
		}
	}
	return read(authority.CertFile)
}
