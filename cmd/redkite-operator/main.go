// Command redkite-operator runs the controllers of the redkite.dev API.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/redis/go-redis/v9/logging"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"redkite.dev/redkite/controllers/access"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/controllers/redisbackup"
	"redkite.dev/redkite/controllers/rediscluster"
	"redkite.dev/redkite/version"
)

func main() {
	var platform objects.Platform
	var level slog.Level
	options := manager.Options{LeaderElectionID: "redkite-operator", LeaderElectionReleaseOnCancel: true}
	options.Cache.DefaultNamespaces = map[string]cache.Config{}

	flag.StringVar(&platform.ServerImage, "server-image", "", "the `image` that new clusters start on (required)")
	flag.StringVar(&platform.ClusterDomain, "cluster-domain", "", "the Kubernetes cluster's DNS `domain`; detected by default")
	flag.Func("image-pull-secret", "a default pull `secret` for servers' pods; may be repeated", func(name string) error {
		platform.ImagePullSecrets = append(platform.ImagePullSecrets, name)
		return nil
	})
	flag.Func("watch-namespace", "a `namespace` to work in; may be repeated, and the default is all", func(name string) error {
		options.Cache.DefaultNamespaces[name] = cache.Config{}
		return nil
	})
	flag.IntVar(&platform.UpdatesAtOnce, "updates-at-once", 3, "how many clusters that follow the operator move to its image side by side; 0 holds them all")
	flag.DurationVar(&platform.UpdateTimeout, "update-timeout", time.Hour, "how long one may take before it counts as failed, which holds the rest; 0 is no limit")
	flag.BoolVar(&options.LeaderElection, "leader-elect", true, "stand by while another operator in this namespace leads")
	flag.StringVar(&options.Metrics.BindAddress, "metrics-bind-address", ":8080", "the `address` of /metrics; 0 is none")
	flag.StringVar(&options.HealthProbeBindAddress, "health-probe-bind-address", ":8081", "the `address` of /healthz")
	flag.TextVar(&level, "log-level", slog.LevelInfo, "debug, info or error")
	printVersion := flag.Bool("version", false, "print the release and exit")
	flag.Parse()
	if *printVersion {
		fmt.Println("redkite-operator", version.Release)
		return
	}

	// Debug stops short of the level at which the Kubernetes client logs the Secrets that it reads.
	logger := logr.FromSlogHandler(slog.NewJSONHandler(os.Stdout, &slog.HandlerOptions{Level: max(level, slog.LevelDebug)}))
	log.SetLogger(logger)
	klog.SetLogger(logger)
	logging.Disable() // what the Redis client would log, it also returns
	if err := run(options, platform); err != nil {
		logger.Error(err, "The operator cannot run")
		os.Exit(1)
	}
}

func run(options manager.Options, platform objects.Platform) error {
	if platform.ServerImage == "" {
		return errors.New("--server-image is required")
	}
	if platform.ClusterDomain = strings.Trim(platform.ClusterDomain, "."); platform.ClusterDomain == "" {
		resolvConf, err := os.ReadFile("/etc/resolv.conf")
		if platform.ClusterDomain = clusterDomain(string(resolvConf)); platform.ClusterDomain == "" {
			return errors.Join(errors.New("/etc/resolv.conf does not show the cluster's domain: give --cluster-domain, or clusterDomain in the chart"), err)
		}
	}
	namespace, err := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
	if platform.Namespace = string(namespace); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	connection, err := config.GetConfig()
	if err != nil {
		return err
	}
	if platform.OpenShift, err = isOpenShift(connection); err != nil {
		return err
	}
	mgr, err := rediscluster.NewManager(connection, options, platform)
	if err != nil {
		return err
	}
	if err := access.Add(mgr, platform); err != nil {
		return err
	}
	if err := mgr.AddHealthzCheck("ping", healthz.Ping); err != nil {
		return err
	}
	if err := redisbackup.Add(mgr); err != nil {
		return err
	}
	log.Log.Info("Starting", "release", version.Release, "platform", platform)
	return mgr.Start(signals.SetupSignalHandler())
}
