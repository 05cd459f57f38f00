package admin

// Filling a cluster from a bucket or from another Redis takes three steps. Every member is held. Each
// shard's primary then loads its slots, through the journal, and starts afresh if it is replaced. When all
// are done, every member is released. Holds and releases are stored, so a member that has been released
// shows that the load was whole, whatever else has been forgotten.
var (
	// DescribeLoad is answered at any time.
	DescribeLoad = Op[None, LoadState]{"describe-load"}
	// Hold has a data server, in any role or none, refuse clients until Release. It takes the place of any
	// other hold. One that has been released is not taken again.
	Hold = Op[HoldOrder, LoadState]{"hold"}
	// Load has a held primary replace its data. Repeated, it reports how that goes, and tries again after
	// a failure.
	Load = Op[LoadOrder, LoadState]{"load"}
	// Release ends a hold.
	Release = Op[ReleaseOrder, LoadState]{"release"}
)

// HoldOrder is the request of Hold.
type HoldOrder struct {
	ID string `json:"id"`
	// Readable lets clients read meanwhile.
	Readable bool `json:"readable,omitempty"`
	// Keep has the data that is to be replaced saved in the server's directory first.
	Keep bool `json:"keep,omitempty"`
}

// ReleaseOrder is the request of Release.
type ReleaseOrder struct {
	ID string `json:"id"`
}

// LoadOrder is the request of Load. It has a Restore or an Import.
type LoadOrder struct {
	ID      string         `json:"id"`
	Restore *RestoreSource `json:"restore,omitempty"`
	Import  *ImportSource  `json:"import,omitempty"`
	// Slots are those whose keys the shard takes. Outside a cluster, that is all.
	Slots     []SlotRange `json:"slots"`
	Clustered bool        `json:"clustered,omitempty"`
	// CutOver has an import end once it lacks nothing and the source is no longer written to. With Force it
	// ends as soon as it has a whole copy, however old. Without CutOver, one that has ended starts afresh.
	CutOver bool `json:"cutOver,omitempty"`
	Force   bool `json:"force,omitempty"`
}

// ImportSource is a running Redis or Valkey. It holds secrets, and is never logged or shown.
type ImportSource struct {
	// Addresses are hosts and ports: of a server, of members of a cluster, or with MasterName of sentinels.
	Addresses        []string   `json:"addresses"`
	MasterName       string     `json:"masterName,omitempty"`
	Username         string     `json:"username,omitempty"`
	Password         string     `json:"password,omitempty"`
	SentinelUsername string     `json:"sentinelUsername,omitempty"`
	SentinelPassword string     `json:"sentinelPassword,omitempty"`
	TLS              *SourceTLS `json:"tls,omitempty"`
}

// SourceTLS says how to trust a source, and how to be known to it. All is PEM.
type SourceTLS struct {
	CA          []byte `json:"ca,omitempty"`
	Certificate []byte `json:"certificate,omitempty"`
	Key         []byte `json:"key,omitempty"`
	ServerName  string `json:"serverName,omitempty"`
}

// Stage is how far a server is with a load.
type Stage string

const (
	// Keeping is held, and still saves the data that is to be replaced.
	Keeping Stage = "keeping"
	Held    Stage = "held"
	Loading Stage = "loading"
	// Following is an import that has its copy, and applies the source's writes.
	Following Stage = "following"
	// Copied is an import by SCAN and DUMP that has a copy, and takes another when it is cut over.
	Copied Stage = "copied"
	// Loaded has everything, committed.
	Loaded   Stage = "loaded"
	Released Stage = "released"
)

// LoadState is a server's part in the latest load. Its ID is empty if there never was one.
type LoadState struct {
	ID    string `json:"id,omitempty"`
	Stage Stage  `json:"stage,omitempty"`
	// Kept is the file that has the replaced data, if there was any.
	Kept string `json:"kept,omitempty"`
	// Bytes have been read, of Total if that is known.
	Bytes int64 `json:"bytes,omitempty"`
	Total int64 `json:"total,omitempty"`
	// Lag is how many bytes of the source's stream a Following import lacked, within the last second.
	Lag int64 `json:"lag,omitempty"`
	// Quiet says that an import lacks nothing of a source that is no longer written to, or copies by SCAN and
	// cannot tell.
	Quiet bool `json:"quiet,omitempty"`
	// Offset is the server's own in its shard's stream.
	Offset int64 `json:"offset,omitempty"`
	// Failure is why the last try ended, or what keeps this one from going on.
	Failure string `json:"failure,omitempty"`
}
