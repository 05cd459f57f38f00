package geo

import (
	"math"
	"slices"
)

// Area is a circle or a box around a valid point. Its sizes are not negative.
type Area struct {
	Centre Point
	IsBox  bool
	// Radius is that of a circle, and Width and Height those of a box, in units of Unit metres.
	Radius, Width, Height float64
	Unit                  float64

	narrowing float64 // the cosine of the centre's latitude, once it is needed
}

// Contains reports whether p is in the area, and if so how many metres from its centre.
func (a *Area) Contains(p Point) (metres float64, inside bool) {
	if !a.IsBox {
		if a.surelyFurther(p, radians(p.Latitude-a.Centre.Latitude), a.Radius) {
			return 0, false
		}
		metres = Distance(a.Centre, p)
		return metres, metres <= a.Radius*a.Unit
	}
	if northSouth(a.Centre, p) > a.Height*a.Unit/2 || a.surelyFurther(p, 0, a.Width/2) ||
		Distance(p, Point{a.Centre.Longitude, p.Latitude}) > a.Width*a.Unit/2 {
		return 0, false
	}
	return Distance(a.Centre, p), true
}

// surelyFurther reports whether a cheap lower bound puts p beyond a distance from the centre, taking their
// latitudes to be an angle apart. A metre of margin leaves all that rounding could decide to the full formula.
func (a *Area) surelyFurther(p Point, along, distance float64) bool {
	if a.narrowing == 0 {
		a.narrowing = cos(radians(a.Centre.Latitude))
	}
	leastSine := func(angle float64) float64 {
		x := math.Abs(angle) / 2
		return max(x-x*x*x/6, 0)
	}
	north, east := leastSine(along), leastSine(radians(p.Longitude-a.Centre.Longitude))
	narrowing := max(a.narrowing-math.Abs(radians(p.Latitude-a.Centre.Latitude)), 0)
	limit := (distance*a.Unit + 1) / (2 * earthRadius)
	return north*north+narrowing*narrowing*east*east > limit*limit
}

// extent returns the corners of a box around the area, and the metres to the area's furthest point.
func (a *Area) extent() (southWest, northEast Point, reach float64) {
	halfWidth, halfHeight, reach := a.Radius, a.Radius, a.Radius
	if a.IsBox {
		halfWidth, halfHeight = a.Width/2, a.Height/2
		reach = math.Sqrt(float64(halfWidth*halfWidth) + float64(halfHeight*halfHeight))
	}
	c := a.Centre
	up := a.Unit * halfHeight / earthRadius / degree
	// A degree of longitude is shortest on the side of the nearer pole.
	across := a.Unit * halfWidth / earthRadius / math.Cos(radians(math.Abs(c.Latitude)+up)) / degree
	return Point{c.Longitude - across, c.Latitude - up}, Point{c.Longitude + across, c.Latitude + up}, reach * a.Unit
}

// depthFor returns the depth of cells of about the size of an area with this reach.
func depthFor(reach, latitude float64) int {
	const halfEquator = 20037726.37
	if reach == 0 {
		return fullDepth
	}
	depth := -1
	for ; reach < halfEquator; reach *= 2 {
		depth++
	}
	for _, narrowing := range [...]float64{66, 80} {
		if math.Abs(latitude) > narrowing {
			depth--
		}
	}
	return min(max(depth, 1), fullDepth)
}

// moved returns a neighbouring cell. The map wraps around both ways.
func (c cell) moved(east, north int) cell {
	if east != 0 {
		c.x = (c.x + uint32(east)) & (1<<c.depth - 1)
	}
	if north != 0 {
		c.y = (c.y + uint32(north)) & (1<<c.depth - 1)
	}
	return c
}

// Scores is the scores from Low up to, and without, High.
type Scores struct{ Low, High float64 }

// MaxCover is the most ranges that Cover appends.
const MaxCover = len(neighbours)

// neighbours is in the order that gives unsorted replies Redis's order.
var neighbours = [...]struct{ east, north int }{{0, 0}, {0, 1}, {0, -1}, {1, 0}, {-1, 0}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}}

// Cover appends disjoint ranges that hold the score of every point of the area: those of the cell
// of its centre and of the neighbours that it reaches into.
func (a *Area) Cover(ranges []Scores) []Scores {
	low, high, reach := a.extent()
	middle := cellOf(a.Centre, depthFor(reach, a.Centre.Latitude))
	outerLow, _ := middle.moved(-1, -1).corners()
	_, outerHigh := middle.moved(1, 1).corners()
	if middle.depth > 1 && (outerLow.Longitude > low.Longitude || outerLow.Latitude > low.Latitude ||
		outerHigh.Longitude < high.Longitude || outerHigh.Latitude < high.Latitude) {
		middle = cellOf(a.Centre, middle.depth-1)
	}
	innerLow, innerHigh := middle.corners()
	for _, n := range neighbours {
		unreached := n.east < 0 && innerLow.Longitude < low.Longitude || n.east > 0 && innerHigh.Longitude > high.Longitude ||
			n.north < 0 && innerLow.Latitude < low.Latitude || n.north > 0 && innerHigh.Latitude > high.Latitude
		bits, shift := middle.moved(n.east, n.north).bits(), 2*(fullDepth-middle.depth)
		scores := Scores{float64(bits << shift), float64((bits + 1) << shift)}
		if (!unreached || middle.depth == 1) && !slices.Contains(ranges, scores) {
			ranges = append(ranges, scores)
		}
	}
	return ranges
}
