package command

import (
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/table"
	"redkite.dev/redkite/server/types"
)

// ScanValue runs SSCAN and its kin. step goes one step on from args.Cursor, and returns the next cursor,
// how many members it came across and how many elements it wrote.
func (c *Call) ScanValue(t types.Type, step func(e keyspace.Entry, args Scan, found *resp.Writer) (next uint64, seen, written int)) error {
	if _, err := c.Cursor(2); err != nil {
		return err
	}
	e, err := c.Read(1, t)
	var args Scan
	if e != 0 {
		args, err = c.ScanArgs(2)
	}
	if err != nil {
		return err
	}
	args.Cursor &= 1<<table.CursorBits - 1
	c.ReplyScan(func(found *resp.Writer) (elements int, next uint64) {
		for left := args.Count; left > 0; {
			var seen, written int
			args.Cursor, seen, written = step(e, args, found)
			if left, elements = left-int64(seen), elements+written; args.Cursor == 0 {
				break
			}
		}
		return elements, args.Cursor
	})
	return nil
}
