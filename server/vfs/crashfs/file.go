package crashfs

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
)

const sectorSize = 512

type node struct {
	isDir     bool
	data      []byte
	durable   []byte
	dirty     map[int]bool // by sector
	sizes     []int        // since the last sync
	allocated int64
}

func resized(data []byte, size int) []byte {
	return append(data[:min(size, len(data))], make([]byte, max(0, size-len(data)))...)
}

func (n *node) clone() *node {
	return &node{n.isDir, slices.Clone(n.data), slices.Clone(n.durable), maps.Clone(n.dirty), slices.Clone(n.sizes), n.allocated}
}

func (n *node) soil(from, to int) {
	if n.dirty == nil {
		n.dirty = map[int]bool{}
	}
	for sector := from / sectorSize; sector*sectorSize < to; sector++ {
		n.dirty[sector] = true
	}
	n.sizes = append(n.sizes, len(n.data))
}

func (n *node) truncate(size int) {
	old := len(n.data)
	n.data, n.allocated = resized(n.data, size), int64(size)
	n.soil(min(old, size), max(old, size))
}

func (n *node) copySector(to []byte, sector int) {
	if start := sector * sectorSize; start < min(len(to), len(n.data)) {
		copy(to[start:], n.data[start:min(start+sectorSize, len(n.data))])
	}
}

func (n *node) afterCrash(r *rand.Rand) *node {
	data := slices.Clone(n.durable)
	if r != nil && len(n.sizes) > 0 {
		if pick := r.IntN(len(n.sizes) + 1); pick < len(n.sizes) {
			data = resized(data, n.sizes[pick])
		}
		odds := r.IntN(5)
		for _, sector := range slices.Sorted(maps.Keys(n.dirty)) {
			if r.IntN(4) < odds {
				n.copySector(data, sector)
			}
		}
	}
	return &node{isDir: n.isDir, data: data, durable: slices.Clone(data), allocated: int64(len(data))}
}

type file struct {
	fs   *FS
	path string
	node *node
}

func (f *file) ReadAt(b []byte, offset int64) (int, error) {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	return bytes.NewReader(f.node.data).ReadAt(b, offset)
}

// WriteAt writes as much as there is space for, and half of it when the hook fails it.
func (f *file) WriteAt(b []byte, offset int64) (written int, err error) {
	err = f.fs.do(Write, f.path, func(err error) error {
		n := f.node
		if err != nil {
			b = b[:len(b)/2]
		}
		if full := f.fs.allocate(n, offset+int64(len(b))); full != nil {
			b, err = b[:max(0, n.allocated-offset)], full
		}
		if written = len(b); written > 0 {
			n.data = resized(n.data, max(len(n.data), int(offset)+written))
			copy(n.data[offset:], b)
			n.soil(int(offset), int(offset)+written)
		}
		return err
	})
	return written, err
}

func (f *file) Size() (int64, error) {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	return int64(len(f.node.data)), nil
}

func (f *file) Truncate(size int64) error {
	return f.fs.edit(Truncate, f.path, Root, func() { f.node.truncate(int(size)) })
}

func (f *file) Reserve(offset, length int64) error {
	return f.fs.do(Reserve, f.path, func(err error) error {
		if err != nil {
			return err
		}
		return f.fs.allocate(f.node, offset+length)
	})
}

func (f *file) Sync() error {
	return f.fs.do(Sync, f.path, func(err error) error {
		n := f.node
		if err == nil {
			n.durable, n.sizes = resized(n.durable, len(n.data)), nil
			for sector := range n.dirty {
				n.copySector(n.durable, sector)
			}
		}
		n.dirty = nil
		return err
	})
}

func (f *file) StartSync(_, _ int64) {}
func (f *file) Close() error         { return nil }
