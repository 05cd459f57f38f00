package rdb

import (
	"encoding/binary"
	"errors"
	"sync"

	"redkite.dev/redkite/server/budget"
	"redkite.dev/redkite/server/config"
)

// A payload, as of DUMP and FUNCTION DUMP, ends in a version of two bytes and a checksum of eight.
const footerSize = 2 + 8

// ErrFooter says that a payload's version is unknown or its checksum wrong.
var ErrFooter = errors.New("payload version or checksum are wrong")

func seal(body []byte, v Version) []byte {
	body = binary.LittleEndian.AppendUint16(body, uint16(v))
	return binary.LittleEndian.AppendUint64(body, checksum(0, body))
}

func unseal(payload []byte) (body []byte, _ Version, _ error) {
	end := len(payload) - footerSize
	if end < 0 {
		return nil, 0, ErrFooter
	}
	v := Version(binary.LittleEndian.Uint16(payload[end:]))
	if !v.readable() || binary.LittleEndian.Uint64(payload[end+2:]) != checksum(0, payload[:end+2]) {
		return nil, 0, ErrFooter
	}
	return payload[:end], v, nil
}

// Dump returns what DUMP replies for a value.
func Dump(v Value, compress bool) []byte {
	return DumpInto(make([]byte, 0, 64+len(v.Bytes)), v, compress)
}

// DumpInto is Dump over a buffer, if that has room.
func DumpInto(buffer []byte, v Value, compress bool) []byte {
	e := Encoder{Buf: buffer, Compress: compress}
	return e.dump(v)
}

// dump puts the payload in place of what Buf has.
func (e *Encoder) dump(v Value) []byte {
	e.Buf = append(e.Buf[:0], 0)
	form := e.Value(v)
	e.Buf[0] = byte(form)
	e.Buf = seal(e.Buf, form.version())
	return e.Buf
}

// Restore builds the value in a DUMP payload. The caller owns it; a string may point into payload.
func Restore(payload []byte, s *config.Settings, meter budget.Meter) (Value, error) {
	body, version, err := unseal(payload)
	if err != nil {
		return Value{}, err
	}
	d := decoders.Get().(*Decoder)
	d.reset(body)
	d.meter, d.metered = meter, true
	v := d.Value(formOf(d.Byte(), version), s)
	if v.Empty() {
		d.Failf("empty %s", v.Type)
	}
	if err = d.Err(); v.Bytes == nil { // else those may lie in its scratch
		d.reset(nil)
		decoders.Put(d)
	}
	return v, err
}

var decoders = sync.Pool{New: func() any { return new(Decoder) }}

// DumpFunctions returns what FUNCTION DUMP replies, given each library's source.
func DumpFunctions(libraries [][]byte, compress bool) []byte {
	size := footerSize
	for _, source := range libraries {
		size += len(source) + 16
	}
	e := Encoder{Buf: make([]byte, 0, size), Compress: compress}
	e.functions(libraries)
	return seal(e.Buf, Portable)
}

func (e *Encoder) functions(libraries [][]byte) {
	for _, source := range libraries {
		e.Byte(opFunction)
		e.String(source)
	}
}

// RestoreFunctions returns the source of each library in a FUNCTION DUMP payload.
func RestoreFunctions(payload []byte) (libraries [][]byte, err error) {
	body, _, err := unseal(payload)
	if err != nil {
		return nil, err
	}
	d := NewDecoder(body)
	for d.Remaining() > 0 {
		if d.Byte() != opFunction {
			d.Failf("given type is not a function")
		}
		libraries = append(libraries, d.String())
	}
	return libraries, d.Err()
}
