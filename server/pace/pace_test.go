package pace

import (
	"os"
	"runtime"
	"sync/atomic"
	"testing"
)

func TestYieldLetsAWaitingReaderRunOnOneCore(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	defer writer.Close()
	var served atomic.Bool
	go func() {
		n, _ := reader.Read(make([]byte, 1))
		served.Store(n == 1)
	}()
	Yield()
	if _, err := writer.WriteString("x"); err != nil {
		t.Fatal(err)
	}
	for yields := 0; !served.Load(); yields++ {
		if yields > 20 {
			t.Fatal("the reader did not run")
		}
		Yield()
	}
}
