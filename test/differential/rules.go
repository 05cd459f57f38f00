package differential

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"redkite.dev/redkite/client"
)

// A Rule says how far two replies may differ. Rules apply only to replies that differ, and never excuse an error reply.
// A line's rules first all normalize both replies; then the last judge decides, or equality if there is none.
type Rule struct {
	Normalize func(client.Reply) client.Reply
	Judge     func(Exchange) bool
	// Writes is set if the judge changes a server's data.
	Writes bool
}

// Rules are rules by the name that a line uses.
type Rules map[string]Rule

// commonRules is the list of all that may differ. findRule adds "mask:A,B" and "fields:A,B".
var commonRules = Rules{
	// Unspecified order.
	"unordered":       {Normalize: sortElems},
	"unordered-pairs": {Normalize: sortPairs},
	"unordered-deep":  {Normalize: func(r client.Reply) client.Reply { return Rewrite(r, sortElems) }},
	// Identity: ids, addresses, sizes, and texts that are each server's own.
	"shape":        {Normalize: shape},
	"kind":         {Normalize: func(r client.Reply) client.Reply { return client.Reply{Kind: r.Kind, Nil: r.Nil} }},
	"client-lines": replacing(clientIdentity, "$1"),
	"monitor-line": replacing(monitorOrigin, "$1"),
	"slowlog":      {Normalize: slowlogEntries},
	// In Redis a string's encoding also tells its history: which command wrote it, and under what name.
	"encoding": {Normalize: anyStringEncoding},
	// Time.
	"seconds":      {Judge: func(e Exchange) bool { return nearTimes(e, 1+e.Skew.Milliseconds()/1000) }},
	"milliseconds": {Judge: func(e Exchange) bool { return nearTimes(e, 2+e.Skew.Milliseconds()) }},
	"timestamps":   {Normalize: maskTimestamps},
	// Cursors.
	"scan": {Judge: sameFullScan},
	// Randomness.
	"sample":    {Judge: validSample},
	"spop":      {Judge: popTheSame, Writes: true},
	"randomkey": {Judge: func(e Exchange) bool { return sameShape(e) && e.Oracle("EXISTS", e.Got.Text).Int() == 1 }},
	// The last digits of trigonometry.
	"float": {Judge: nearFloats},
}

func findRule(name string, own Rules) (Rule, error) {
	switch kind, list, _ := strings.Cut(name, ":"); kind {
	case "mask":
		return mask(strings.Split(list, ",")...), nil
	case "fields":
		return fields(strings.Split(list, ",")...), nil
	}
	for _, rules := range []Rules{own, commonRules} {
		if rule, ok := rules[name]; ok {
			return rule, nil
		}
	}
	return Rule{}, fmt.Errorf("no rule is named %q", name)
}

// agree reports whether an exchange's replies are the same under the rules.
func agree(e Exchange, rules []Rule) bool {
	if string(e.Got.Raw) == string(e.Want.Raw) {
		return true
	}
	if len(rules) == 0 || e.Got.Err() != nil || e.Want.Err() != nil {
		return false
	}
	judge := func(e Exchange) bool { return e.Got.String() == e.Want.String() }
	for _, rule := range rules {
		if rule.Judge != nil {
			judge = rule.Judge
		}
	}
	return judge(e.normalized(rules))
}

func (e Exchange) normalized(rules []Rule) Exchange {
	for _, rule := range rules {
		if rule.Normalize != nil && e.Got.Err() == nil && e.Want.Err() == nil {
			e.Got, e.Want = rule.Normalize(e.Got), rule.Normalize(e.Want)
		}
	}
	return e
}

// Rewrite returns a copy of a reply with change applied to each part, innermost first.
func Rewrite(r client.Reply, change func(client.Reply) client.Reply) client.Reply {
	r.Elems = slices.Clone(r.Elems)
	for i, elem := range r.Elems {
		r.Elems[i] = Rewrite(elem, change)
	}
	return change(r)
}

func sortElems(r client.Reply) client.Reply {
	if r.Kind == client.Map {
		return sortPairs(r)
	}
	return sortGroups(r, 1)
}

// sortPairs also takes the nested pairs that RESP3 has in place of some flat ones.
func sortPairs(r client.Reply) client.Reply {
	if len(r.Elems) > 0 && r.Elems[0].Kind.IsAggregate() {
		return sortGroups(r, 1)
	}
	return sortGroups(r, 2)
}

