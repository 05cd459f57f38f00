// Package metrics serves Prometheus metrics, liveness and readiness over HTTP. The probes take no lock,
// so they are answered while data loads or a script runs. The metrics are INFO's fields.
package metrics

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"redkite.dev/redkite/server/command"
)

const patience = 10 * time.Second

// Serve listens on http-port, if that is set, at the addresses of bind. unready returns why the server
// does not serve, or nil.
func Serve(engine *command.Engine, unready func() *string, log *slog.Logger) (io.Closer, error) {
	server := &http.Server{ReadHeaderTimeout: patience, IdleTimeout: 12 * patience, MaxHeaderBytes: 16 << 10}
	settings := engine.Config.Current()
	if settings.HTTPPort == 0 {
		return server, nil
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{engine, unready})
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{Timeout: patience, MaxRequestsInFlight: 4}))
	mux.HandleFunc("GET /livez", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if why := unready(); why != nil {
			http.Error(w, *why, http.StatusServiceUnavailable)
		} else {
			fmt.Fprintln(w, "ok")
		}
	})
	server.Handler = mux
	for _, bind := range settings.Bind {
		host, optional := strings.CutPrefix(bind, "-")
		network := "tcp4"
		if strings.Contains(host, ":") {
			network = "tcp6"
		}
		listener, err := net.Listen(network, net.JoinHostPort(strings.TrimSuffix(host, "*"), strconv.Itoa(settings.HTTPPort)))
		if err != nil && !optional {
			return nil, errors.Join(fmt.Errorf("http-port: %w", err), server.Close())
		}
		if err == nil {
			go func() {
				if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
					log.Error("the probes and metrics are no longer served", "error", err)
				}
			}()
		}
	}
	return server, nil
}
