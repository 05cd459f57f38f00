// Package bus carries topology's messages between the processes of a group, and enrols data servers in one.
//
// It rides on the client port, so TLS, announced addresses and proxies work unchanged. A connection that
// opens with Greeting is diverted to the process's Port before any command runs. It is no client: it
// takes no lock of the keyspace, so a long script does not silence it, and CLIENT KILL does not see it.
//
// # Invariants
//
//   - Both ends of a link have proved that they hold the group's secret, which the proof does not reveal.
//     A message's From is the id that its link proved. Only TLS protects what follows the proof.
//   - Send never blocks. Messages may be lost or reordered, as topology allows.
//   - A peer's hints and its name are dialled independently, so nothing waits on DNS or on a stale address.
//   - A peer is reported as refused when the likeliest of those refuses a connection, closes one before the
//     handshake ends, or is answered by another process. A link that breaks is dialled again at once.
//
// # Enrolment
//
// Each monitored primary has a group of its own, with one shard. A sentinel makes Requests of data
// servers, as a user who may run REPLICAOF or SLAVEOF, and each is answered with the server's Standing.
//
//  1. A sentinel with no state asks the server that sentinel.conf names. If that has a Charter, the
//     sentinel joins the group. If it has none and follows another server, the sentinel asks that one.
//  2. Otherwise the sentinel saves a new group, whose one founder is Standing.Member, and offers its
//     Charter. The first offer binds the server, durably. A later founder finds another Charter in the
//     answer, drops its own group and joins.
//  3. Every second, each sentinel asks every member and each of their Standing.Replicas, and offers the
//     Charter to those that lack it. So a replica attached by plain REPLICAOF is enrolled, as is a member
//     that came back empty. Once bound, it asks the Seeds for a seat by itself.
//
// # In a data server
//
// The server makes one Port, with its runtime as the Enroller, and diverts connections to it before it
// listens:
//
//	port := bus.NewPort(runtime, bus.MayReplicate(engine))
//	clients.Divert(bus.Greeting, port.Serve)
//
// When the runtime is bound, by an offer or by its stored state, it starts a topology.Member and calls
// Port.Join with dial.With(settings, certificates.Client) and Charter.Voters as the seeds. It gives
// Actions.Send to Bus.Send, and the seats of each new Member.Shard to Bus.SetPeers. Voters need no entry
// there, since a link serves both ways and names its ends.
package bus
