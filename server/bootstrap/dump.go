package bootstrap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/backup"
	"redkite.dev/redkite/server/rdb"
	"redkite.dev/redkite/server/resp"
)

// dumpPatience is long, since one value may be large.
const dumpPatience = 2 * time.Minute

func askForDumps(conn connection, keys []string) {
	conn.Timeout = dumpPatience
	for _, key := range keys {
		conn.Send("DUMP", key)
		conn.Send("PTTL", key)
	}
}

// appendRestore appends the command that makes a key what DUMP and PTTL said it is.
func appendRestore(commands []byte, key string, payload, ttl client.Reply) ([]byte, error) {
	const missing, forever = -2, -1
	if err := cmp.Or(payload.Err(), ttl.Err()); err != nil {
		code, _, _ := strings.Cut(err.Error(), ", with args")
		return nil, fmt.Errorf("DUMP: %s", code)
	}
	if payload.Nil || ttl.Int() == missing {
		return resp.AppendCommand(commands, "UNLINK", key), nil
	}
	deadline := "0"
	if ttl.Int() != forever {
		deadline = strconv.FormatInt(time.Now().UnixMilli()+ttl.Int(), 10)
	}
	return resp.AppendCommand(commands, "RESTORE", key, deadline, payload.Text, "REPLACE", "ABSTTL"), nil
}

// dumpAtomically returns commands that make keys of database 0 what they are at one offset of a stream.
func dumpAtomically(conn connection, keys []string) (commands []byte, stream string, offset int64, err error) {
	conn.Send("MULTI")
	askForDumps(conn, keys)
	conn.Send("INFO", "replication")
	conn.Send("EXEC")
	var reply client.Reply
	err = conn.Flush()
	for i := 0; i < 2*len(keys)+3 && err == nil; i++ {
		if reply, err = conn.Receive(); err == nil {
			err = reply.Err()
		}
	}
	if err == nil && len(reply.Elems) != 2*len(keys)+1 {
		err = errors.New("EXEC has too few replies")
	}
	for i := 0; i < len(keys) && err == nil; i++ {
		commands, err = appendRestore(commands, keys[i], reply.Elems[2*i], reply.Elems[2*i+1])
	}
	if err != nil {
		return nil, "", 0, err
	}
	info := reply.Elems[2*len(keys)].InfoFields()
	offset, err = strconv.ParseInt(info["master_repl_offset"], 10, 64)
	return commands, info["master_replid"], offset, err
}

// copyRepeatedly stands in for replication. It cannot see writes, so it copies once to show that it can and
// how long that takes, and again whenever it is told to cut over.
func (f *follower) copyRepeatedly(ctx context.Context, address string) error {
	for {
		final := f.target.job.cutOver.Load()
		if err := f.copyByScan(ctx, address); err != nil {
			return fmt.Errorf("%s refuses PSYNC, and the copy by SCAN failed: %w", address, err)
		}
		f.scanning.Store(true)
		f.update(func(p *progress) { *p = progress{stage: admin.Copied, final: final} })
		for f.target.job.cutOver.Load() == final || f.target.job.force.Load() {
			if err := backup.Sleep(ctx, probeEvery); err != nil {
				return err
			}
		}
	}
}

func (f *follower) copyByScan(ctx context.Context, address string) error {
	conn, err := f.source.dial(ctx, address)
	if err != nil {
		return err
	}
	defer conn.Close()
	sizes, err := conn.Info("keyspace")
	if err != nil {
		return err
	}
	s, err := f.startOver(ctx)
	if err != nil {
		return err
	}
	databases := []int{0}
	for name := range sizes {
		if db, err := strconv.Atoi(strings.TrimPrefix(name, "db")); err == nil && db > 0 {
			databases = append(databases, db)
		}
	}
	slices.Sort(databases)
	for _, db := range databases {
		if err := f.target.checkDatabase(db); err != nil {
			return err
		}
		if db != 0 {
			if _, err := conn.Call("SELECT", strconv.Itoa(db)); err != nil {
				return err
			}
		}
		if err := f.copyDatabase(ctx, conn, db, s); err != nil {
			return err
		}
	}
	if !f.functions {
		return nil
	}
	return f.copyFunctions(ctx, conn)
}

func (f *follower) copyDatabase(ctx context.Context, conn connection, db int, s *sieve) error {
	for cursor := "0"; ; {
		page, err := conn.Call("SCAN", cursor, "COUNT", "500")
		if err != nil {
			return err
		} else if len(page.Elems) != 2 {
			return errors.New("SCAN's reply is malformed")
		}
		keys := slices.DeleteFunc(page.Elems[1].Strings(), func(key string) bool { return !s.wants([]byte(key)) })
		if err := f.copyKeys(ctx, conn, db, keys); err != nil {
			return err
		}
		if cursor = page.Elems[0].Text; cursor == "0" {
			return nil
		}
	}
}

func (f *follower) copyKeys(ctx context.Context, conn connection, db int, keys []string) error {
	const largestBatch = 1 << 20
	askForDumps(conn, keys)
	if err := conn.Flush(); err != nil {
		return err
	}
	var commands []byte
	for i, key := range keys {
		payload, err := conn.Receive()
		if err != nil {
			return err
		}
		ttl, err := conn.Receive()
		if err == nil {
			commands, err = appendRestore(commands, key, payload, ttl)
		}
		if err == nil && (len(commands) >= largestBatch || i == len(keys)-1) {
			f.target.job.bytes.Add(int64(len(commands)))
			err, commands = f.target.apply(ctx, db, commands), commands[:0]
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *follower) copyFunctions(ctx context.Context, conn connection) error {
	reply, err := conn.Do("FUNCTION", "DUMP")
	if err != nil {
		return err
	} else if reply.Err() != nil {
		f.target.Log.Warn("The source gives no functions, so none is imported", "cause", reply.Err())
		return nil
	}
	libraries, err := rdb.RestoreFunctions([]byte(reply.Text))
	if err != nil {
		return fmt.Errorf("FUNCTION DUMP: %w", err)
	}
	return f.target.loadFunctions(ctx, libraries)
}
