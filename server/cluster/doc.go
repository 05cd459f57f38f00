// Package cluster shows a group as Redis Cluster: it turns the agreed topology into a View, which routes
// commands and answers the CLUSTER commands that only read.
//
// # Invariants
//
//   - A View never changes. One that routes differently takes effect under the exclusive lock, so no
//     command runs on a slot after the View that gives it away.
//   - A member's own shard's record decides what it serves. The map of the others, which may be older or
//     newer, decides only where it sends clients.
package cluster
