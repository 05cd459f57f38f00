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

// setOne deletes the key if the value is empty.
func setOne(ctx context.Context, client redis.Cmdable, key, value string) redis.Cmder {
	if value == "" {
		return client.Del(ctx, key)
	}
	return client.Set(ctx, key, value, 0)
}

func setAll(ctx context.Context, client redis.UniversalClient, keys []string, value string) error {
	pipeline := client.Pipeline()
	for _, key := range keys {
		setOne(ctx, pipeline, key, value)
	}
	_, err := pipeline.Exec(ctx)
	return err
}

// holding counts the keys that have a value.
func holding(ctx context.Context, client redis.UniversalClient, keys []string, value string) (found int, _ error) {
	all, err := values(ctx, client, keys)
	for _, held := range all {
		if held == value {
			found++
		}
	}
	return found, err
}

// values has an empty one for each key that does not exist.
func values(ctx context.Context, client redis.UniversalClient, keys []string) (all []string, _ error) {
	for some := range slices.Chunk(keys, batch) {
		pipeline := client.Pipeline()
		var replies []*redis.StringCmd
		for _, key := range some {
			replies = append(replies, pipeline.Get(ctx, key))
		}
		_, _ = pipeline.Exec(ctx) // each reply has its own error
		for _, reply := range replies {
			if err := reply.Err(); err != nil && !errors.Is(err, redis.Nil) {
				return nil, err
			}
			all = append(all, reply.Val())
		}
	}
	return all, nil
}
