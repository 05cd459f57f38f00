package listpack

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"redkite.dev/redkite/server/arena"
)

// edgeValues lie on both sides of every limit of the encodings.
func edgeValues() []string {
	values := []string{"", "-0", "007", "+1", "1.5", "9223372036854775807", "9223372036854775808", "-9223372036854775808"}
	for _, bits := range []int{0, 7, 12, 15, 23, 31} {
		for _, n := range []int64{1<<bits - 1, 1 << bits, -1 << bits, -1<<bits - 1} {
			values = append(values, strconv.FormatInt(n, 10))
		}
	}
	for _, n := range []int{1, 63, 64, 125, 126, 4095, 4096, 16377, 16378, 16379} {
		values = append(values, strings.Repeat("x", n), strings.Repeat("y", n-1)+"x")
	}
	return values
}

func elements(values []string) []Element {
	var out []Element
	for _, v := range values {
		out = append(out, Of([]byte(v)))
	}
	return out
}

func checkPack(t *testing.T, p Pack, want []string) {
	t.Helper()
	if _, err := Validate(p); err != nil {
		t.Fatal(err)
	}
	if p.Len() != len(want) {
		t.Fatalf("Len = %d, want %d", p.Len(), len(want))
	}
	at := First
	for i, value := range want {
		e, next := p.Read(at)
		if got := e.Bytes(new(Scratch)); string(got) != value {
			t.Fatalf("element %d = %.30q, want %.30q", i, got, value)
		}
		if p.Next(at) != next || p.Prev(next) != at || e.Size() != next-at {
			t.Fatalf("element %d: Next, Prev and Size disagree with Read", i)
		}
		at = next
	}
	if at != p.End() {
		t.Fatalf("the walk ended at %d, want %d", at, p.End())
	}
}

func TestEditsMatchASlice(t *testing.T) {
	before := arena.Measure().Used
	random := rand.New(rand.NewPCG(1, 2))
	values := edgeValues()
	var (
		ref   arena.Ref
		model []string
	)
	for range 3000 {
		index := random.IntN(len(model) + 1)
		n := random.IntN(min(len(model)-index, 3+len(model)/20) + 1)
		added := make([]string, random.IntN(5))
		for i := range added {
			added[i] = values[random.IntN(len(values))]
		}
		Splice(&ref, View(ref).Seek(index), n, elements(added)...)
		model = slices.Replace(model, index, index+n, added...)
		checkPack(t, View(ref), model)
	}
	if built := Start(nil).Append(elements(model)...); !bytes.Equal(built, View(ref)) {
		t.Error("a pack built on the Go heap differs from the edited one")
	}
	arena.Free(ref)
	if leaked := arena.Measure().Used - before; leaked != 0 {
		t.Errorf("leaked %d bytes", leaked)
	}
}

func TestFindComparesOnlyEveryNth(t *testing.T) {
	values := edgeValues()
	values = values[:len(values)/6*6]
	p := Start(nil).Append(elements(values)...)
	for skip := range 3 {
		for _, value := range append(values, "absent") {
			want := None
			for i := 0; i < len(values) && want == None; i += skip + 1 {
				if values[i] == value {
					want = p.Seek(i)
				}
			}
			if got := p.Find(First, Of([]byte(value)), skip); got != want {
				t.Errorf("Find(%.30q, skip %d) = %d, want %d", value, skip, got, want)
			}
		}
	}
}

func TestCountBeyondTheHeader(t *testing.T) {
	values := slices.Repeat([]string{"1"}, uncounted+1)
	var ref arena.Ref
	Append(&ref, elements(values)...)
	checkPack(t, View(ref), values)
	Delete(&ref, First, 2)
	checkPack(t, View(ref), values[2:])
	arena.Free(ref)
}

func TestValidateRefusesLongerEncodings(t *testing.T) {
	for name, body := range map[string]string{
		"integer as text": "\x811\x02",
		"wide integer":    "\xF1\x01\x00\x03",
		"wide length":     "\xE0\x01x\x03",
		"wrong tail":      "\x81x\x03",
		"cut short":       "\xF0\xFF\xFF",
		"unknown tag":     "\xF5\x01",
	} {
		p := Pack("header" + body + ".")
		p.Seal(1)
		if _, err := Validate(p); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestValidateCorrectsAPaddedTail(t *testing.T) {
	value := strings.Repeat("x", 16378)
	padded := Pack("header\xF0\xFA\x3F\x00\x00" + value + "\x00\xFF\xFF\x07\x01.")
	padded.Seal(2)
	p, err := Validate(padded)
	if err != nil {
		t.Fatal(err)
	}
	checkPack(t, p, []string{value, "7"})
}

func FuzzValidate(f *testing.F) {
	for _, value := range edgeValues() {
		f.Add([]byte(Start(nil).Append(Of([]byte(value)), Int(1))))
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		p, err := Validate(b)
		if err != nil {
			return
		}
		rebuilt := Start(nil)
		for at := First; at < p.End(); at = p.Next(at) {
			rebuilt = rebuilt.Append(Of(p.At(at).AppendText(nil)))
		}
		if !bytes.Equal(rebuilt[First:], p[First:]) {
			t.Errorf("accepted %x, which encodes as %x", []byte(p), []byte(rebuilt))
		}
	})
}
