package geo

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestDigitsAreThoseOfRedis(t *testing.T) {
	score := Point{13.361389, 38.115556}.Score()
	palermo, catania := FromScore(float64(score)), FromScore(3479447370796909)
	hash, distance := palermo.Hash(), AppendDistance(nil, Distance(palermo, catania))
	if score != 3479099956230698 || palermo != (Point{13.361389338970184, 38.1155563954963}) ||
		string(hash[:]) != "sqc8b49rny0" || string(distance) != "166274.1516" {
		t.Errorf("got %d, %v, %s, %s", score, palermo, hash, distance)
	}
}

func TestAnyScoreIsOnTheMap(t *testing.T) {
	for _, score := range []float64{0, -1, 0.5, 1 << 53, 1 << 63, 1e300, -1e300, math.Inf(1), math.Inf(-1)} {
		if p := FromScore(score); !p.Valid() {
			t.Errorf("%v is at %v", score, p)
		}
	}
}

func TestTrigonometry(t *testing.T) {
	for x := -math.Pi; x <= math.Pi; x += 0.001 {
		if s := math.Abs(x / math.Pi); math.Abs(sin(x)-math.Sin(x)) > 3e-16 || math.Abs(cos(x)-math.Cos(x)) > 3e-16 || math.Abs(math.Sin(asin(s))-s) > 3e-16 {
			t.Fatalf("at %v: sin %v, cos %v, asin %v", x, sin(x), cos(x), asin(s))
		}
	}
}

func TestCoverHoldsTheArea(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	inside := 0
	for range 20000 {
		size := math.Pow(10, 6*rng.Float64())
		a := Area{Point{rng.Float64()*360 - 180, rng.Float64()*140 - 70}, rng.IntN(2) == 0, size, 2 * size, size, 1, 0}
		p := Point{math.Remainder(a.Centre.Longitude+rng.NormFloat64()*size/1e5, 360), a.Centre.Latitude + rng.NormFloat64()*size/1e5}
		if !p.Valid() {
			continue
		}
		score := float64(p.Score())
		if _, ok := a.Contains(FromScore(score)); ok {
			inside++
			if !slices.ContainsFunc(a.Cover(nil), func(s Scores) bool { return s.Low <= score && score < s.High }) {
				t.Fatalf("%+v holds %v, and its cover does not", a, p)
			}
		}
	}
	if inside < 2000 {
		t.Errorf("only %d points were inside", inside)
	}
}

func TestTheCheapBoundNeverPassesTheDistance(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for range 50_000 {
		a, spread := Area{Centre: Point{rng.Float64()*360 - 180, rng.Float64()*170 - 85}, Unit: 1}, math.Pow(10, rng.Float64()*7-4)
		p := Point{math.Remainder(a.Centre.Longitude+rng.NormFloat64()*spread, 360), min(max(a.Centre.Latitude+rng.NormFloat64()*spread, -85), 85)}
		if a.surelyFurther(p, radians(p.Latitude-a.Centre.Latitude), Distance(a.Centre, p)) || a.surelyFurther(p, 0, Distance(p, Point{a.Centre.Longitude, p.Latitude})) {
			t.Fatalf("%v is taken for further from %v than it is", p, a.Centre)
		}
	}
}
