package admin

// A managed process is started with member-name, the fully qualified host that never changes for it.
// That is its name in every Op. A data server that is also started with await-role, and whose directory
// records no role, serves no data and is unready until Join or StandAlone, or until the voters find it in
// a seat that they already have for its name. Roles are stored, so a restart needs no operator.

// Ops of data servers and voters alike.
var (
	// Describe is answered at any time, also while data loads or cannot be loaded.
	Describe = Op[None, Process]{"describe"}
	// Join binds a process that is in no group. A data server asks the voters for a seat in its shard: as
	// a founder it keeps its data and its clients, and otherwise it sets any files aside and refills.
	// To do that it restarts, and answers TryAgain. A founder holds writes until it leads, so AddShard comes first.
	// A voter joins as a learner, and takes the place of a silent voter of its name.
	// A process that is in this group takes only the voters' addresses and the hints; one in another refuses.
	Join = Op[JoinOrder, None]{"join"}
	// SetAside has a process forget its role and move its files to a directory beside them. It then has
	// no data and is Unassigned; it may restart to get there. A member that still leads refuses.
	SetAside = Op[SetAsideOrder, None]{"set-aside"}
)

// Ops of data servers.
var (
	// StandAlone has a server serve by itself, with the data that it has. Of a group's members only a
	// shard's one member may, which needs no voter, and it keeps its clients.
	StandAlone = Op[None, None]{"stand-alone"}
)

// Standing is a process's place in the world.
type Standing string

const (
	Unassigned Standing = "unassigned" // it awaits a role
	Standalone Standing = "standalone"
	Grouped    Standing = "grouped"
	// Removed was retired from its group. It serves nothing, and joins again only after SetAside.
	Removed Standing = "removed"
	// Renamed has a directory that was written under another member-name, as in a cloned namespace. It dials
	// no one and serves nothing, and takes Join, StandAlone and Found as if it were Unassigned. It shows no Charter.
	Renamed Standing = "renamed"
)

// Role is what a data server does now.
type Role string

const (
	Primary Role = "primary"
	Replica Role = "replica"
	Waiting Role = "waiting"
)

// Process is a process's account of itself.
type Process struct {
	Name     string   `json:"name"`
	RunID    string   `json:"runID"`
	Release  string   `json:"release"`
	Standing Standing `json:"standing"`
	// FormerName is the name under which a Renamed process's directory was written.
	FormerName string `json:"formerName,omitempty"`
	// Unready is why /readyz fails, or empty.
	Unready string `json:"unready,omitempty"`
	// Charter is that of the group that its directory records, if any.
	Charter *Charter `json:"charter,omitempty"`
	// Announced is the value of announce-addresses.
	Announced string `json:"announced,omitempty"`
	// Data is nil for a voter.
	Data *Data `json:"data,omitempty"`
}

// Data is the state of a data server.
type Data struct {
	Role Role `json:"role"`
	// Shard is the last record of its shard that it has saved, if any. A Renamed server's has the former names.
	Shard *Shard `json:"shard,omitempty"`
	// Loading and Damaged say that the figures below are not yet, or cannot be, known.
	Loading bool `json:"loading,omitempty"`
	Damaged bool `json:"damaged,omitempty"`
	// Blank is true if it has never held a write.
	Blank bool  `json:"blank,omitempty"`
	Keys  int64 `json:"keys"`
	// Offset is how far it has come in its shard's stream.
	Offset     int64 `json:"offset"`
	UsedMemory int64 `json:"usedMemory"`
	MaxMemory  int64 `json:"maxMemory"`
	// MoveKeys and MoveCopied are how far a primary has come with its shard's open Move, in keys.
	MoveKeys   int64 `json:"moveKeys,omitempty"`
	MoveCopied int64 `json:"moveCopied,omitempty"`
	// MoveFailure is why the last move that ended here was aborted, if it was.
	MoveFailure string `json:"moveFailure,omitempty"`
}

// Charter is what it takes to be in a group. It holds the group's secret, and is never logged or shown.
type Charter struct {
	Group  Group    `json:"group"`
	Secret []byte   `json:"secret"`
	Voters []string `json:"voters"` // each a host and a port
	// Hints give an IP address and port for any of the group's hosts and ports, so that nothing waits on DNS.
	Hints map[string]string `json:"hints,omitempty"`
}

// JoinOrder is the request of Join.
type JoinOrder struct {
	Charter Charter `json:"charter"`
	// Shard is a data server's, from 0.
	Shard int `json:"shard"`
	// Founder says that the shard was made with this server as its Founder.
	Founder bool `json:"founder,omitempty"`
}

// SetAsideOrder is the request of SetAside.
type SetAsideOrder struct {
	// RunID is that of the process that was judged. Any other refuses.
	RunID string `json:"runID"`
}
