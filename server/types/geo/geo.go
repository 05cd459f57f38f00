// Package geo maps places to sorted-set scores, measures between them, and covers an area with ranges
// of scores. A score interleaves 26 bits of longitude with 26 of latitude.
//
// Results are meant to equal Redis's to the last digit, so the order of the arithmetic matters, and
// products are converted wherever a processor could fuse them with a sum.
package geo

import (
	"math"
	"strconv"
)

const (
	// maxLatitude is where the Mercator map ends.
	maxLatitude  = 85.05112878
	maxLongitude = 180
	fullDepth    = 26

	earthRadius = 6372797.560856 // in metres
	degree      = math.Pi / 180
)

// Point is a place, in degrees.
type Point struct{ Longitude, Latitude float64 }

// Valid reports whether the point is on the map.
func (p Point) Valid() bool {
	return math.Abs(p.Longitude) <= maxLongitude && math.Abs(p.Latitude) <= maxLatitude
}

// A cell is a square of the grid that halves the map depth times each way.
type cell struct {
	x, y  uint32
	depth int
}

func cellOf(p Point, depth int) cell {
	return cell{slice(p.Longitude, maxLongitude, depth), slice(p.Latitude, maxLatitude, depth), depth}
}

func slice(degrees, limit float64, depth int) uint32 {
	return uint32((degrees + limit) / (2 * limit) * float64(int(1)<<depth))
}

// edge returns where a slice starts.
func edge(slice uint32, limit float64, depth int) float64 {
	return float64(float64(slice)/float64(int(1)<<depth)*(2*limit)) - limit
}

func (c cell) corners() (southWest, northEast Point) {
	return Point{edge(c.x, maxLongitude, c.depth), edge(c.y, maxLatitude, c.depth)},
		Point{edge(c.x+1, maxLongitude, c.depth), edge(c.y+1, maxLatitude, c.depth)}
}

func (c cell) bits() uint64 { return spread(c.x)<<1 | spread(c.y) }

// spread puts a zero bit before each bit of n, and gather undoes that.
func spread(n uint32) uint64 {
	x := uint64(n)
	x = (x | x<<16) & 0x0000ffff0000ffff
	x = (x | x<<8) & 0x00ff00ff00ff00ff
	x = (x | x<<4) & 0x0f0f0f0f0f0f0f0f
	x = (x | x<<2) & 0x3333333333333333
	return (x | x<<1) & 0x5555555555555555
}

func gather(x uint64) uint32 {
	x &= 0x5555555555555555
	x = (x | x>>1) & 0x3333333333333333
	x = (x | x>>2) & 0x0f0f0f0f0f0f0f0f
	x = (x | x>>4) & 0x00ff00ff00ff00ff
	x = (x | x>>8) & 0x0000ffff0000ffff
	return uint32(x | x>>16)
}

// Score returns the score of a valid point.
func (p Point) Score() uint64 { return cellOf(p, fullDepth).bits() }

// FromScore returns the middle of a score's cell. Any score gives a valid point.
func FromScore(score float64) Point {
	var bits uint64
	if -1<<63 <= score && score < 0 {
		bits = uint64(int64(score))
	} else if 0 < score && score < 1<<64 {
		bits = uint64(score)
	}
	low, high := cell{gather(bits >> 1), gather(bits), fullDepth}.corners()
	return Point{min((low.Longitude+high.Longitude)/2, maxLongitude), min((low.Latitude+high.Latitude)/2, maxLatitude)}
}

// Hash returns the standard geohash, whose latitudes reach the poles. A score has no bits for the last letter.
func (p Point) Hash() (text [11]byte) {
	const alphabet = "0123456789bcdefghjkmnpqrstuvwxyz"
	bits := cell{x: slice(p.Longitude, maxLongitude, fullDepth), y: slice(p.Latitude, 90, fullDepth)}.bits()
	for i := range 10 {
		text[i] = alphabet[bits>>(2*fullDepth-5*(i+1))&31]
	}
	text[10] = alphabet[0]
	return text
}

func radians(degrees float64) float64 { return float64(degrees * degree) }

func northSouth(a, b Point) float64 {
	return earthRadius * math.Abs(radians(b.Latitude)-radians(a.Latitude))
}

// Distance returns the metres between two points, by the haversine formula.
func Distance(a, b Point) float64 {
	across := sin((radians(b.Longitude) - radians(a.Longitude)) / 2)
	if across == 0 {
		return northSouth(a, b)
	}
	latitudeA, latitudeB := radians(a.Latitude), radians(b.Latitude)
	along := sin((latitudeB - latitudeA) / 2)
	haversine := float64(along*along) + float64(cos(latitudeA)*cos(latitudeB)*across*across)
	return 2 * earthRadius * asin(min(math.Sqrt(haversine), 1))
}

// AppendDistance appends a distance with four decimals.
func AppendDistance(dst []byte, distance float64) []byte {
	n := int64(math.RoundToEven(distance * 1e4))
	dst = strconv.AppendInt(dst, n/1e4, 10)
	point := len(dst)
	dst = strconv.AppendInt(dst, 1e4+n%1e4, 10)
	dst[point] = '.'
	return dst
}
