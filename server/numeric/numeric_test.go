package numeric_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/test/servers"
)

func FuzzParseInt(f *testing.F) {
	for _, seed := range []string{"", "-", "0", "-0", "01", "+1", " 1", "9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, err := strconv.ParseInt(text, 10, 64)
		wantOK := err == nil && strconv.FormatInt(want, 10) == text
		if got, ok := numeric.ParseInt([]byte(text)); ok != wantOK || ok && got != want {
			t.Errorf("ParseInt(%q) = %d, %v", text, got, ok)
		}
	})
}

func FuzzFloatsReadBack(f *testing.F) {
	for _, seed := range []string{"1.5", "5e-324", "1.7976931348623157e308", "0x1p-3", "-inf", "1e4000"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		long, longOK := numeric.ParseLong([]byte(text))
		long.Add(long)
		if want, ok := numeric.ParseFloat([]byte(text)); ok {
			written := numeric.AppendFloat(nil, want)
			if got, _ := numeric.ParseFloat(written); got != want || !longOK && len(text) < 5000 {
				t.Errorf("%q was written as %q; as a long double: %v", text, written, longOK)
			}
		}
	})
}

func TestFloatsMatchRedis(t *testing.T) {
	redis := servers.Start(t, servers.Redis).Connect(t)
	random := rand.New(rand.NewPCG(1, 2))
	add := []string{"ZADD", "z"}
	for i := range 20_000 {
		f := math.Float64frombits(random.Uint64N(0x7ff << 52))
		if i%2 == 0 {
			f = math.Round(random.NormFloat64()*math.Pow10(random.IntN(18))) * math.Pow10(random.IntN(30)-20)
		}
		text := strconv.FormatFloat(f+0, 'g', -1, 64)
		add = append(add, text, text)
	}
	redis.Must(add...)
	pairs := redis.Must("ZRANGE", "z", "0", "-1", "WITHSCORES").Strings()
	for i := 0; i < len(pairs); i += 2 {
		f, _ := numeric.ParseFloat([]byte(pairs[i]))
		if got := string(numeric.AppendFloat(nil, f)); got != pairs[i+1] {
			t.Errorf("%s: got %s, want %s", pairs[i], got, pairs[i+1])
		}
	}
}

func TestLongSums(t *testing.T) {
	for _, c := range [][3]string{
		{"10.5", "0.1", "10.6"}, {"0", "1e30", "1000000000000000000024696061952"}, {"0", "-1e-20", "0"}, {"0x10", ".5", "16.5"},
		{"-0.25", "0.125", "-0.125"}, {"1.5", "-1.5", "0"}, {"5000", "0.1", "5000.10000000000000009"}, {"100", "0", "100"},
	} {
		a, _ := numeric.ParseLong([]byte(c[0]))
		b, _ := numeric.ParseLong([]byte(c[1]))
		if sum, ok := a.Add(b); !ok || string(sum.Append(nil)) != c[2] {
			t.Errorf("%s + %s = %s, %v; want %s", c[0], c[1], sum.Append(nil), ok, c[2])
		}
	}
	for _, bad := range []string{"", " 1", "1 ", "nan", "1e5000", "1e-5000", "1_0", "0b1", "1e99999999999"} {
		if _, ok := numeric.ParseLong([]byte(bad)); ok {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestAppendIntAgreesWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	numbers := []int64{math.MinInt64, math.MaxInt64, -1, 99_999_999, 100_000_000}
	for n := range int64(10_000) {
		numbers = append(numbers, n, n*10_000, n*10_001, random.Int64()>>random.IntN(63))
	}
	for _, n := range numbers {
		if got := numeric.AppendInt(append(make([]byte, 0, random.IntN(16)), '='), n); string(got) != "="+strconv.FormatInt(n, 10) {
			t.Fatalf("%d is written as %q", n, got)
		}
	}
}

func TestDecimalsParseAsInStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		digits := strconv.FormatInt(random.Int64()>>random.IntN(63), 10)
		point := random.IntN(len(digits) + 1)
		text := "-00"[random.IntN(4):] + digits[:point] + "." + digits[point:]
		want, _ := strconv.ParseFloat(text, 64)
		if got, ok := numeric.ParseFloat([]byte(text)); !ok || math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%s is read as %v, %v", text, got, ok)
		}
	}
	for _, text := range []string{".", "-.", "..", "1..2", "1.2.3", "--1.5"} {
		if got, ok := numeric.ParseFloat([]byte(text)); ok {
			t.Errorf("%s is read as %v", text, got)
		}
	}
}
