package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

const batch = 1024

func fill(ctx context.Context, client redis.UniversalClient, amount string) error {
	megabytes, err := strconv.Atoi(amount)
	if err != nil {
		return err
	}
	for megabyte := range megabytes {
		if err := setAll(ctx, client, numbered(fmt.Sprintf("fill:%d:", megabyte), batch), strings.Repeat("x", 1<<20/batch)); err != nil {
			return err
		}
	}
	return nil
}

func put(ctx context.Context, client redis.UniversalClient, amount, value string) error {
	n, err := strconv.Atoi(amount)
	if err != nil {
		return err
	}
	return setAll(ctx, client, numbered("key:", n), value)
}

func count(ctx context.Context, client redis.UniversalClient, amount, value string) (string, error) {
	n, err := strconv.Atoi(amount)
	if err != nil {
		return "", err
	}
	found, err := holding(ctx, client, numbered("key:", n), value)
	return strconv.Itoa(found), err
}

func numbered(prefix string, n int) (keys []string) {
	for i := range n {
		keys = append(keys, prefix+strconv.Itoa(i))
	}
	return keys
}

func setAll(ctx context.Context, client redis.UniversalClient, keys []string, value string) error {
	pipeline := client.Pipeline()
	for _, key := range keys {
		if value == "" {
			pipeline.Del(ctx, key)
		} else {
			pipeline.Set(ctx, key, value, 0)
		}
	}
	_, err := pipeline.Exec(ctx)
	return err
}

// holding counts the keys that have a value.
func holding(ctx context.Context, client redis.UniversalClient, keys []string, value string) (found int, _ error) {
	for some := range slices.Chunk(keys, batch) {
		pipeline := client.Pipeline()
		var replies []*redis.StringCmd
		for _, key := range some {
			replies = append(replies, pipeline.Get(ctx, key))
		}
		_, _ = pipeline.Exec(ctx) // each reply has its own error
		for _, reply := range replies {
			if err := reply.Err(); err != nil && !errors.Is(err, redis.Nil) {
				return 0, err
			}
			if reply.Val() == value {
				found++
			}
		}
	}
	return found, nil
}
