// Package topology is the agreed record of who leads each shard, and the protocol that keeps an
// acknowledged write safe while that changes.
//
// A small Raft group of Voters holds the Record; data never passes through it. Each data process runs a
// Member, which says what its log and its clients may do. Both take time and messages and return
// actions, and have no clock, socket, goroutine or file, so a seed decides a whole simulation.
//
// # Invariants
//
//   - A reply leaves only when what it reveals would survive the loss of any one machine's memory (Safe),
//     or of every machine's (Strict). The next such loss is covered once the shard is whole again, and
//     so is the loss of one volume.
//   - One process at most acknowledges in an epoch.
//   - Unless the shard is Async, no read on a primary is stale and none anywhere is uncommitted. The
//     first needs clocks whose rates are within 5% of true.
//   - No two shards serve one slot, unless it was taken by Unassign from one that has yet to hear.
//
// # The record
//
// Every Entry is a compare-and-set on one shard's version, and raises that of any other that it changes.
// A member saves its shard's record before it acts on it. It keeps its shard for life: a process changes
// shard as a new member. It binds to the group of the first voter that pings it, and after that follows
// only later generations of it. A voter that has lost its state joins as a new learner; when it has
// caught up, the leader removes its silent namesake and gives it the vote. A voter that was removed while
// it was away learns so when it stands for election.
//
// # Starting
//
// A member has no role until the record names its process. It is trusted only if it stopped cleanly from
// the very start that the record has; otherwise it is suspect. A primary that restarts loses its epoch.
//
// # The commit mark
//
// A primary waits for its own log, for the in-sync set, and for any replica that is joining. Under Safe
// it also waits for its own sync, unless a trusted replica on another machine is in the set whatever
// becomes of its proposal. Only the primary changes the set, one proposal at a time, and it waits for
// the members of both sets until it sees a later version. It drops a replica that is silent, refuses
// connections, lags by DownAfter, is suspect, retired or stopping. It admits one that keeps up: first
// waiting for it, then, once it holds the mark, recording it.
//
// # Failover
//
// Voters ping members. Silence for DownAfter, or a refused connection, makes one doubt a member; a
// member whose disk hangs stops answering. When a quorum doubts a primary, or there is none, the Raft
// leader promotes a trusted member: by priority (0 never), then position, then id. If none is trusted, it
// waits for all that may still have a volume and takes the highest position. If none may, the best copy
// leads where there were no volumes, and otherwise only Force opens the shard. An Async shard never
// waits, and its primary stops when it hears neither a majority of voters nor all its replicas.
//
// A primary reads under a lease of 500 ms from every replica that it waits for. A successor waits out
// its own last grant, or one lease from its start, and commits its whole log before it serves. The others
// cut their logs where their History parts from its. In a switchover the primary holds writes until the
// successor has them all, stops reading, and itself proposes the promotion, which voids its leases.
//
// # Slots
//
// A member serves the slots in its own shard's record. A Move is in the records of both its shards. The
// source's primary stops serving the slots, has the target commit their data, and only then proposes the
// commit. An entry that takes a primary from either side also aborts the move, so a commit speaks for the
// two processes that did the work, and a new primary never finds a move open.
//
// The Map only redirects clients. A report names the revision that the member has, and a voter answers
// with the shards that changed since, so at rest a member's traffic does not grow with the cluster.
//
// For a rebuild, each shard keeps dated deeds to the slots that it has had, and members bring theirs back.
// The latest deed to a slot wins. No data moves until both sides' replicas have saved the move, so a shard
// that may have lost or gained slots always knows it, and stays closed until the other side has answered.
//
// # Rules that the obvious design gets wrong
//
// Each of these replaces a simpler rule that breaks an invariant or leaves a shard down.
//
//   - A promotion takes no one out of the set; the successor drops the old primary like any replica.
//     Otherwise a crash of the primary and then a loss of power on the successor, which is one machine's
//     memory, loses writes that the old primary still has.
//   - A primary syncs before every drop, not only before that of the last replica on another machine.
//     The member that goes may be an old primary on the same machine, with the only synced copy.
//   - A replica on another machine stops standing in for the sync when its drop is planned, not when it
//     is recorded: the entry may commit unseen.
//   - The primary's own log counts. If only a replica had written, a crash of the primary would leave one
//     copy, unsynced.
//   - A start is recorded before the member acknowledges anything, and is named by that entry's version,
//     not by a count. A volume restored from before an unrecorded start would pass as clean, and a count
//     begins again in each generation.
//   - The mark of a clean stop is in the member's state, which is synced at each start, and not at the end
//     of the log, where a loss of power could uncover an old one.
//   - A suspect is not waited for while it catches up, which could hold writes for a whole refill. It is
//     dropped, and joins again.
//   - A suspect may lead when its log is as long as a trusted member's. Otherwise a trusted member of
//     priority 0 keeps the shard down for no reason.
//   - A successor waits an eighth longer than the lease, for drift, and admits no one until then: a new
//     member has no grant of its own to wait out.
//   - A rebuilt shard waits for all its members, and for all that any of them remembers, not only for the
//     newest known in-sync set. A member that was joining may since have been recorded and promoted, and
//     have served alone.
//   - A member that has no role, or hears no majority, announces itself to its Seeds. A rebuilt record may
//     not name it, and the survivors of the old generation go on pinging it.
//   - A voter counts a new primary's silence from its promotion. A replica that the voters could not hear
//     until a moment before would otherwise be replaced at once.
//   - A leader does not remove itself, but hands over to one that will. In a group of two, the other might not
//     hear that the entry was committed, and would then need the vote of a process that has stopped.
//
// # Limits
//
// A Raft leader that reaches the other voters but none of a shard's members cannot change that shard. A
// primary that has proposed a switchover serves nothing until the voters answer. A restored volume is
// taken for a crash, so if it held the only in-sync copy, its shard goes on from the backup. A voter must
// not be restored from a backup: it is emptied instead.
package topology
