package geocmd

import (
	"cmp"
	"slices"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/command/zsetcmd"
	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types/geo"
	"redkite.dev/redkite/server/types/zset"
)

// A form is one of the commands that search an area.
type form struct {
	source int // the argument that names the set
	// named is for GEOSEARCH and its twin, where options give the area. The others give it by position.
	named      bool
	fromMember bool
	stores     bool
}

// A search is one request of a form.
type search struct {
	form
	set  zset.Set
	area geo.Area
	// centredBy and sizedBy are the options that gave the area, which exclude their alternatives.
	centredBy, sizedBy string

	order                                zset.Direction // zero for none
	count                                int64          // zero for all
	firstFound                           bool
	withDistance, withHash, withPosition bool
	destination                          int
	storesDistance                       bool
}

// A match is a member in the area.
type match struct {
	member          []byte
	score, distance float64
	found           int
}

func (f form) run(c *command.Call) (err error) {
	s := search{form: f}
	if s.set, err = zsetcmd.Read(c, f.source); err != nil {
		return err
	}
	if err := s.parse(c); err != nil {
		return err
	}
	result := zsetcmd.NewResult(c)
	defer result.Release()
	matches := s.collect(result, make([]match, 0, 32))
	if err := result.Err(); err != nil {
		return err
	}
	if s.order == 0 && s.count > 0 && !s.firstFound {
		s.order = zset.Ascending
	}
	matches = s.arrange(matches)
	if s.destination == 0 {
		s.reply(c.Reply, matches)
		return nil
	}
	for _, m := range matches {
		if s.storesDistance {
			m.score = m.distance / s.area.Unit
		}
		result.Entries = append(result.Entries, zset.Entry{Member: m.member, Score: m.score})
	}
	event := "georadiusstore"
	if s.named {
		event = "geosearchstore"
	}
	// Another server may round a distance, or break a tie, the other way.
	result.Store(c, s.destination, event, false)
	return nil
}

// arrange sorts the matches, with equal distances in the order found, and keeps as many as were asked for.
func (s *search) arrange(matches []match) []match {
	keep := len(matches)
	if s.count > 0 {
		keep = int(min(s.count, int64(keep)))
	}
	if s.order == 0 {
		return matches[:keep]
	}
	compare := func(a, b match) int {
		return cmp.Or(cmp.Compare(a.distance, b.distance)*int(s.order), a.found-b.found)
	}
	// A few of many are quicker picked than sorted.
	const few = 32
	sorted := len(matches)
	if keep <= few {
		sorted = keep
	}
	slices.SortFunc(matches[:sorted], compare)
	for _, m := range matches[sorted:] {
		if compare(m, matches[keep-1]) < 0 {
			at, _ := slices.BinarySearchFunc(matches[:keep], m, compare)
			copy(matches[at+1:keep], matches[at:])
			matches[at] = m
		}
	}
	return matches[:keep]
}

func (s *search) collect(members *zsetcmd.Result, matches []match) []match {
	if s.set.Len() == 0 {
		return nil
	}
	var cursor zset.Cursor
	for _, scores := range s.area.Cover(make([]geo.Scores, 0, geo.MaxCover)) {
		span := s.set.ByScore(zset.ScoreBound{Score: scores.Low}, zset.ScoreBound{Score: scores.High, Exclusive: true})
		for cursor.Open(s.set, span, zset.Ascending); cursor.Next(); {
			score := cursor.Score()
			if metres, inside := s.area.Contains(geo.FromScore(score)); inside {
				matches = append(matches, match{members.Keep(cursor.Member()), score, metres, len(matches)})
				if s.firstFound && int64(len(matches)) == s.count || members.Err() != nil {
					return matches
				}
			}
		}
	}
	return matches
}

func (s *search) extras() (n int) {
	for _, with := range [...]bool{s.withDistance, s.withHash, s.withPosition} {
		if with {
			n++
		}
	}
	return n
}

func (s *search) reply(w *resp.Writer, matches []match) {
	extras := s.extras()
	w.Array(len(matches))
	for _, m := range matches {
		if extras > 0 {
			w.Array(1 + extras)
		}
		if w.Bulk(m.member); s.withDistance {
			replyDistance(w, m.distance/s.area.Unit)
		}
		if s.withHash {
			w.Int64(int64(m.score))
		}
		if s.withPosition {
			replyPoint(w, geo.FromScore(m.score))
		}
	}
}

