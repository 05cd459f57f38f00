package bloomcmd

import (
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types/bloom"
)

// defaults shape a filter that a request makes without saying how.
var defaults = bloom.Options{ErrorRate: 0.01, Capacity: 100, Expansion: 2}

const (
	maxCapacity  = 1 << 30
	maxExpansion = 1 << 15
)

// A shape is the options of a request as far as they are parsed.
type shape struct {
	bloom.Options
	expands, fixed bool
}

func (s *shape) parseErrorRate(c *command.Call, arg int) (err error) {
	if s.ErrorRate, err = c.Float(arg); err != nil {
		return resp.Error("ERR bad error rate")
	} else if s.ErrorRate <= 0 || s.ErrorRate >= 1 {
		return resp.Error("ERR error rate must be in the range (0.000000, 1.000000)")
	}
	return nil
}

func parseWithin(c *command.Call, arg int, name string, least, most int64) (int64, error) {
	n, err := c.Int(arg)
	if err != nil {
		return 0, resp.Errorf("ERR bad %s", name)
	} else if n < least || n > most {
		return 0, resp.Errorf("ERR %s must be in the range [%d, %d]", name, least, most)
	}
	return n, nil
}

func (s *shape) parseCapacity(c *command.Call, arg int) (err error) {
	s.Capacity, err = parseWithin(c, arg, "capacity", 1, maxCapacity)
	return err
}

// parseScaling takes EXPANSION or NONSCALING, and returns the option's last argument.
func (s *shape) parseScaling(c *command.Call, arg int) (last int, err error) {
	switch {
	case c.Is(arg, "NONSCALING"):
		s.fixed, s.Expansion = true, 0
	case c.IsOption(arg, "EXPANSION", 1):
		arg++
		var n int64
		n, err = parseWithin(c, arg, "expansion", 0, maxExpansion)
		s.expands, s.Expansion = n > 0, uint32(n)
	default:
		err = command.ErrSyntax
	}
	if s.fixed && s.expands {
		err = resp.Error("ERR nonscaling filters cannot expand")
	}
	return arg, err
}

func parseReserve(c *command.Call) (bloom.Options, error) {
	s := shape{Options: defaults}
	err := s.parseErrorRate(c, 2)
	if err == nil {
		err = s.parseCapacity(c, 3)
	}
	for arg := 4; arg < len(c.Args) && err == nil; arg++ {
		arg, err = s.parseScaling(c, arg)
	}
	return s.Options, err
}

func parseInsert(c *command.Call) (in insertion, err error) {
	s, sized, arg := shape{Options: defaults}, false, 2
	for ; arg < len(c.Args) && err == nil && !c.Is(arg, "ITEMS"); arg++ {
		switch {
		case c.Is(arg, "NOCREATE"):
			in.mustExist = true
		case c.IsOption(arg, "CAPACITY", 1):
			arg, sized = arg+1, true
			err = s.parseCapacity(c, arg)
		case c.IsOption(arg, "ERROR", 1):
			arg, sized = arg+1, true
			err = s.parseErrorRate(c, arg)
		default:
			arg, err = s.parseScaling(c, arg)
		}
	}
	switch in.Options, in.first = s.Options, arg+1; {
	case err != nil:
	case in.first >= len(c.Args):
		err = command.WrongArity(c.Spec.Name)
	case in.mustExist && sized:
		err = resp.Error("ERR NOCREATE cannot be used with CAPACITY or ERROR")
	}
	return in, err
}
