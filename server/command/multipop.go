package command

import "math"

// MultiPop is the arguments that LMPOP, ZMPOP and their blocking twins share.
type MultiPop struct {
	// First and Last are the arguments that name the keys.
	First, Last int
	// End is 0 or 1, for the first or the second of the words that name the ends.
	End   int
	Count int64
}

// MultiPopArgs parses "numkeys key [key ...] head|tail [COUNT count]", where the command declares its keys.
func (c *Call) MultiPopArgs(head, tail string) (MultiPop, error) {
	p := MultiPop{First: c.Spec.Keys[0].Index + 1, Count: 1}
	keys, err := c.IntIn(p.First-1, 1, math.MaxInt64, "ERR numkeys should be greater than 0")
	if err != nil {
		return p, err
	}
	if keys >= int64(len(c.Args)-p.First) {
		return p, ErrSyntax
	}
	p.Last = p.First + int(keys) - 1
	if c.Is(p.Last+1, tail) {
		p.End = 1
	} else if !c.Is(p.Last+1, head) {
		return p, ErrSyntax
	}
	rest := p.Last + 2
	if c.IsOption(rest, "COUNT", 1) {
		p.Count, err = c.IntIn(rest+1, 1, math.MaxInt64, "ERR count should be greater than 0")
		rest += 2
	}
	if err == nil && rest < len(c.Args) {
		err = ErrSyntax
	}
	return p, err
}
