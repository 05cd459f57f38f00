// Command client is the application in `make run` and the end-to-end specs: go-redis, in a pod,
// connected to $REDIS_URL.
//
//	do COMMAND...      prints the reply
//	fill MEGABYTES     writes that much, or until it is refused
//	put COUNT VALUE    sets that many keys, or with an empty value deletes them
//	count COUNT VALUE  prints how many of those keys have the value
//	idle               keeps the pod up
//	serve              keeps the pod up, and takes command lines over HTTP from whoever knows $TOKEN
//
// What these begin lasts as long as the process that serves:
//
//	write                  starts a writer, and prints its id
//	progress ID            prints how many writes each of its lanes has had acknowledged
//	finish ID              stops it, and looks for every acknowledged write
//	ledger SEED            starts to overwrite and delete keys, and prints an id
//	tally ID               prints what that has seen, as JSON
//	halt ID                stops it first
//	compare ID FROM TO     says whether the keys are as they were between those times
//	open                   opens a connection that is never redialled, and prints its id
//	send ID COMMAND...     sends on it
//	receive ID             prints its next reply, or "closed"
//
// The flags, which come first, choose the kind of client.
package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	output, err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	fmt.Println(output)
}

// A route is how to reach the servers.
type route struct {
	*redis.Options
	sentinels, master string
	cluster           bool
}

func (r route) connect() redis.UniversalClient {
	options := &redis.UniversalOptions{
		Addrs: []string{r.Addr}, Username: r.Username, Password: r.Password, Protocol: r.Protocol,
		DialTimeout: 300 * time.Millisecond, ReadTimeout: r.ReadTimeout, TLSConfig: r.TLSConfig,
		// go-redis stops dialling for a second once this many dials in a row have failed, which would hide a shorter gap.
		PoolSize: 1000,
	}
	if r.cluster {
		// A timeout does not make go-redis reload its slots, so by default it keeps to a frozen primary for a minute.
		cluster := options.Cluster()
		cluster.ClusterStateReloadInterval = time.Second
		return redis.NewClusterClient(cluster)
	}
	if r.sentinels != "" {
		options.Addrs, options.MasterName, options.SentinelPassword = []string{r.sentinels}, r.master, r.Password
	}
	return redis.NewUniversalClient(options)
}

func run(ctx context.Context, args []string) (string, error) {
	options, err := redis.ParseURL(os.Getenv("REDIS_URL"))
	if err != nil {
		return "", errors.New("REDIS_URL is not a redis:// URL")
	}
	to := route{Options: options}
	service, _, _ := net.SplitHostPort(to.Addr)
	flags := flag.NewFlagSet("client", flag.ContinueOnError)
	flags.StringVar(&to.Addr, "address", to.Addr, "instead of the one in REDIS_URL")
	flags.StringVar(&to.Username, "user", to.Username, "instead of the one in REDIS_URL")
	password := flags.String("password", "", "instead of the one in REDIS_URL")
	flags.StringVar(&to.sentinels, "sentinels", "", "be a Sentinel client of this address")
	flags.StringVar(&to.master, "master", "", "what to ask the sentinels for")
	flags.BoolVar(&to.cluster, "cluster", false, "be a Cluster client")
	flags.DurationVar(&to.ReadTimeout, "timeout", 10*time.Second, "for each reply")
	authorities := flags.String("authorities", "", "use TLS, and trust the certificates in this PEM")
	asJSON := flags.Bool("json", false, "print a reply in RESP2's shape, as JSON")
	if err := flags.Parse(args); err != nil {
		return "", err
	}
	if *password != "" {
		to.Password = *password
	}
	if to.TLSConfig = nil; *authorities != "" {
		to.TLSConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		to.TLSConfig.RootCAs.AppendCertsFromPEM([]byte(*authorities))
		// No certificate has a pod's address. Any other host is checked by its own name.
		if _, err := netip.ParseAddrPort(to.Addr); err == nil {
			to.TLSConfig.ServerName = service
		}
	}
	if *asJSON {
		to.Protocol = 2
	}

	switch flags.Arg(0) {
	case "idle":
		<-ctx.Done()
		return "", nil
	case "serve":
		return "", serve(ctx)
	case "write":
		return writers.add(startWriter(to.connect())), nil
	case "progress":
		return writers.with(flags.Arg(1), (*writer).progress)
	case "ledger":
		return startLedger(ctx, to.connect(), flags.Arg(1))
	case "tally":
		return ledgers.with(flags.Arg(1), (*ledger).report)
	case "halt":
		return ledgers.with(flags.Arg(1), (*ledger).halt)
	case "open":
		return open(to)
	case "send":
		return connections.with(flags.Arg(1), func(c connection) (string, error) { return "", c.send(flags.Args()[2:]) })
	case "receive":
		return connections.with(flags.Arg(1), connection.receive)
	}

	client := to.connect()
	defer client.Close()
	switch flags.Arg(0) {
	case "do":
		return do(ctx, client, flags.Args()[1:], *asJSON)
	case "fill":
		return "", fill(ctx, client, flags.Arg(1))
	case "put":
		return "", put(ctx, client, flags.Arg(1), flags.Arg(2))
	case "count":
		return count(ctx, client, flags.Arg(1), flags.Arg(2))
	case "compare":
		return ledgers.with(flags.Arg(1), func(l *ledger) (string, error) { return l.compare(ctx, client, flags.Arg(2), flags.Arg(3)) })
	case "finish":
		return writers.with(flags.Arg(1), func(w *writer) (string, error) { return w.finish(ctx, client) })
	}
	return "", errors.New("usage: client [FLAGS] do COMMAND... | fill MEGABYTES | put COUNT VALUE | count COUNT VALUE | idle | serve")
}

// serve spares the specs a `kubectl exec` for each command, and lets a writer outlive the API server.
func serve(ctx context.Context) error {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /"+os.Getenv("TOKEN"), func(response http.ResponseWriter, request *http.Request) {
		output, err := run(request.Context(), request.URL.Query()["arg"])
		if err != nil {
			output = err.Error()
		}
		response.Header().Set("Content-Type", "text/plain")
		fmt.Fprint(response, output)
	})
	server := &http.Server{Addr: ":8080", Handler: mux, ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { server.Close() })
	return server.ListenAndServe()
}

func do(ctx context.Context, client redis.UniversalClient, words []string, asJSON bool) (string, error) {
	args := make([]any, len(words))
	for i, word := range words {
		args[i] = word
	}
	reply, err := client.Do(ctx, args...).Result()
	if err != nil && !errors.Is(err, redis.Nil) {
		return "", err
	}
	if asJSON {
		text, err := json.Marshal(reply)
		return string(text), err
	}
	return fmt.Sprint(reply), nil
}
