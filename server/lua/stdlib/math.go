package stdlib

import (
	"math"
	"math/rand/v2"

	"redkite.dev/redkite/server/lua"
)

func openMath(s *lua.State) {
	const radiansPerDegree = math.Pi / 180
	r := &random{state: rand.Uint64()}
	t := s.NewLibrary("math", lua.Library{
		"abs": unary(math.Abs), "ceil": unary(math.Ceil), "floor": unary(math.Floor),
		"sqrt": signedNaN(math.Sqrt), "exp": unary(math.Exp),
		"log": unsignedNaN(math.Log), "log10": unsignedNaN(log10),
		"sin": signedNaN(math.Sin), "cos": signedNaN(math.Cos), "tan": signedNaN(math.Tan),
		"asin": unsignedNaN(math.Asin), "acos": unsignedNaN(math.Acos), "atan": unary(math.Atan),
		"sinh": unary(math.Sinh), "cosh": unary(math.Cosh), "tanh": unary(math.Tanh),
		"deg":   unary(func(x float64) float64 { return x / radiansPerDegree }),
		"rad":   unary(func(x float64) float64 { return x * radiansPerDegree }),
		"atan2": binary(math.Atan2), "pow": binary(lua.Pow), "fmod": binary(fmod),
		"frexp": frexp, "ldexp": ldexp, "modf": modf, "max": greatest, "min": least,
		"random": r.draw, "randomseed": r.seed,
	})
	s.Set(t, lua.Name("mod"), t.Get(lua.String("fmod")))
	s.Set(t, lua.Name("pi"), lua.Number(math.Pi))
	s.Set(t, lua.Name("huge"), lua.Number(math.Inf(1)))
}

func unary(f func(float64) float64) lua.Native {
	return func(s *lua.State) int { return s.Return(lua.Number(f(s.CheckNumber(1)))) }
}

// Outside its domain a C function gives a NaN that prints as "-nan" or as "nan", by the function.
func signedNaN(f func(float64) float64) lua.Native   { return withNaN(f, -1) }
func unsignedNaN(f func(float64) float64) lua.Native { return withNaN(f, 1) }

func withNaN(f func(float64) float64, sign float64) lua.Native {
	return unary(func(x float64) float64 {
		if math.IsNaN(x) {
			return x
		}
		y := f(x)
		if math.IsNaN(y) {
			return math.Copysign(y, sign)
		}
		return y
	})
}

func binary(f func(a, b float64) float64) lua.Native {
	return func(s *lua.State) int {
		b := s.CheckNumber(2)
		return s.Return(lua.Number(f(s.CheckNumber(1), b)))
	}
}

// log10 is exact for powers of ten, where scripts floor it to count digits. Go's own is not.
func log10(x float64) float64 {
	y := math.Log10(x)
	if whole := math.Round(y); math.Abs(whole) < 400 && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

func fmod(a, b float64) float64 { return lua.InvalidResult(math.Mod(a, b)) }

func frexp(s *lua.State) int {
	fraction, exponent := math.Frexp(s.CheckNumber(1))
	return s.Return2(lua.Number(fraction), lua.Int(exponent))
}

func ldexp(s *lua.State) int {
	exponent := s.CheckInt(2)
	return s.Return(lua.Number(math.Ldexp(s.CheckNumber(1), exponent)))
}

func modf(s *lua.State) int {
	whole, fraction := math.Modf(s.CheckNumber(1))
	if math.IsInf(whole, 0) {
		fraction = math.Copysign(0, whole)
	}
	return s.Return2(lua.Number(whole), lua.Number(fraction))
}

func greatest(s *lua.State) int { return extreme(s, 1) }
func least(s *lua.State) int    { return extreme(s, -1) }

func extreme(s *lua.State, direction float64) int {
	best := s.CheckNumber(1)
	for i := 2; i <= s.Top(); i++ {
		if n := s.CheckNumber(i); n*direction > best*direction {
			best = n
		}
	}
	return s.Return(lua.Number(best))
}

// random is POSIX's rand48, so that a seed gives the numbers that it gives in Redis.
type random struct{ state uint64 }

func (r *random) seed(s *lua.State) int {
	r.state = uint64(uint32(s.CheckInt(1)))<<16 | 0x330e
	return 0
}

func (r *random) draw(s *lua.State) int {
	r.state = (r.state*0x5deece66d + 0xb) & (1<<48 - 1)
	fraction := float64(r.state>>17%math.MaxInt32) / math.MaxInt32
	low := 1
	switch s.Top() {
	case 0:
		return s.Return(lua.Number(fraction))
	case 1:
	case 2:
		low = s.CheckInt(1)
	default:
		s.Errorf("wrong number of arguments")
	}
	high := s.CheckInt(s.Top())
	if low > high {
		s.ArgError(s.Top(), "interval is empty")
	}
	return s.Return(lua.Number(math.Floor(fraction*float64(high-low+1)) + float64(low)))
}
