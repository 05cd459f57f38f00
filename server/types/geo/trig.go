package geo

import "math"

// The math package's functions are often one bit away from the C library's, which a stored distance
// would show. Like those, these nearly always round correctly.

// A wide number is the unrounded sum of two.
type wide struct{ high, low float64 }

func sum(a, b float64) wide {
	s := a + b
	fromB := s - a
	return wide{s, (a - (s - fromB)) + (b - fromB)}
}

func product(a, b float64) wide {
	p := float64(a * b)
	return wide{p, math.FMA(a, b, -p)}
}

func (w wide) plus(v wide) wide {
	s := sum(w.high, v.high)
	return sum(s.high, s.low+w.low+v.low)
}

func (w wide) scaled(times, over float64) wide {
	p := product(w.high, times)
	q := p.high / over
	return sum(q, (math.FMA(-q, over, p.high)+p.low+w.low*times)/over)
}

const knotsPerRadian = 64

// knots holds the sine and cosine of each 64th of a radian up to pi, from their series.
var knots = func() (all [203]struct{ sin, cos wide }) {
	for k := range all {
		x, term := float64(k)/knotsPerRadian, wide{high: 1}
		for n := 1.0; n < 50; n += 2 {
			all[k].cos = all[k].cos.plus(term)
			term = term.scaled(x, n)
			all[k].sin = all[k].sin.plus(term)
			term = term.scaled(-x, n+1)
		}
	}
	return all
}()

// nearKnot splits an angle from 0 to pi into a knot and the rest.
func nearKnot(x float64) (sin, cos wide, rest float64) {
	k := int(x*knotsPerRadian + 0.5)
	return knots[k].sin, knots[k].cos, x - float64(k)/knotsPerRadian
}

// turn returns value*cos(r) + slope*sin(r) for a small r.
func turn(value, slope wide, r float64) wide {
	r2 := r * r
	cosLessOne := r2 * (-1.0/2 + r2*(1.0/24-r2*(1.0/720)))
	sinLessR := r * r2 * (-1.0/6 + r2*(1.0/120-r2*(1.0/5040)))
	p := product(slope.high, r)
	s := sum(value.high, p.high)
	return wide{s.high, s.low + p.low + value.low + slope.low*r + slope.high*sinLessR + value.high*cosLessOne}
}

// sin and cos take an angle from -pi to pi.
func sin(x float64) float64 {
	w := turn(nearKnot(math.Abs(x)))
	return math.Copysign(w.high+w.low, x)
}

func cos(x float64) float64 {
	s, c, rest := nearKnot(math.Abs(x))
	w := turn(c, s, -rest)
	return w.high + w.low
}

// asin takes a sine from 0 to 1, and improves an estimate by one step of Newton's method.
func asin(x float64) float64 {
	slope := math.Sqrt((1 - x) * (1 + x))
	angle := math.Atan(x / slope)
	if slope < 1e-5 {
		return angle
	}
	w := turn(nearKnot(angle))
	return angle + (x-w.high-w.low)/slope
}
