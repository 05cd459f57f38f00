package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"redkite.dev/redkite/test/servers"
)

func spoil(t *testing.T, path, sound, spoiled string) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, bytes.Replace(data, []byte(sound), []byte(spoiled), 1), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestCheckAndFix(t *testing.T) {
	server := servers.Start(t, servers.Redkite)
	for _, value := range []string{"first", "second", "third"} {
		server.Connect(t).Must("SET", "k", value)
	}
	log, dump := filepath.Join(server.Dir, "appendonlydir"), filepath.Join(server.Dir, "dump.rdb")
	cli("", "redkite-cli", "check-aof", "--fix", log).want(t, 1, "", "stop it first")
	if err := server.Stop(); err != nil {
		t.Fatal(err)
	}
	cli("", "redis-check-rdb", dump).want(t, 0, `(?s)RDB version 11: 1 keys.*is sound\n`, "")
	cli("", "redis-check-aof", log).want(t, 0, `(?s).*is sound\n`, "")

	spoil(t, dump, "third", "thirD")
	cli("", "redkite-cli", "check-rdb", dump).want(t, 1, "", "wrong checksum")
	spoil(t, filepath.Join(log, "appendonly.aof.1.incr.aof"), "second", "secon!")
	cli("", "redkite-cli", "check-aof", log).want(t, 1, "(?s).*", "appendonly.aof.1.incr.aof is damaged at offset")
	cli("", "redkite-cli", "check-aof", "--fix", filepath.Join(log, "appendonly.aof.manifest")).want(t, 0, `(?s).*What followed is in .*\.cut\n`, "")

	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	server.Connect(t).Expect(`$"first"`, "GET", "k")
	cuts, _ := filepath.Glob(filepath.Join(log, "*.cut"))
	if len(cuts) != 1 {
		t.Fatalf("kept %q", cuts)
	}
	if kept, err := os.ReadFile(cuts[0]); !bytes.Contains(kept, []byte("third")) {
		t.Errorf("kept %q, %v", kept, err)
	}
}
