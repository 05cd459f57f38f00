package hll

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestBytesAreThoseOfRedis(t *testing.T) {
	s := New(nil)
	for _, element := range []string{"a", "b", "c"} {
		s, _, _ = s.Add([]byte(element), 3000)
	}
	count, err := s.Count()
	s.Cache(count)
	const want = "HYLL\x01\x00\x00\x00\x03\x00\x00\x00\x00\x00\x00\x00`\xf3\x80P\xb1\x84K\xfb\x80BZ"
	if string(s) != want || err != nil {
		t.Errorf("got %q, %v", s, err)
	}
	if text := string(s.Describe()); text != "Z:8436 v:1,1 Z:4274 v:2,1 Z:3068 v:1,1 Z:603" {
		t.Errorf("runs are %s", text)
	}
}

func TestAddingAllocatesNothing(t *testing.T) {
	allocations := testing.AllocsPerRun(10, func() {
		var buffer [64]byte
		if s, rose, _ := New(buffer[:]).Add([]byte("a"), 3000); !rose || !s.Covers([]byte("a")) || s.Covers([]byte("b")) {
			t.Error("the sketch does not hold just its element")
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestSelfTest(t *testing.T) {
	if err := SelfTest(); err != nil {
		t.Error(err)
	}
}

// Whatever a string holds, adding to it either fails or raises one register alike in both encodings.
func FuzzSketch(f *testing.F) {
	for _, runs := range []string{"\x7f\xff", "\x7f", "", "\x7f\xff\x80", "`\xf3\x80P\xb1\x84K\xfb\x80BZ", "\x80\x80\x81\x00\x7f\xfa"} {
		f.Add([]byte(runs), uint16(4), uint8(1))
	}
	f.Fuzz(func(t *testing.T, runs []byte, index uint16, value uint8) {
		s := append(New(nil)[:headerSize], runs...)
		s.Describe()
		dense, corrupt := Sketch(bytes.Clone(s)).ToDense()
		s, rose, err := s.raise(int(index%registerCount), value%maxRank+1, 40)
		if corrupt != nil {
			return
		}
		dense, roseToo, _ := dense.raise(int(index%registerCount), value%maxRank+1, 0)
		if s, _ = s.ToDense(); err != nil || rose != roseToo || !bytes.Equal(s, dense) {
			t.Errorf("the encodings disagree: %v, %v, %v", rose, roseToo, err)
		}
	})
}

func TestTakingAUnionIsRaisingEachRegisterInTurn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 300 {
		var union Registers
		sketches := [2]Sketch{New(nil), New(nil)}
		for i := range sketches {
			// Crowded registers with few values make runs that join.
			for range random.IntN(200) {
				sketches[i], _, _ = sketches[i].raise(registerCount-1-random.IntN(1+round*round/6), uint8(1+random.IntN(2)), 3000)
			}
			if err := union.Merge(sketches[i]); err != nil {
				t.Fatal(err)
			}
		}
		maxSparse := 100 + random.IntN(1000)
		want := Sketch(bytes.Clone(sketches[0]))
		for index, value := range union.Values() {
			if value > 0 {
				want, _, _ = want.raise(index, value, maxSparse)
			}
		}
		count, _ := want.Count()
		if got, err := sketches[0].Take(&union, maxSparse); err != nil || !bytes.Equal(got, want) || union.Count() != count {
			t.Fatalf("round %d: got %s, want %s, error %v", round, got.Describe(), want.Describe(), err)
		}
	}
}
