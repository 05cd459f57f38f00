// Package bit is Lua's bit library: operations on 32 bits, whose results are signed.
package bit

import (
	"math"
	"math/bits"

	"redkite.dev/redkite/server/lua"
)

// Open adds the global table bit.
func Open(s *lua.State) {
	s.NewLibrary("bit", lua.Library{
		"tobit":   unary(func(x uint32) uint32 { return x }),
		"bnot":    unary(func(x uint32) uint32 { return ^x }),
		"bswap":   unary(bits.ReverseBytes32),
		"band":    fold(func(a, b uint32) uint32 { return a & b }),
		"bor":     fold(func(a, b uint32) uint32 { return a | b }),
		"bxor":    fold(func(a, b uint32) uint32 { return a ^ b }),
		"lshift":  shift(func(x uint32, n int) uint32 { return x << n }),
		"rshift":  shift(func(x uint32, n int) uint32 { return x >> n }),
		"arshift": shift(func(x uint32, n int) uint32 { return uint32(int32(x) >> n) }),
		"rol":     shift(bits.RotateLeft32),
		"ror":     shift(func(x uint32, n int) uint32 { return bits.RotateLeft32(x, -n) }),
		"tohex":   toHex,
	})
}

// arg rounds argument i and keeps its low 32 bits: the addition leaves them at the end of the mantissa.
func arg(s *lua.State, i int) uint32 {
	return uint32(math.Float64bits(s.CheckNumber(i) + (1<<52 + 1<<51)))
}

func result(s *lua.State, x uint32) int { return s.Return(lua.Int(int(int32(x)))) }

func unary(f func(uint32) uint32) lua.Native {
	return func(s *lua.State) int { return result(s, f(arg(s, 1))) }
}

func fold(f func(a, b uint32) uint32) lua.Native {
	return func(s *lua.State) int {
		x := arg(s, 1)
		for i := s.Top(); i > 1; i-- {
			x = f(x, arg(s, i))
		}
		return result(s, x)
	}
}

func shift(f func(x uint32, n int) uint32) lua.Native {
	return func(s *lua.State) int { return result(s, f(arg(s, 1), int(arg(s, 2)&31))) }
}

// toHex takes a count of digits, negative for upper case.
func toHex(s *lua.State) int {
	x, count, digits := arg(s, 1), 8, "0123456789abcdef"
	if s.Top() >= 2 {
		if count = int(int32(arg(s, 2))); count < 0 {
			count, digits = -count, "0123456789ABCDEF"
		}
	}
	text, bytes := s.NewBytes(min(count, 8))
	for i := len(bytes) - 1; i >= 0; i, x = i-1, x>>4 {
		bytes[i] = digits[x&15]
	}
	return s.Return(text)
}
