package command

import (
	"math"

	"redkite.dev/redkite/server/resp"
)

const errSampleSize resp.Error = "ERR value is out of range, the reply would exceed proto-max-bulk-len"

// Sample is the count of SRANDMEMBER and its kin. A negative one allows repeats, and so asks for a reply
// that the data does not bound; proto-max-bulk-len does.
type Sample struct {
	Count int
	// Paired is whether each member comes with its value or score.
	Paired bool
	room   int64
	reply  *resp.Writer
}

// SampleArgs parses "count [option]" from the third argument on. An empty option is none.
func (c *Call) SampleArgs(option string) (Sample, error) {
	count, err := c.IntIn(2, -math.MaxInt64, math.MaxInt64, "")
	s := Sample{Count: int(count), Paired: len(c.Args) > 3, room: c.Tx.Settings.ProtoMaxBulkLen, reply: c.Reply}
	switch {
	case err != nil:
		return s, err
	case s.Paired && (len(c.Args) > 4 || option == "" || !c.Is(3, option)):
		return s, ErrSyntax
	case s.Paired && max(count, -count) > math.MaxInt64/2:
		return s, resp.Error("ERR value is out of range")
	case count >= 0:
		s.room = math.MaxInt64
	default:
		const leastElement = int64(len("$0\r\n\r\n"))
		s.room -= min(-count, s.room/leastElement+1) * leastElement
	}
	return s, nil
}

// Fits counts bytes of text into the reply, and reports whether it is within bounds.
func (s *Sample) Fits(bytes int) bool {
	s.room -= int64(bytes)
	return s.room >= 0 && (s.reply == nil || !s.reply.Overflowed)
}

// Err is what the handler returns after it has drawn.
func (s *Sample) Err() error {
	if s.room < 0 {
		return errSampleSize
	}
	return nil
}

// OneSample is the Sample of a request that has no count.
func OneSample() Sample { return Sample{Count: 1, room: math.MaxInt64} }
