package rdb

import (
	"bytes"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/types/bloom"
)

// A Bloom filter is a module's value under a name that no other server knows, so each refuses it by
// name. It holds the filter's header, then the offset and bytes of each chunk that has a bit set, and
// last the offset of the end.
const (
	bloomModule  = "RedkiteBF"
	bloomVersion = 1
)

func encodeBloom(e *Encoder, root arena.Ref) {
	f := bloom.At(&root)
	e.ModuleID(bloomModule, bloomVersion)
	e.ModuleString(f.Header())
	for offset, size := int64(0), f.Bytes(); offset < size; {
		chunk := f.Chunk(offset)
		if bytes.Count(chunk, []byte{0}) < len(chunk) {
			e.ModuleUnsigned(uint64(offset))
			e.ModuleString(chunk)
		}
		offset += int64(len(chunk))
	}
	e.ModuleUnsigned(uint64(f.Bytes()))
	e.ModuleEnd()
}

func decodeBloom(d *Decoder, _ Form, _ *config.Settings) arena.Ref {
	if name, version := d.ModuleID(); name != bloomModule || version != bloomVersion {
		d.RefuseModule(name, version)
		return 0
	}
	root, err := bloom.FromHeader(d.ModuleString())
	d.Fail(err)
	for f := bloom.At(&root); d.OK(); {
		offset := int64(d.ModuleUnsigned())
		if offset == f.Bytes() {
			d.ModuleEnd()
			break
		}
		// Only whole chunks are taken, so that a few bytes cannot make one be allocated.
		if chunk := d.ModuleString(); f.IsChunk(offset, len(chunk)) {
			d.Fail(f.Write(offset, chunk))
		} else {
			d.Fail(bloom.ErrBadOffset)
		}
	}
	return root
}
