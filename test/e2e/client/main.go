// Command client is the application in `make run` and the end-to-end specs: go-redis, in a pod,
// connected to $REDIS_URL.
//
//	client [-password P] do COMMAND...   prints the reply
//	client fill MEGABYTES                writes that much, or until it is refused
//	client write                         writes until its input ends, then looks for every acknowledged write
//	client idle                          keeps the pod up
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/redis/go-redis/v9"
)

func main() {
	if err := run(); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func run() error {
	options, err := redis.ParseURL(os.Getenv("REDIS_URL"))
	if err != nil {
		return errors.New("REDIS_URL is not a redis:// URL")
	}
	flag.StringVar(&options.Password, "password", options.Password, "instead of the one in REDIS_URL")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	client := redis.NewClient(options)
	defer client.Close()

	switch flag.Arg(0) {
	case "do":
		return do(ctx, client, flag.Args()[1:])
	case "fill":
		return fill(ctx, client, flag.Arg(1))
	case "write":
		return write(ctx, client)
	case "idle":
		<-ctx.Done()
		return nil
	}
	return errors.New("usage: client [-password P] do COMMAND... | fill MEGABYTES | write | idle")
}

func do(ctx context.Context, client *redis.Client, words []string) error {
	args := make([]any, len(words))
	for i, word := range words {
		args[i] = word
	}
	reply, err := client.Do(ctx, args...).Result()
	if err != nil && !errors.Is(err, redis.Nil) {
		return err
	}
	fmt.Println(reply)
	return nil
}

func fill(ctx context.Context, client *redis.Client, amount string) error {
	megabytes, err := strconv.Atoi(amount)
	if err != nil {
		return err
	}
	const perMegabyte = 1024
	value := strings.Repeat("x", 1<<20/perMegabyte)
	for megabyte := range megabytes {
		pipeline := client.Pipeline()
		for i := range perMegabyte {
			pipeline.Set(ctx, fmt.Sprintf("fill:%d:%d", megabyte, i), value, 0)
		}
		if _, err := pipeline.Exec(ctx); err != nil {
			return err
		}
	}
	return nil
}
