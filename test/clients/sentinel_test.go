//go:build clients

package clients

import (
	"context"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/test/managed"
)

// Each client knows only these keys of the Secret that the operator generates. A job counts as acknowledged when
// a worker has written its key, and the program that sent it has seen that.
func TestSentinelClientsAndJobQueuesFollowAFailoverAndASwitchover(t *testing.T) {
	t.Parallel()
	g := managed.Start(t, managed.Options{Replicas: 1, Password: "the-application's"})
	secret := map[string]string{
		"username": "default", "password": g.Password, "sentinel-master": managed.MasterName,
		"sentinels":     strings.Join(managed.Addresses(g.Voters), ","),
		"sentinel-host": g.Voters[0].Name, "sentinel-port": strconv.Itoa(g.Ports.Sentinel),
	}
	ctx, stop := context.WithCancel(context.Background())
	w := &writers{t: t, ctx: ctx, tags: []string{"t"}, ledgers: map[string]*ledger{}}
	defer w.running.Wait()
	defer stop()
	for key, value := range secret {
		w.env = append(w.env, "SECRET_"+strings.ToUpper(strings.ReplaceAll(key, "-", "_"))+"="+value)
	}

	goRedis := redis.NewFailoverClient(&redis.FailoverOptions{
		SentinelAddrs: []string{net.JoinHostPort(secret["sentinel-host"], secret["sentinel-port"])},
		MasterName:    secret["sentinel-master"], Username: secret["username"], Password: secret["password"],
	})
	t.Cleanup(func() { goRedis.Close() })
	w.startGo("go-redis", func(key string) error { return goRedis.Set(ctx, key, key, 0).Err() },
		func(key string) (string, error) { return goRedis.Get(ctx, key).Result() })
	w.startProgram("ioredis", "bullmq", "node", "sentinel.cjs", "ioredis")
	w.startProgram("BullMQ", "bullmq", "node", "sentinel.cjs", "bullmq")
	w.startProgram("redis-py", "celery", "python", "sentinel.py", "redis-py")
	w.startProgram("Celery", "celery", "python", "sentinel.py", "celery")
	w.startProgram("Sidekiq", "sidekiq", "ruby", "sentinel.rb")
	worker := w.tool("celery")
	worker.start("celery", "--app", "sentinel", "worker", "--pool", "threads", "--hostname", "worker@localhost", "--without-mingle")
	worker = w.tool("sidekiq")
	worker.start("ruby", worker.prefix+"/bin/sidekiq", "--require", "./sentinel.rb", "--concurrency", "2")
	w.flow("the start")

	first := g.Primary(0)
	first.Kill()
	w.flow("a failover")
	first.Revive()
	g.Settle()
	managed.Order(g, admin.Switchover, admin.MemberOrder{Member: first.Name})
	g.Await("the first primary leads again", func(shown admin.Topology) bool { return shown.Shards[0].Primary == first.Name })
	w.flow("a switchover")
	stop()
	w.running.Wait()

	kept := g.Primary(0).Client().Must("KEYS", "{t}*").Strings()
	w.audit(func(key string) bool { return slices.Contains(kept, key) })
}
