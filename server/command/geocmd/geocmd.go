// Package geocmd holds the geo commands, which keep places in a sorted set as package geo's scores.
package geocmd

import (
	"strconv"
	"strings"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/command/zsetcmd"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types/geo"
	"redkite.dev/redkite/server/types/zset"
)

const (
	writes  = command.Write | command.DenyOOM
	looksUp = command.ReadOnly | command.Quick
	reading = command.RO | command.Access
	storing = command.OW | command.Update

	unitSyntax   = "M|KM|FT|MI"
	orderSyntax  = " [ASC|DESC] [COUNT count [ANY]]"
	withSyntax   = " [WITHCOORD] [WITHDIST] [WITHHASH]"
	radiusSyntax = " radius " + unitSyntax + withSyntax + orderSyntax
	storeSyntax  = " [STORE key|STOREDIST key]"
	searchSyntax = " (FROMMEMBER member|FROMLONLAT longitude latitude) (BYRADIUS radius unit|BYBOX width height unit)" + orderSyntax
)

var (
	readKey    = command.Key(1, reading)
	allMembers = command.Range{First: 2, Last: -1, Step: 1}
)

// Family declares the commands.
func Family() command.Family {
	return command.Family{Group: "geo", Specs: []command.Spec{
		{Name: "geoadd", Arity: -5, Flags: writes | command.Quick, ACL: acl.Geo, Keys: command.Key(1, command.RW|command.Update),
			Syntax: "key [NX|XX] [CH] longitude latitude member [longitude latitude member ...]", Members: command.Range{First: 4, Last: -1, Step: 3},
			Summary: "Puts members at places on the map.", Run: geoadd},
		{Name: "geopos", Arity: -2, Flags: looksUp, ACL: acl.Geo, Keys: readKey, Members: allMembers,
			Syntax: "key [member ...]", Summary: "Gives each member's longitude and latitude.", Run: geopos},
		{Name: "geohash", Arity: -2, Flags: looksUp, ACL: acl.Geo, Keys: readKey, Members: allMembers,
			Syntax: "key [member ...]", Summary: "Gives each member's place as a standard geohash.", Run: geohash},
		{Name: "geodist", Arity: -4, Flags: looksUp, ACL: acl.Geo, Keys: readKey, Members: command.Range{First: 2, Last: 3, Step: 1},
			Syntax: "key member1 member2 [" + unitSyntax + "]", Summary: "Measures from one member to another along the globe.", Run: geodist},
		{Name: "geosearch", Arity: -7, Flags: command.ReadOnly, ACL: acl.Geo, Keys: readKey,
			Syntax: "key" + searchSyntax + withSyntax, Summary: "Finds the members in a circle or a box.", Run: form{source: 1, named: true}.run},
		{Name: "geosearchstore", Arity: -8, Flags: writes, ACL: acl.Geo, Keys: command.KeyPair(storing, reading),
			Syntax: "destination source" + searchSyntax + " [STOREDIST]", Summary: "Puts what GEOSEARCH would find under a key.",
			Run: form{source: 2, named: true, stores: true}.run},
		{Name: "georadius", Arity: -6, Flags: writes, ACL: acl.Geo, Keys: radiusKeys(6), FindKeys: findRadiusKeys(6),
			Syntax: "key longitude latitude" + radiusSyntax + storeSyntax, Summary: "Finds, or stores, the members near a place.",
			Run: form{source: 1, stores: true}.run},
		{Name: "georadius_ro", Arity: -6, Flags: command.ReadOnly, ACL: acl.Geo, Keys: readKey,
			Syntax: "key longitude latitude" + radiusSyntax, Summary: "Is GEORADIUS that cannot store, for replicas.", Run: form{source: 1}.run},
		{Name: "georadiusbymember", Arity: -5, Flags: writes, ACL: acl.Geo, Keys: radiusKeys(5), FindKeys: findRadiusKeys(5),
			Syntax: "key member" + radiusSyntax + storeSyntax, Summary: "Finds, or stores, the members near another.",
			Run: form{source: 1, fromMember: true, stores: true}.run},
		{Name: "georadiusbymember_ro", Arity: -5, Flags: command.ReadOnly, ACL: acl.Geo, Keys: readKey,
			Syntax: "key member" + radiusSyntax, Summary: "Is GEORADIUSBYMEMBER that cannot store, for replicas.",
			Run: form{source: 1, fromMember: true}.run},
	}}
}

