package topology

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"reflect"
	"slices"

	"google.golang.org/protobuf/proto"
)

// The first byte of all that is encoded is its format: the oldest that can hold it. So a group that uses
// nothing of a newer format works with the release before.
const (
	firstFormat   = 1
	clusterFormat = 2
)

// MaxEncoded is the size of the largest message or state that is read.
const MaxEncoded = 16 << 20

var errMalformed = errors.New("cut short or malformed")

// A codec reads or writes, so that each type lists its fields once. Writing never stores to a field,
// since records are shared. After an error, reading yields zeros.
type codec struct {
	reading  bool
	format   byte
	outgrown bool // what is being written needs a newer format
	data     []byte
	err      error
}

type coded interface{ code(*codec) }

func encode(v coded) []byte {
	c := codec{format: firstFormat, data: append(make([]byte, 0, 128), firstFormat)}
	if v.code(&c); c.outgrown {
		c = codec{format: clusterFormat, data: append(c.data[:0], clusterFormat)}
		v.code(&c)
	}
	return c.data
}

// clustered reports whether the format has the fields that cluster mode added, and notes if they are in use.
func (c *codec) clustered(used bool) bool {
	c.outgrown = c.outgrown || used
	return c.format >= clusterFormat
}

func decode(data []byte, what string, v coded) error {
	c := codec{reading: true}
	switch {
	case len(data) == 0:
		c.fail(errMalformed)
	case len(data) > MaxEncoded:
		c.fail(fmt.Errorf("over %d bytes", MaxEncoded))
	case data[0] < firstFormat || data[0] > clusterFormat:
		c.fail(fmt.Errorf("in format %d, and this release reads up to %d", data[0], clusterFormat))
	default:
		c.format, c.data = data[0], data[1:]
		v.code(&c)
	}
	if len(c.data) > 0 {
		c.fail(errMalformed)
	}
	if c.err != nil {
		return fmt.Errorf("%s: %w", what, c.err)
	}
	return nil
}

// seal encodes with a checksum, for a disk.
func seal(v coded) []byte {
	data := encode(v)
	return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

func unseal(data []byte, what string, v coded) error {
	end := len(data) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return fmt.Errorf("%s: damaged: its checksum is wrong", what)
	}
	return decode(data[:end], what, v)
}

func (c *codec) fail(err error) {
	if c.err == nil && err != nil {
		c.err, c.data = err, nil
	}
}

// require refuses what was read unless it is sound.
func (c *codec) require(sound bool, fault string) {
	if c.reading && !sound {
		c.fail(errors.New(fault))
	}
}

// number codes an integer that is not negative.
func number[T ~uint8 | ~uint32 | ~uint64 | ~int | ~int64](c *codec, v *T) {
	if !c.reading {
		c.data = binary.AppendUvarint(c.data, uint64(*v))
		return
	}
	n, size := binary.Uvarint(c.data)
	if size <= 0 || T(n) < 0 || uint64(T(n)) != n {
		c.fail(errMalformed)
		return
	}
	*v, c.data = T(n), c.data[size:]
}

func (c *codec) flags(flags ...*bool) {
	var bits uint64
	for i, flag := range flags {
		if *flag {
			bits |= 1 << i
		}
	}
	number(c, &bits)
	if c.reading {
		c.require(bits>>len(flags) == 0, "unknown flag")
		for i, flag := range flags {
			*flag = bits>>i&1 == 1
		}
	}
}

// length codes the number of things that follow, each of which takes at least a byte.
func (c *codec) length(n int) int {
	number(c, &n)
	if c.reading && n > len(c.data) {
		c.fail(errMalformed)
		return 0
	}
	return n
}

func (c *codec) bytes(b []byte) []byte {
	n := c.length(len(b))
	if c.reading {
		b, c.data = c.data[:n], c.data[n:]
	} else {
		c.data = append(c.data, b...)
	}
	return b
}

func (c *codec) text(s *string) {
	if b := c.bytes([]byte(*s)); c.reading {
		*s = string(b)
	}
}

func list[S ~[]T, T any](c *codec, s *S, each func(*T, *codec)) {
	for i := range c.length(len(*s)) {
		if c.err != nil {
			return
		}
		if c.reading {
			*s = append(*s, *new(T))
		}
		each(&(*s)[i], c)
	}
}

func protobuf[T any, P interface {
	*T
	proto.Message
}](m *P, c *codec) {
	if c.reading {
		*m = new(T)
		c.fail(proto.Unmarshal(c.bytes(nil), *m))
		return
	}
	c.bytes(marshal(*m))
}

func marshal(m proto.Message) []byte {
	b, err := proto.Marshal(m)
	if err != nil {
		panic(err) // Raft's messages have no required field and no text, so nothing can be invalid
	}
	return b
}

// oneOf codes a value of one of several types, tagged by the type's place in kinds.
func oneOf[T coded](c *codec, v *T, kinds []reflect.Type) {
	tag := slices.Index(kinds, reflect.TypeOf(*v))
	if c.reading {
		tag = 0
	}
	number(c, &tag)
	c.require(tag < len(kinds), "unknown kind")
	if c.err != nil {
		return
	}
	if c.reading {
		*v = reflect.New(kinds[tag].Elem()).Interface().(T)
	}
	(*v).code(c)
}