func (s *search) parse(c *command.Call) (err error) {
	arg := s.source + 1
	switch {
	case s.named && s.stores:
		s.destination = 1
	case s.named:
	case !s.fromMember:
		if s.area.Centre, err = parsePoint(c, 2); err == nil {
			err = s.parseRadius(c, 4)
		}
		arg = 6
	default:
		if err = s.parseMember(c, 2); err == nil && s.set.Len() > 0 {
			err = s.parseRadius(c, 3)
		}
		arg = 5
	}
	for err == nil && arg < len(c.Args) {
		var values int
		values, err = s.parseOption(c, arg)
		arg += 1 + values
	}
	switch {
	case err != nil:
		return err
	case s.destination != 0 && s.extras() > 0 && s.named:
		return resp.Error("ERR GEOSEARCHSTORE is not compatible with WITHDIST, WITHHASH and WITHCOORD options")
	case s.destination != 0 && s.extras() > 0:
		return resp.Error("ERR STORE option in GEORADIUS is not compatible with WITHDIST, WITHHASH and WITHCOORD options")
	case s.named && s.centredBy == "":
		return resp.Errorf("ERR exactly one of FROMMEMBER or FROMLONLAT can be specified for %s", c.Args[0])
	case s.named && s.sizedBy == "":
		return resp.Errorf("ERR exactly one of BYRADIUS and BYBOX can be specified for %s", c.Args[0])
	case s.firstFound && s.count == 0:
		return resp.Error("ERR the ANY argument requires COUNT argument")
	}
	return nil
}

// parseOption takes the option at an argument, and returns the number of values after it.
func (s *search) parseOption(c *command.Call, arg int) (values int, err error) {
	// chooses takes an option that may be repeated, and excludes the others that set the same choice.
	chooses := func(choice *string, option string, values int) bool {
		if !s.named || *choice != "" && *choice != option || !c.IsOption(arg, option, values) {
			return false
		}
		*choice = option
		return true
	}
	switch {
	case c.Is(arg, "WITHDIST"):
		s.withDistance = true
	case c.Is(arg, "WITHHASH"):
		s.withHash = true
	case c.Is(arg, "WITHCOORD"):
		s.withPosition = true
	case c.Is(arg, "ANY"):
		s.firstFound = true
	case c.Is(arg, "ASC"):
		s.order = zset.Ascending
	case c.Is(arg, "DESC"):
		s.order = zset.Descending
	case c.IsOption(arg, "COUNT", 1):
		if s.count, err = c.Int(arg + 1); err == nil && s.count <= 0 {
			err = resp.Error("ERR COUNT must be > 0")
		}
		return 1, err
	case s.stores && s.named && c.Is(arg, "STOREDIST"):
		s.storesDistance = true
	case s.stores && !s.named && (c.IsOption(arg, "STORE", 1) || c.IsOption(arg, "STOREDIST", 1)):
		s.destination, s.storesDistance = arg+1, c.Is(arg, "STOREDIST")
		return 1, nil
	case chooses(&s.centredBy, "FROMMEMBER", 1):
		return 1, s.parseMember(c, arg+1)
	case chooses(&s.centredBy, "FROMLONLAT", 2):
		s.area.Centre, err = parsePoint(c, arg+1)
		return 2, err
	case chooses(&s.sizedBy, "BYRADIUS", 2):
		return 2, s.parseRadius(c, arg+1)
	case chooses(&s.sizedBy, "BYBOX", 3):
		return 3, s.parseBox(c, arg+1)
	default:
		return 0, command.ErrSyntax
	}
	return 0, nil
}

// parseMember centres the area on a member, which a key that does not exist need not have.
func (s *search) parseMember(c *command.Call, arg int) error {
	var found bool
	if s.area.Centre, found = locate(s.set, c.Args[arg]); !found && s.set.Len() > 0 {
		return resp.Error("ERR could not decode requested zset member")
	}
	return nil
}

func (s *search) parseRadius(c *command.Call, arg int) (err error) {
	var ok bool
	if s.area.Radius, ok = numeric.ParseFloat(c.Args[arg]); !ok {
		return resp.Error("ERR need numeric radius")
	} else if s.area.Radius < 0 {
		return resp.Error("ERR radius cannot be negative")
	}
	s.area.Unit, err = parseUnit(c, arg+1)
	return err
}

func (s *search) parseBox(c *command.Call, arg int) (err error) {
	width, hasWidth := numeric.ParseFloat(c.Args[arg])
	height, hasHeight := numeric.ParseFloat(c.Args[arg+1])
	switch {
	case !hasWidth:
		return resp.Error("ERR need numeric width")
	case !hasHeight:
		return resp.Error("ERR need numeric height")
	case width < 0 || height < 0:
		return resp.Error("ERR height or width cannot be negative")
	}
	s.area.IsBox, s.area.Width, s.area.Height = true, width, height
	s.area.Unit, err = parseUnit(c, arg+2)
	return err
}
