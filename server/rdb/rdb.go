// Package rdb reads and writes Redis's snapshot format, in files, streams and DUMP payloads.
//
// It writes version 11, which both Redis and Valkey load, or 12 if a hash field has a deadline. It
// reads versions 1 to 14 and Valkey's 80. All input is hostile: nothing is allocated on a length's
// word alone, and nothing is leaked on an error.
//
// A data type takes one file and one line of the table in codecs.go:
//
//	func encodeList(e *Encoder, root arena.Ref)
//	func decodeList(d *Decoder, form Form, s *config.Settings) arena.Ref
//
// The encoder appends the value, without type byte or key, in the form that the table gives for it, and
// changes nothing under root. The decoder reads one value in any of its type's forms. A Decoder's first
// error sticks and later reads give zeros, so a decoder loops while d.OK(), reports what it finds
// wrong with d.Failf, and always returns the root built so far: the caller frees it after a failure.
// A zero root is an empty value. Both run on many goroutines at once.
package rdb

import (
	"fmt"
	"strconv"

	"redkite.dev/redkite/server/types"
)

// Version is the version of a file or payload. Valkey numbers its own from 80.
type Version uint16

// The versions that mean something to this package.
const (
	firstChecksummed Version = 5
	Portable         Version = 11
	FieldDeadlines   Version = 12
	newestRedis      Version = 14
	valkey           Version = 80
)

func (v Version) readable() bool { return v <= newestRedis || v == valkey }

const headerSize = len("REDIS0011")

func appendHeader(b []byte, v Version) []byte { return fmt.Appendf(b, "REDIS%04d", v) }

// HasMagic reports whether a file that starts with these bytes is a snapshot.
func HasMagic(start []byte) bool {
	return len(start) >= 6 && (string(start[:5]) == "REDIS" || string(start[:6]) == "VALKEY")
}

func parseHeader(header []byte) (Version, error) {
	digits, isValkey := header[5:], header[0] == 'V'
	if isValkey {
		digits = header[6:]
	}
	n, err := strconv.ParseUint(string(digits), 10, 16)
	if !HasMagic(header) || err != nil {
		return 0, fmt.Errorf("not an RDB file: it starts with %q", header)
	}
	if v := Version(n); v > 0 && v.readable() && isValkey == (v == valkey) {
		return v, nil
	}
	return 0, &UnsupportedError{What: "the format " + string(header)}
}

// The bytes that start a record other than a key.
const (
	opKeyMetadata   = 243 // in Redis's files
	opSlotImport    = 243 // in Valkey's
	opSlotInfo      = 244
	opFunction      = 245
	opEarlyFunction = 246
	opModuleAux     = 247
	opIdle          = 248
	opFrequency     = 249
	opAux           = 250
	opResizeDB      = 251
	opExpireMillis  = 252
	opExpireSeconds = 253
	opSelectDB      = 254
	opEOF           = 255
)

// Form is one way in which a value of some type is written. Its low byte is the type byte.
type Form uint16

// The forms. In the comments, n is a length that counts what follows in brackets.
const (
	FormString          Form = 0
	FormList            Form = 1 // n (string)
	FormSet             Form = 2 // n (string)
	FormZSet            Form = 3 // n (member, TextDouble)
	FormHash            Form = 4 // n (field, value)
	FormZSet2           Form = 5 // n (member, Double)
	formEarlyModule     Form = 6
	FormModule          Form = 7 // ModuleID, tagged values, ModuleEnd
	FormHashZipmap      Form = 9
	FormListZiplist     Form = 10
	FormSetIntset       Form = 11
	FormZSetZiplist     Form = 12
	FormHashZiplist     Form = 13
	FormListQuicklist   Form = 14 // n (ziplist)
	FormStream          Form = 15 // skipStream shows the layout of all five
	FormHashListpack    Form = 16
	FormZSetListpack    Form = 17
	FormListQuicklist2  Form = 18 // n (length 1 and an element, or length 2 and a listpack)
	FormStream2         Form = 19
	FormSetListpack     Form = 20
	FormStream3         Form = 21
	FormHashTTLEarly    Form = 22 // n (length: deadline or 0, field, value)
	FormHashPackedEarly Form = 23 // a listpack of field, value, deadline or 0
	FormHashTTL         Form = 24 // Millis: least deadline, n (length: 0 or deadline-least+1, field, value)
	FormHashPackedTTL   Form = 25 // Millis: least deadline, then as FormHashPackedEarly
	FormStream4         Form = 26
	FormStream5         Form = 27
	formArray           Form = 28
	FormValkeyHashTTL   Form = valkeyOnly | 22 // n (field, value, Millis: deadline or -1)

	valkeyOnly Form = 1 << 8
)

// formOf interprets a type byte. Redis and Valkey agree up to 21.
func formOf(typeByte byte, v Version) Form {
	if v == valkey && Form(typeByte) > FormStream3 {
		return valkeyOnly | Form(typeByte)
	}
	return Form(typeByte)
}

// Type returns the type of values in this form, or false if Redkite has none.
func (f Form) Type() (types.Type, bool) {
	switch f {
	case FormString:
		return types.String, true
	case FormList, FormListZiplist, FormListQuicklist, FormListQuicklist2:
		return types.List, true
	case FormSet, FormSetIntset, FormSetListpack:
		return types.Set, true
	case FormZSet, FormZSet2, FormZSetZiplist, FormZSetListpack:
		return types.SortedSet, true
	case FormHash, FormHashZipmap, FormHashZiplist, FormHashListpack,
		FormHashTTLEarly, FormHashPackedEarly, FormHashTTL, FormHashPackedTTL, FormValkeyHashTTL:
		return types.Hash, true
	case FormStream, FormStream2, FormStream3, FormStream4, FormStream5:
		return types.Stream, true
	case FormModule:
		return types.Bloom, true
	}
	return 0, false
}

// version returns the version that a file needs to hold a form that Redkite writes.
func (f Form) version() Version {
	if f == FormHashTTL || f == FormHashPackedTTL {
		return FieldDeadlines
	}
	return Portable
}

func (f Form) unsupported() error {
	switch f {
	case formArray:
		return &UnsupportedError{What: "the type array"}
	case formEarlyModule:
		return &UnsupportedError{What: "a module's type from before Redis 4.0"}
	}
	return fmt.Errorf("unknown type byte %d", byte(f))
}

// UnsupportedError is about data that may well be sound, and that Redkite cannot hold.
type UnsupportedError struct{ What string }

func (e *UnsupportedError) Error() string { return "Redkite does not support " + e.What }
