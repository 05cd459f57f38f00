// Package config holds the server's settings. One declaration per setting drives
// redis.conf, the command line, CONFIG GET, SET and REWRITE, and docs/settings.md.
//
// A Settings is never changed once a Store has published it, so any goroutine may
// read it without a lock. Every field takes effect; a setting with no meaning in
// Redkite has no field. No error repeats a value, which might be a password.
package config

import (
	"io/fs"
	"maps"
	"path/filepath"
	"time"

	"redkite.dev/redkite/server/admin"
)

// Settings has a field for each setting, named after it. Sizes are in bytes.
// declarations.go gives each one's default, range and meaning.
type Settings struct {
	Bind                    []string // a leading "-" makes an address optional
	BindSourceAddr          string
	Port                    int
	PrimaryPort             int
	HTTPPort                int
	UnixSocket              string
	UnixSocketPerm          fs.FileMode
	UnixSocketGroup         string
	TCPBacklog              int
	TCPKeepAlive            time.Duration
	Timeout                 time.Duration
	MaxClients              int
	ProtoMaxBulkLen         int64
	ClientQueryBufferLimit  int64
	ClientOutputBufferLimit OutputBufferLimits

	ProtectedMode          bool
	RequirePass            string
	RequirePassFile        string
	OperatorPassFile       string
	MemberPassFile         string
	MemberPasswords        []string // what that file holds, and then what it held lately; no setting shows them
	AccessFile             string
	GivenTLS               admin.TLS // as that file says; no setting shows it
	SentinelRequireAuth    bool
	PassFileOverlap        time.Duration
	ACLFile                string
	ACLLogMaxLen           int
	ACLPubSubDefault       ChannelDefault
	EnableProtectedConfigs Gate
	EnableDebugCommand     Gate

	TLSPort              int
	TLSCertFile          string
	TLSKeyFile           string
	TLSKeyFilePass       string
	TLSClientCertFile    string
	TLSClientKeyFile     string
	TLSClientKeyFilePass string
	TLSCACertFile        string
	TLSCACertDir         string
	TLSAuthClients       ClientAuth
	TLSAuthClientsUser   CertificateUser
	TLSProtocols         string
	TLSSessionCaching    bool
	TLSReplication       bool
	TLSCluster           bool

	Daemonize         bool
	Supervised        Supervisor
	PIDFile           string
	LogLevel          LogLevel
	LogFile           string
	LogFormat         LogFormat
	SyslogEnabled     bool
	SyslogIdent       string
	SyslogFacility    SyslogFacility
	ServerCPUList     string
	Hz                int
	ShutdownTimeout   time.Duration
	ShutdownOnSigint  ShutdownFlags
	ShutdownOnSigterm ShutdownFlags

	Databases            int
	MaxMemory            int64
	MaxMemoryPolicy      EvictionPolicy
	MaxMemorySamples     int
	MemoryLimit          int64
	MaxMemoryClients     SizeOrPercent
	LFULogFactor         int
	LFUDecayTime         time.Duration
	NotifyKeyspaceEvents Events
	TrackingTableMaxKeys int
	BusyReplyThreshold   time.Duration
	ScriptMaxMemory      int64

	HashMaxListpackEntries int
	HashMaxListpackValue   int
	ListMaxListpackSize    int
	SetMaxIntsetEntries    int
	SetMaxListpackEntries  int
	SetMaxListpackValue    int
	ZSetMaxListpackEntries int
	ZSetMaxListpackValue   int
	HLLSparseMaxBytes      int
	StreamNodeMaxBytes     int
	StreamNodeMaxEntries   int

	Dir                      string // always absolute; see Path
	AppendOnly               bool
	AppendFsync              Fsync
	AppendFilename           string
	AppendDirname            string
	AutoAOFRewritePercentage int
	AutoAOFRewriteMinSize    int64
	AOFLoadTruncated         bool
	Save                     []SaveRule
	DBFilename               string
	RDBCompression           bool
	RDBChecksum              bool
	StopWritesOnBgsaveError  bool

	ReplicaOf              Address // zero on a primary
	MasterUser             string
	MasterAuth             string
	SyncReplication        bool
	MachineID              string
	MemberName             string
	MemberIP               string
	AnnounceAddresses      MemberAddresses
	AnnounceMemberIP       bool
	AwaitRole              bool
	ReplicaReadOnly        bool
	ReplicaServeStaleData  bool
	ReplicaIgnoreMaxMemory bool
	ReplicaPriority        int
	ReplicaAnnounced       bool
	ReplicaAnnounceIP      string
	ReplicaAnnouncePort    int
	ReplBacklogSize        int64
	ReplBacklogTTL         time.Duration
	ReplTimeout            time.Duration
	ReplPingReplicaPeriod  time.Duration
	MinReplicasToWrite     int
	MinReplicasMaxLag      time.Duration

	ClusterEnabled                  bool
	ClusterPort                     int
	ClusterNodeTimeout              time.Duration
	ClusterRequireFullCoverage      bool
	ClusterAllowReadsWhenDown       bool
	ClusterAllowPubSubShardWhenDown bool
	ClusterReplicaNoFailover        bool
	ClusterAnnounceIP               string
	ClusterAnnounceHostname         string
	ClusterAnnouncePort             int
	ClusterAnnounceTLSPort          int
	ClusterAnnounceBusPort          int
	ClusterPreferredEndpointType    EndpointType
	ClusterLinkSendbufLimit         int64
	ClusterSlotStats                SlotStats

	SlowlogLogSlowerThan           time.Duration // negative turns the slow log off
	SlowlogMaxLen                  int
	SlowlogEntryMaxArgc            int
	SlowlogEntryMaxStringLen       int
	LatencyMonitorThreshold        time.Duration
	LatencyTracking                bool
	LatencyTrackingInfoPercentiles []float64

	// What the configuration says besides settings.
	File            string      // the absolute path of redis.conf, if there is one
	AppendOnlyGiven bool        // appendonly is the configuration's choice, and not the default
	Sentinel        bool        // --sentinel was given
	SentinelLines   []Directive // "sentinel ..."
	Users           []Directive // "user NAME RULE..."
	RenameCommands  []Directive // "rename-command OLD NEW"; an empty NEW removes the command

	// unused has the values given to settings that have no field, for CONFIG GET.
	unused map[string]string
}

// Directive is a line that another package interprets.
type Directive struct {
	Args  []string // without the directive's name
	Where string   // file and line, to begin an error with
}

// Default returns the settings of a server that was given none. The caller may
// change them until it hands them to NewStore.
func Default() *Settings {
	s := &Settings{unused: map[string]string{}}
	for _, d := range declare(s).all {
		if err := d.setText(d.initial); err != nil && d.name != "dir" {
			panic("config: the default of " + d.name + ": " + err.Error())
		}
	}
	return s
}

// Mode is the kind of server, as INFO and HELLO name it.
func (s *Settings) Mode() string {
	if s.Sentinel {
		return "sentinel"
	}
	if s.ClusterEnabled {
		return "cluster"
	}
	return "standalone"
}

// MoveCeiling is how far a move of slots may fill a server that cannot evict. The rest is for its own clients.
func MoveCeiling(maxMemory int64) int64 { return maxMemory - maxMemory/50 }

// Path resolves a file name from the settings against Dir. Redis changes into
// that directory; Redkite does not, so that one process can hold many servers.
func (s *Settings) Path(name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.Dir, name)
}

// clone shares the slices, which are replaced and never written to.
func (s *Settings) clone() *Settings {
	next := *s
	next.unused = make(map[string]string, len(s.unused))
	maps.Copy(next.unused, s.unused)
	return &next
}