func radiusKeys(options int) []command.KeySpec {
	return append(command.Key(1, reading),
		command.KeySpec{Flags: storing, Index: options, Keyword: "STORE", Step: 1},
		command.KeySpec{Flags: storing, Index: options, Keyword: "STOREDIST", Step: 1})
}

// findRadiusKeys finds the last destination, which is the one that is written. The specs find the first.
func findRadiusKeys(options int) func([][]byte, []command.KeyArg) []command.KeyArg {
	return func(args [][]byte, found []command.KeyArg) []command.KeyArg {
		found = append(found, command.KeyArg{Index: 1, Flags: reading})
		sources := len(found)
		for arg := options; arg+1 < len(args); arg++ {
			if command.Is(args[arg], "STORE") || command.Is(args[arg], "STOREDIST") {
				arg++
				found = append(found[:sources], command.KeyArg{Index: arg, Flags: storing})
			}
		}
		return found
	}
}

func parsePoint(c *command.Call, arg int) (p geo.Point, err error) {
	if p.Longitude, err = c.Float(arg); err == nil {
		p.Latitude, err = c.Float(arg + 1)
	}
	if err == nil && !p.Valid() {
		err = resp.Errorf("ERR invalid longitude,latitude pair %s,%s", sixDecimals(p.Longitude), sixDecimals(p.Latitude))
	}
	return p, err
}

// sixDecimals spells an infinity as C does.
func sixDecimals(f float64) string {
	return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(f, 'f', 6, 64), "+"))
}

// parseUnit returns the metres in a unit.
func parseUnit(c *command.Call, arg int) (float64, error) {
	switch {
	case c.Is(arg, "M"):
		return 1, nil
	case c.Is(arg, "KM"):
		return 1000, nil
	case c.Is(arg, "FT"):
		return 0.3048, nil
	case c.Is(arg, "MI"):
		return 1609.34, nil
	}
	return 0, resp.Error("ERR unsupported unit provided. please use M, KM, FT, MI")
}

func locate(set zset.Set, member []byte) (geo.Point, bool) {
	score, found := set.Score(member)
	return geo.FromScore(score), found
}

func replyPoint(w *resp.Writer, p geo.Point) {
	w.Array(2)
	w.Double(p.Longitude)
	w.Double(p.Latitude)
}

func replyDistance(w *resp.Writer, distance float64) {
	var text [32]byte
	w.Bulk(geo.AppendDistance(text[:0], distance))
}

func geoadd(c *command.Call) error {
	var addition zsetcmd.Addition
	arg := 2
	for arg < len(c.Args) && addition.Parse(c, arg) {
		arg++
	}
	if arg == len(c.Args) || (len(c.Args)-arg)%3 != 0 || addition.Contradictory() {
		return command.ErrSyntax
	}
	entries := zset.Entries((len(c.Args) - arg) / 3)
	for ; arg < len(c.Args); arg += 3 {
		p, err := parsePoint(c, arg)
		if err != nil {
			return err
		}
		entries = append(entries, zset.Entry{Member: c.Args[arg+2], Score: float64(p.Score())})
	}
	return addition.Run(c, entries)
}

func geopos(c *command.Call) error {
	return describeEach(c, replyPoint, (*resp.Writer).NullArray)
}

func geohash(c *command.Call) error {
	return describeEach(c, func(w *resp.Writer, p geo.Point) {
		hash := p.Hash()
		w.Bulk(hash[:])
	}, (*resp.Writer).Null)
}

func describeEach(c *command.Call, describe func(*resp.Writer, geo.Point), absent func(*resp.Writer)) error {
	set, err := zsetcmd.Read(c, 1)
	if err != nil {
		return err
	}
	c.Reply.Array(len(c.Args) - 2)
	for _, member := range c.Args[2:] {
		if p, found := locate(set, member); found {
			describe(c.Reply, p)
		} else {
			absent(c.Reply)
		}
	}
	return nil
}

func geodist(c *command.Call) (err error) {
	unit := 1.0
	if len(c.Args) > 5 {
		return command.ErrSyntax
	} else if len(c.Args) == 5 {
		if unit, err = parseUnit(c, 4); err != nil {
			return err
		}
	}
	set, err := zsetcmd.Read(c, 1)
	if err != nil {
		return err
	}
	from, hasFrom := locate(set, c.Args[2])
	if to, hasTo := locate(set, c.Args[3]); hasFrom && hasTo {
		replyDistance(c.Reply, geo.Distance(from, to)/unit)
	} else {
		c.Reply.Null()
	}
	return nil
}
