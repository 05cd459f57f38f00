package config

import (
	"net"
	"strconv"
	"time"
)

// EvictionPolicy is maxmemory-policy.
type EvictionPolicy uint8

// The eviction policies. LRM is least recently modified.
const (
	VolatileLRU EvictionPolicy = iota
	VolatileLFU
	VolatileRandom
	VolatileTTL
	VolatileLRM
	AllKeysLRU
	AllKeysLFU
	AllKeysRandom
	AllKeysLRM
	NoEviction
)

var evictionPolicies = []string{
	"volatile-lru", "volatile-lfu", "volatile-random", "volatile-ttl", "volatile-lrm",
	"allkeys-lru", "allkeys-lfu", "allkeys-random", "allkeys-lrm", "noeviction",
}

func (p EvictionPolicy) String() string { return evictionPolicies[p] }

// Volatile reports whether only keys with a deadline are evicted.
func (p EvictionPolicy) Volatile() bool { return p <= VolatileLRM }

// LFU reports whether keys are ranked by how often they are used.
func (p EvictionPolicy) LFU() bool { return p == VolatileLFU || p == AllKeysLFU }

// Fsync is appendfsync.
type Fsync uint8

// The fsync policies. FsyncAuto syncs before a reply unless a replica on another machine has the write.
const (
	FsyncEverysec Fsync = iota
	FsyncAlways
	FsyncNo
	FsyncAuto
)

var fsyncPolicies = []string{"everysec", "always", "no", "auto"}

func (f Fsync) String() string { return fsyncPolicies[f] }

// Gate says which clients may do something dangerous.
type Gate uint8

// The values of the enable-* settings.
const (
	GateClosed Gate = iota
	GateOpen
	GateLocal
)

// Admits reports whether a client passes; a local one came by loopback or the Unix socket.
func (g Gate) Admits(local bool) bool { return g == GateOpen || g == GateLocal && local }

// ChannelDefault is acl-pubsub-default.
type ChannelDefault uint8

// The channels of a new user.
const (
	AllChannels ChannelDefault = iota
	ResetChannels
)

// ClientAuth is tls-auth-clients.
type ClientAuth uint8

// Whether a TLS client has to show a certificate.
const (
	ClientAuthNo ClientAuth = iota
	ClientAuthYes
	ClientAuthOptional
)

// CertificateUser is tls-auth-clients-user.
type CertificateUser uint8

// The part of a client's certificate that names its user.
const (
	CertificateUserCN CertificateUser = iota
	CertificateUserOff
)

// Supervisor is supervised.
type Supervisor uint8

// Whom the server tells that it is ready.
const (
	SupervisorUpstart Supervisor = iota
	SupervisorSystemd
	SupervisorAuto
	SupervisorNone
)

// LogLevel is loglevel.
type LogLevel uint8

// The log levels, from the most talkative.
const (
	LogDebug LogLevel = iota
	LogVerbose
	LogNotice
	LogWarning
	LogNothing
)

// LogFormat is log-format.
type LogFormat uint8

// The log formats. LogLegacy is written as logfmt.
const (
	LogLegacy LogFormat = iota
	LogLogfmt
	LogJSON
)

// SyslogFacility is syslog-facility: 0 for user, 1 + n for local0 to local7.
type SyslogFacility uint8

// EndpointType is cluster-preferred-endpoint-type.
type EndpointType uint8

// How redirections name a member.
const (
	EndpointIP EndpointType = iota
	EndpointHostname
	EndpointUnknown
)

// ShutdownFlags are the options of SHUTDOWN that a signal stands for.
type ShutdownFlags uint8

// The options of SHUTDOWN.
const (
	ShutdownSave ShutdownFlags = 1 << iota
	ShutdownNoSave
	ShutdownNow
	ShutdownForce
)

// Events is notify-keyspace-events: classes of event, and the channels that carry them.
type Events uint32

// One bit for each of eventLetters.
const (
	EventGeneric Events = 1 << iota
	EventString
	EventList
	EventSet
	EventHash
	EventZSet
	EventExpired
	EventEvicted
	EventStream
	EventModule
	EventArray
	EventNew
	EventOverwritten
	EventTypeChanged
	EventKeyspace // K: publish on __keyspace@DB__:KEY
	EventKeyevent // E: publish on __keyevent@DB__:EVENT
	EventKeyMiss
	EventSubkeyspace
	EventSubkeyevent
	EventSubkeyspaceItem
	EventSubkeyspaceEvent

	// EventAll is what A stands for.
	EventAll = EventNew - 1
)

const eventLetters = "g$lshzxetdanocKEmSTIV"

// SaveRule asks for a snapshot once After has passed and there have been Changes changes.
type SaveRule struct {
	After   time.Duration
	Changes int64
}

// OutputBufferLimit closes a client whose unsent output passes Hard, or stays
// above Soft for SoftFor. Zero is no limit.
type OutputBufferLimit struct {
	Hard, Soft int64
	SoftFor    time.Duration
}

// OutputBufferLimits has a limit for each class of client.
type OutputBufferLimits struct{ Normal, Replica, PubSub OutputBufferLimit }

// SizeOrPercent is a number of bytes or, when negative, a percentage.
type SizeOrPercent int64

// Of returns the number of bytes, taking a percentage of whole.
func (v SizeOrPercent) Of(whole int64) int64 {
	if v < 0 {
		return whole/100*int64(-v) + whole%100*int64(-v)/100
	}
	return int64(v)
}

// Address is a host and a port.
type Address struct {
	Host string
	Port int
}

func (a Address) String() string { return net.JoinHostPort(a.Host, strconv.Itoa(a.Port)) }
