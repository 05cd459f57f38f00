package servers

import (
	"strings"
	"testing"
)

func TestDataOutlivesTheProcess(t *testing.T) {
	for _, program := range []Program{Redis, Valkey} {
		t.Run(program.Name, func(t *testing.T) {
			server := Start(t, program, "--appendonly", "yes", "--appendfsync", "always")
			server.Connect(t).Must("SET", "k", "v")
			server.Kill()
			if _, err := server.Dial(); err == nil {
				t.Error("a killed server accepts connections")
			}
			for range 2 {
				if err := server.Restart(); err != nil {
					t.Fatal(err)
				}
				conn := server.Connect(t)
				conn.AwaitInfo("loading", "0")
				conn.Expect(`$"v"`, "GET", "k")
			}
		})
	}
}

func TestFailedStartShowsTheLog(t *testing.T) {
	err := Prepare(t, Redis, "--no-such-setting", "1").Start()
	if err == nil || !strings.Contains(err.Error(), "no-such-setting") {
		t.Errorf("got %v, want the setting's name", err)
	}
}

func TestCloseReportsARace(t *testing.T) {
	server, err := New(Redis)
	if err != nil {
		t.Fatal(err)
	}
	server.Wrapper = []string{"sh", "-c", `echo "WARNING: DATA RACE"; exec "$@"`, "sh"}
	if err := server.Start(); err != nil {
		t.Error(err)
	}
	if err := server.Close(); err == nil || !strings.Contains(err.Error(), "DATA RACE") {
		t.Errorf("got %v, want the report", err)
	}
}
