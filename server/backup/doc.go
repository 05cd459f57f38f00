// Package backup keeps a cluster's data in a bucket: backups, which are a snapshot of each shard, and
// archives, which are each shard's journal. It also works out what a restore has to read.
//
//	backups/NAME/shard-0.rdb
//	backups/NAME/manifest.json                written last
//	journal/HISTORY/shard-0/LEG/leg.json      rewritten after each chunk
//	journal/HISTORY/shard-0/LEG/base.rdb      if it goes on from no other leg
//	journal/HISTORY/shard-0/LEG/FROM-TO-TIME-CRC.aof
//
// A leg is what one primary archived without a break while its shard had the same slots. Each has a directory
// and a single writer, so a deposed primary cannot overwrite its successor.
//
// # Invariants
//
//   - Nothing in a bucket holds a write that was not committed.
//   - Nothing counts until a manifest or a leg.json leads to it.
//   - A leg goes on from another only if the server's own stream is proved to hold the other's end.
//     Otherwise it has a base, and the time between the two is a gap that no restore can ask for.
//   - A damaged record keeps a restore only from the times that it may decide, and is never passed over for those.
//   - A restore gets each slot from exactly one shard: the one that had it at that time.
package backup
