package main

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"

	"golang.org/x/term"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/client/shell"
)

// connectFlags are the flags that the client and the load generator share.
type connectFlags struct {
	host, port, socket, uri string
	user, password          string
	db                      int
	resp3, askPassword      bool
	useTLS, insecure        bool
	caFile, certFile        string
	keyFile, serverName     string
}

// declare takes the name of the database flag, because redis-benchmark's -n is the number of requests.
func (f *connectFlags) declare(flags *flag.FlagSet, dbFlag string) {
	flags.StringVar(&f.host, "h", "127.0.0.1", "the server's `host`")
	flags.StringVar(&f.port, "p", "6379", "the server's `port`")
	flags.StringVar(&f.socket, "s", "", "the server's Unix `socket`, in place of host and port")
	flags.StringVar(&f.uri, "u", "", "the server as a `URI`: redis://user:password@host:port/db, or rediss:// for TLS")
	flags.StringVar(&f.user, "user", "", "the ACL user's `name`")
	flags.StringVar(&f.password, "a", "", "the `password`; REDISCLI_AUTH keeps it out of the process list")
	flags.StringVar(&f.password, "pass", "", "the `password`, as -a")
	flags.BoolVar(&f.askPassword, "askpass", false, "ask for the password on the terminal")
	flags.IntVar(&f.db, dbFlag, 0, "the database's `number`")
	flags.BoolVar(&f.resp3, "3", false, "speak RESP3")
	flags.BoolVar(&f.useTLS, "tls", false, "connect over TLS")
	flags.BoolVar(&f.insecure, "insecure", false, "do not verify the server's certificate")
	flags.StringVar(&f.caFile, "cacert", "", "a `file` of CA certificates to trust in place of the system's")
	flags.StringVar(&f.certFile, "cert", "", "the client certificate's `file`")
	flags.StringVar(&f.keyFile, "key", "", "the `file` of the client certificate's key")
	flags.StringVar(&f.serverName, "sni", "", "the `name` to ask for, and to find in the server's certificate")
}

func (f connectFlags) options(con shell.Console) (client.Options, error) {
	if err := f.applyURI(); err != nil {
		return client.Options{}, err
	}
	if f.askPassword {
		fmt.Fprint(con.Err, "Password: ")
		typed, err := term.ReadPassword(int(os.Stdin.Fd()))
		fmt.Fprintln(con.Err)
		if err != nil {
			return client.Options{}, fmt.Errorf("--askpass needs a terminal: %w", err)
		}
		f.password = string(typed)
	}
	options := client.Options{
		Addr: net.JoinHostPort(f.host, f.port), DB: f.db, RESP3: f.resp3,
		User: f.user, Password: cmp.Or(f.password, os.Getenv("REDISCLI_AUTH")),
	}
	if options.Addr = cmp.Or(f.socket, options.Addr); f.socket != "" && !strings.Contains(f.socket, "/") {
		options.Addr = "./" + f.socket
	}
	var err error
	if f.useTLS {
		options.TLS, err = f.tlsConfig()
	} else if f.insecure || f.caFile+f.certFile+f.keyFile+f.serverName != "" {
		err = errors.New("--cacert, --cert, --key, --sni and --insecure need --tls")
	}
	return options, err
}

// applyURI never repeats the URI in an error, because it may hold a password.
func (f *connectFlags) applyURI() error {
	if f.uri == "" {
		return nil
	}
	uri, err := url.Parse(f.uri)
	if err != nil || uri.Scheme != "redis" && uri.Scheme != "rediss" {
		return errors.New("-u wants redis://[[user:]password@]host[:port][/db] or rediss://, with special characters percent-encoded")
	}
	f.useTLS = f.useTLS || uri.Scheme == "rediss"
	f.host, f.port = cmp.Or(uri.Hostname(), f.host), cmp.Or(uri.Port(), f.port)
	if password, ok := uri.User.Password(); ok {
		f.user, f.password = uri.User.Username(), password
	} else if uri.User != nil {
		f.password = uri.User.Username()
	}
	if db := strings.TrimPrefix(uri.Path, "/"); db != "" {
		if f.db, err = strconv.Atoi(db); err != nil {
			return errors.New("-u: the path is not a database number")
		}
	}
	return nil
}

func (f connectFlags) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{ServerName: f.serverName, InsecureSkipVerify: f.insecure}
	if f.caFile != "" {
		pem, err := os.ReadFile(f.caFile)
		if err != nil {
			return nil, fmt.Errorf("--cacert: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--cacert: %s holds no PEM certificate", f.caFile)
		}
	}
	if f.certFile != "" || f.keyFile != "" {
		cert, err := tls.LoadX509KeyPair(f.certFile, cmp.Or(f.keyFile, f.certFile))
		if err != nil {
			return nil, fmt.Errorf("--cert and --key: %w", err)
		}
		config.Certificates = []tls.Certificate{cert}
	}
	return config, nil
}
