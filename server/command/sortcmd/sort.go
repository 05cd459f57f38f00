package sortcmd

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"sync"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/list"
	"redkite.dev/redkite/server/types/listpack"
	"redkite.dev/redkite/server/types/set"
	"redkite.dev/redkite/server/types/zset"
)

// copier copies many short texts with few allocations. No copy is nil.
type copier struct{ block []byte }

const largestBlock = 64 << 10

func (c *copier) copy(text []byte) []byte {
	if len(text) >= cap(c.block)-len(c.block) {
		c.block = make([]byte, 0, len(text)+min(largestBlock, 2*cap(c.block)+256))
	}
	c.block = append(c.block, text...)
	return c.block[len(c.block)-len(text):]
}

// A workspace is the memory of one sort, which the next uses again unless it grew large.
type workspace struct {
	copier
	elements, sorted [][]byte
	ranks            []ranked
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func (w *workspace) release() {
	const mostKept = 4096
	if cap(w.elements) <= mostKept && cap(w.block) <= 2*largestBlock {
		w.block = w.block[:0]
		clear(w.elements) // they would keep every earlier block
		clear(w.sorted)
		workspaces.Put(w)
	}
}

func sort(c *command.Call) error {
	o, err := parse(c)
	if err != nil {
		return err
	}
	w := workspaces.Get().(*workspace)
	defer w.release()
	e := c.Tx.Read(c.Key(1))
	var elements [][]byte
	if e != 0 {
		if elements, err = o.arrange(c, e, w); err != nil {
			return err
		}
	}
	if o.store != 0 {
		values, err := o.gather(c, elements)
		if err == nil {
			store(c, o.store, values)
		}
		return err
	}
	const leastReply = len("$-1\r\n")
	if err := c.Afford(2 * leastReply * len(elements) * len(o.gets)); err != nil {
		return err
	}
	c.Reply.Array(len(elements) * max(len(o.gets), 1))
	for value, found := range o.project(c.Tx, elements) {
		if c.Reply.Overflowed {
			break
		} else if found {
			c.Reply.Bulk(value)
		} else {
			c.Reply.Null()
		}
	}
	return nil
}

// arrange returns copies of the elements that are asked for, in their order.
func (o *options) arrange(c *command.Call, e keyspace.Entry, w *workspace) ([][]byte, error) {
	if t := e.Type(); t != types.List && t != types.Set && t != types.SortedSet {
		return nil, command.ErrWrongType
	}
	n := keyspace.Ops(e.Type()).Len(*e.Root())
	from, to := o.window(n)
	if o.unsorted {
		if e.Type() != types.Set || o.store == 0 && c.Origin() != command.FromScript {
			if err := afford(c, to-from, n); err != nil {
				return nil, err
			}
			return w.load(e, from, to, n, o.descending), nil
		}
		// A set has no order of its own that another server would share.
		o.by, o.alpha = nil, true
	}
	if err := afford(c, n, n); err != nil {
		return nil, err
	}
	elements := w.load(e, 0, n, n, false)
	order, err := o.order(c, w)
	if err != nil {
		return nil, err
	}
	w.sorted = w.sorted[:0]
	for _, r := range order[from:to] {
		w.sorted = append(w.sorted, elements[r.index])
	}
	return w.sorted, nil
}

// perElement is what each element takes beside its bytes, on its way through SORT.
const perElement = 64

// afford asks for the memory to arrange some of the value's n elements.
func afford(c *command.Call, some, n int) error {
	return cmp.Or(c.Afford(some*perElement), c.AffordCopies(float64(some)/float64(n), 1, 2))
}

// load copies a range of a value's n elements, counted from its end if backwards. A set has no end.
func (w *workspace) load(e keyspace.Entry, from, to, n int, backwards bool) [][]byte {
	elements, wanted := slices.Grow(w.elements[:0], to-from), to-from
	if backwards = backwards && e.Type() != types.Set; backwards {
		from, to = n-to, n-from
		defer func() { slices.Reverse(elements) }()
	}
	switch e.Type() {
	case types.List:
		var scratch listpack.Scratch
		for cursor := list.At(e.Root()).Before(from); from < to; from++ {
			elements = append(elements, w.copy(cursor.Next().Bytes(&scratch)))
		}
	case types.SortedSet:
		var cursor zset.Cursor
		for cursor.Open(zset.At(e.Root()), zset.Span{From: from, To: to}, zset.Ascending); cursor.Next(); {
			elements = append(elements, w.copy(cursor.Member()))
		}
	default:
		for member := range set.At(e.Root()).All {
			if len(elements) == wanted {
				break
			} else if from--; from < 0 {
				elements = append(elements, w.copy(member))
			}
		}
	}
	w.elements = elements
	return elements
}

type ranked struct {
	score float64
	index int
}

// order sorts the elements' indexes by their weights. Equal numbers go by the element, and equal texts stay as they were.
func (o *options) order(c *command.Call, w *workspace) ([]ranked, error) {
	meter := c.Meter()
	w.ranks = append(w.ranks[:0], make([]ranked, len(w.elements))...)
	order, elements, texts := w.ranks, w.elements, w.elements
	if o.alpha && o.by != nil {
		texts = make([][]byte, len(elements))
	}
	for i, weight := range elements {
		found := true
		if order[i].index = i; o.by != nil {
			weight, found = o.by.lookUp(c.Tx, weight)
		}
		switch {
		case !found && o.alpha:
			order[i].score = -1 // before the empty text
		case !found:
		case !o.alpha:
			if order[i].score, found = numeric.ParseFloat(weight); !found {
				return nil, resp.Error("ERR One or more scores can't be converted into double")
			}
		case o.by != nil:
			if !meter.Take(len(weight)) {
				return nil, command.ErrNoRoom
			}
			texts[i] = w.copy(weight)
		}
	}
	sign := 1
	if o.descending {
		sign = -1
	}
	slices.SortFunc(order, func(a, b ranked) int {
		if a.score != b.score {
			return sign * cmp.Compare(a.score, b.score)
		}
		if order := bytes.Compare(texts[a.index], texts[b.index]); order != 0 {
			return sign * order
		}
		return a.index - b.index
	})
	return order, nil
}

// project yields what the GET patterns give for each element, or else the element, and whether there is such a thing.
func (o *options) project(tx *keyspace.Tx, elements [][]byte) iter.Seq2[[]byte, bool] {
	return func(yield func([]byte, bool) bool) {
		for _, element := range elements {
			if len(o.gets) == 0 && !yield(element, true) {
				return
			}
			for i := range o.gets {
				if !yield(o.gets[i].lookUp(tx, element)) {
					return
				}
			}
		}
	}
}

// gather returns what STORE stores, if there is memory for it in the list and in the effects too.
func (o *options) gather(c *command.Call, elements [][]byte) (values [][]byte, err error) {
	var copies copier
	meter, size := c.Meter(), 0
	for value, found := range o.project(c.Tx, elements) {
		if !found {
			value = nil
		}
		if size += len(value); len(o.gets) == 0 {
			values = elements
		} else if meter.Take(perElement + len(value)) {
			values = append(values, copies.copy(value))
		} else {
			return nil, command.ErrNoRoom
		}
	}
	return values, c.Afford(3 * size)
}

func store(c *command.Call, arg int, values [][]byte) {
	const perEffect = 1024
	k := c.Key(arg)
	if len(values) > 0 {
		list.At(c.Tx.Create(k, types.List).Root()).Push(list.Tail, list.Limit(c.Tx.Settings.ListMaxListpackSize), values...)
		c.Tx.Changed(k, config.EventList, "sortstore")
		c.Tx.Emit("DEL").Bytes(k.Name)
		for chunk := range slices.Chunk(values, perEffect) {
			c.Tx.Emit("RPUSH").Bytes(k.Name).Bytes(chunk...)
		}
	} else if c.Tx.Delete(k) {
		c.Tx.Changed(k, config.EventGeneric, "del")
		c.Tx.Emit("DEL").Bytes(k.Name)
	}
	c.Reply.Int(len(values))
}
