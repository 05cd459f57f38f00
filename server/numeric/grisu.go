package numeric

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// Redis prints doubles with Loitsch's Grisu2 ("Printing floating-point numbers quickly and accurately
// with integers", 2010). For about one double in a thousand its digits are not strconv's shortest ones.

// A power is 10^decimal as fraction * 2^binary, rounded to 64 bits.
type power struct {
	fraction        uint64
	binary, decimal int
}

const firstPower, powerStep = -348, 8

var powers = func() (all [87]power) {
	for i := range all {
		decimal := firstPower + i*powerStep
		exact, _ := new(big.Rat).SetString("1e" + strconv.Itoa(decimal))
		mantissa := new(big.Float)
		binary := new(big.Float).SetPrec(64).SetRat(exact).MantExp(mantissa) - 64
		fraction, _ := mantissa.SetMantExp(mantissa, 64).Uint64()
		all[i] = power{fraction, binary, decimal}
	}
	return all
}()

// scaleFor picks a power that brings a binary exponent into [-60, -32].
func scaleFor(binary int) power {
	const log10of2 = math.Ln2 / math.Ln10
	for i := (int(float64(-(binary+len(powers)))*log10of2) - firstPower) / powerStep; ; {
		switch scaled := binary + powers[i].binary + 64; {
		case scaled < -60:
			i++
		case scaled > -32:
			i--
		default:
			return powers[i]
		}
	}
}

func (p power) times(fraction uint64) uint64 {
	high, low := bits.Mul64(p.fraction, fraction)
	return high + low>>63
}

// grisu2 appends digits such that digits * 10^scale reads back as f, which is positive and finite.
func grisu2(dst []byte, f float64) (digits []byte, scale int) {
	const hidden = 1 << 52
	fraction, binary := math.Float64bits(f)%hidden, int(math.Float64bits(f)>>52)
	if binary != 0 {
		fraction += hidden
	}
	binary = max(binary, 1) - 1075
	shift := bits.LeadingZeros64(fraction)
	fraction, binary = fraction<<shift, binary-shift
	above := uint64(1) << (shift - 1)
	below := above
	if fraction == 1<<63 && shift == 11 {
		below /= 2
	}

	p := scaleFor(binary)
	upper := p.times(fraction+above) - 1
	width, distance := upper-p.times(fraction-below)-1, upper-p.times(fraction)
	point := -(binary + p.binary + 64)
	whole, part := upper>>point, upper&(1<<point-1)

	scale = 10 - p.decimal
	for unit := uint64(1e9); unit > 0; unit /= 10 {
		if digit := whole / unit; digit > 0 || len(dst) > 0 {
			dst = append(dst, '0'+byte(digit))
		}
		whole, scale = whole%unit, scale-1
		if rest := whole<<point + part; rest <= width {
			return roundToward(dst, distance, width, rest, unit<<point), scale
		}
	}
	for {
		part, width, distance, scale = part*10, width*10, distance*10, scale-1
		if digit := part >> point; digit > 0 || len(dst) > 0 {
			dst = append(dst, '0'+byte(digit))
		}
		if part &= 1<<point - 1; part < width {
			return roundToward(dst, distance, width, part, 1<<point), scale
		}
	}
}

// roundToward lowers the last digit while that stays in the interval and gets closer to the value.
func roundToward(digits []byte, distance, width, rest, unit uint64) []byte {
	for rest < distance && width-rest >= unit && (rest+unit < distance || distance-rest > rest+unit-distance) {
		digits[len(digits)-1]--
		rest += unit
	}
	return digits
}
