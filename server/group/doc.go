// Package group runs a data server as a member of a group: it drives a topology.Member from the bus, the
// clock and the log, and makes the engine do what that allows. A server that no sentinel has enrolled has
// none of it running.
//
// # Invariants
//
//   - The member's mark is a gate of the journal, and only one goroutine moves it.
//   - A primary's reply that reveals data leaves only if the lease held at some time after its command ran.
//   - A replica applies and logs the stream at once. Its replies wait until all that it had applied is committed.
//   - Before the gate can pass an offset whose write the group may have undone, every client is disconnected.
//
// # Offsets
//
// The topology's offset is the replication stream's plus one, so that 0 means no data at all. The data that a
// server had before its first write then counts as a write, which an empty replica does not hold. So do all the
// writes of a shard's one member while it has no files and keeps no journal.
//
// # Cutting the log
//
// Memory cannot be rolled back, so a cut is a ceiling: the member reports no more than that much of its log,
// and the ceiling is saved with the state that asked for it. It is lifted when the primary has agreed with the
// data, by resuming its stream or by sending a full copy. If the member is promoted first, what lies above
// the ceiling becomes the first writes of its epoch. That is sound because they follow on the same prefix, and
// no one was told their outcome.
package group