func sortGroups(r client.Reply, size int) client.Reply {
	groups := slices.Collect(slices.Chunk(r.Elems, size))
	slices.SortFunc(groups, func(a, b []client.Reply) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	r.Elems = slices.Concat(groups...)
	return r
}

func shape(r client.Reply) client.Reply {
	return Rewrite(r, func(part client.Reply) client.Reply {
		part.Text = ""
		return part
	})
}

func anyStringEncoding(r client.Reply) client.Reply {
	if r.Text == "int" || r.Text == "embstr" {
		r.Text = "raw"
	}
	return r
}

func sameShape(e Exchange) bool { return shape(e.Got).String() == shape(e.Want).String() }

// mask hides, at every depth, the value after each given name, or the scalar at each given position.
func mask(fields ...string) Rule {
	hide := func(r client.Reply) client.Reply {
		for i, elem := range r.Elems {
			named := i%2 == 1 && slices.Contains(fields, r.Elems[i-1].Text)
			if named || !elem.Kind.IsAggregate() && slices.Contains(fields, strconv.Itoa(i)) {
				r.Elems[i] = client.Reply{Kind: elem.Kind, Nil: elem.Nil}
			}
		}
		return r
	}
	return Rule{Normalize: func(r client.Reply) client.Reply { return Rewrite(r, hide) }}
}

// maskTimestamps hides integers that are Unix times in milliseconds from 2020 to 2096, where the "pat" pool starts.
func maskTimestamps(r client.Reply) client.Reply {
	return Rewrite(r, func(part client.Reply) client.Reply {
		if part.Kind == client.Integer && part.Int() > 1.6e12 && part.Int() < 4e12 {
			part.Text = "time"
		}
		return part
	})
}

func scalars(r client.Reply) []client.Reply {
	if !r.Kind.IsAggregate() {
		return []client.Reply{r}
	}
	var all []client.Reply
	for _, elem := range r.Elems {
		all = append(all, scalars(elem)...)
	}
	return all
}

func eachScalar(e Exchange, near func(got, want client.Reply) bool) bool {
	return sameShape(e) && slices.EqualFunc(scalars(e.Got), scalars(e.Want), func(got, want client.Reply) bool {
		return got.Text == want.Text || near(got, want)
	})
}

// nearTimes wants status codes, which are small, to be equal.
func nearTimes(e Exchange, tolerance int64) bool {
	return eachScalar(e, func(got, want client.Reply) bool {
		low, high := min(got.Int(), want.Int()), max(got.Int(), want.Int())
		return got.Kind == client.Integer && low > 2 && high-low <= tolerance
	})
}

func nearFloats(e Exchange) bool {
	return eachScalar(e, func(got, want client.Reply) bool {
		a, errA := strconv.ParseFloat(got.Text, 64)
		b, errB := strconv.ParseFloat(want.Text, 64)
		return errA == nil && errB == nil && got.Kind != client.Integer && math.Abs(a-b) <= 1e-9*math.Abs(b)
	})
}

// sameFullScan runs the scan from start to end on both servers and compares the sets that they return.
func sameFullScan(e Exchange) bool {
	if e.Got.Kind != client.Array || len(e.Got.Elems) != 2 || e.Got.Elems[0].Kind != client.Bulk {
		return false
	}
	return slices.Equal(fullScan(e.Subject, e.Args), fullScan(e.Oracle, e.Args))
}

func fullScan(ask Ask, args []string) []string {
	args = slices.Clone(args)
	cursor, size := 2, 1
	switch name := strings.ToUpper(args[0]); {
	case name == "SCAN":
		cursor = 1
	case name != "SSCAN" && !slices.ContainsFunc(args[3:], func(arg string) bool { return strings.EqualFold(arg, "NOVALUES") }):
		size = 2
	}
	var items []string
	for args[cursor] = "0"; ; {
		page := ask(args...)
		if len(page.Elems) != 2 {
			return []string{page.String()}
		}
		for item := range slices.Chunk(page.Elems[1].Elems, size) {
			items = append(items, fmt.Sprint(page.Elems[1].Kind, item))
		}
		if args[cursor] = page.Elems[0].Text; args[cursor] == "0" {
			slices.Sort(items)
			return slices.Compact(items)
		}
	}
}

// validSample judges SRANDMEMBER, HRANDFIELD and ZRANDMEMBER: the subject's picks must be among all that the oracle
// would give, and distinct unless the count is negative.
func validSample(e Exchange) bool {
	size := 1
	everything := []string{e.Args[0], e.Args[1], "1000000"}
	if len(e.Args) == 4 {
		size, everything = 2, append(everything, e.Args[3])
	}
	unused := map[string]bool{}
	for item := range slices.Chunk(scalars(e.Oracle(everything...)), size) {
		unused[fmt.Sprint(item)] = true
	}
	repeats := len(e.Args) > 2 && strings.HasPrefix(e.Args[2], "-")
	for item := range slices.Chunk(scalars(e.Got), size) {
		if !unused[fmt.Sprint(item)] {
			return false
		}
		unused[fmt.Sprint(item)] = repeats
	}
	return sameShape(e)
}

// popTheSame makes the oracle's set lose the members that the subject chose, in place of its own.
func popTheSame(e Exchange) bool {
	if !sameShape(e) {
		return false
	}
	if sortElems(e.Got).String() == sortElems(e.Want).String() {
		return true
	}
	change := func(command string, popped client.Reply) int64 {
		members := client.Reply{Elems: scalars(popped)}.Strings()
		return e.Oracle(append([]string{command, e.Args[1]}, members...)...).Int()
	}
	return change("SADD", e.Want) == change("SREM", e.Got)
}
