package rdb

import (
	"strings"
)

// A module's value is its id, then values that each follow a tag, then the tag moduleEnd.
const (
	moduleEnd = iota
	moduleSigned
	moduleUnsigned
	moduleFloat
	moduleDouble
	moduleString
)

// An id is nine letters of this alphabet, then a version in ten bits.
const moduleAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"

// ModuleID starts a module's value. name has nine letters, such as "MBbloom--".
func (e *Encoder) ModuleID(name string, version int) {
	var id uint64
	for i := range len(name) {
		id = id<<6 | uint64(strings.IndexByte(moduleAlphabet, name[i]))
	}
	e.Length(id<<10 | uint64(version))
}

// ModuleUnsigned appends a tagged number.
func (e *Encoder) ModuleUnsigned(n uint64) { e.Byte(moduleUnsigned); e.Length(n) }

// ModuleString appends a tagged string.
func (e *Encoder) ModuleString(s []byte) { e.Byte(moduleString); e.String(s) }

// ModuleEnd ends a module's value.
func (e *Encoder) ModuleEnd() { e.Byte(moduleEnd) }

// ModuleID reads the start of a module's value. A decoder that does not know the name or the
// version calls RefuseModule.
func (d *Decoder) ModuleID() (name string, version int) {
	id := d.Length()
	var letters [9]byte
	for i := range letters {
		letters[i] = moduleAlphabet[id>>(58-6*i)&63]
	}
	return string(letters[:]), int(id & 1023)
}

// RefuseModule fails with an UnsupportedError that names a module's type.
func (d *Decoder) RefuseModule(name string, version int) {
	d.Fail(&UnsupportedError{What: "the module type " + name + ", version " + string(appendInt(nil, int64(version)))})
}

func (d *Decoder) moduleTag(want uint64) {
	if tag := d.Length(); tag != want {
		d.Failf("a module's value has the tag %d in place of %d", tag, want)
	}
}

// ModuleUnsigned reads a tagged number.
func (d *Decoder) ModuleUnsigned() uint64 { d.moduleTag(moduleUnsigned); return d.Length() }

// ModuleString reads a tagged string.
func (d *Decoder) ModuleString() []byte { d.moduleTag(moduleString); return d.String() }

// ModuleEnd reads the end of a module's value.
func (d *Decoder) ModuleEnd() { d.moduleTag(moduleEnd) }

// skipModule passes a module's value or auxiliary record, and returns the module's name.
func (d *Decoder) skipModule() string {
	name, _ := d.ModuleID()
	for {
		switch tag := d.Length(); tag {
		case moduleEnd:
			return name
		case moduleSigned, moduleUnsigned:
			d.Length()
		case moduleFloat:
			d.take(4)
		case moduleDouble:
			d.take(8)
		case moduleString:
			d.skipString()
		default:
			d.Failf("a value of the module %s has the unknown tag %d", name, tag)
		}
	}
}
