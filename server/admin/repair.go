package admin

// Ops of a data server that is Damaged. Whether another member has the data is for the caller to judge.
var (
	// DescribeDamage says what Repair would lose, and changes nothing. It reads all that follows the damage.
	DescribeDamage = Op[None, Damage]{"describe-damage"}
	// Repair cuts the log at the damage, keeps what it cuts off in files beside it, and has the server
	// restart to load the rest. Its answer names those files. A damaged membership is moved aside in the same
	// way, and the server then takes, with all its data, the seat that the voters have for its name.
	Repair = Op[RepairOrder, []string]{"repair"}
)

// Damage is why a server cannot load its files.
type Damage struct {
	File   string `json:"file"`
	Offset int64  `json:"offset"`
	Cause  string `json:"cause"`
	// Repairable is false if nothing before the damage can be loaded alone, as when it is in a snapshot.
	Repairable bool `json:"repairable"`
	// Membership says that the file is the record of its place in the group, and holds no data.
	Membership bool `json:"membership,omitempty"`
	// KeptBytes precede the damage. LostBytes and LostCommands are estimates of the writes from there on.
	KeptBytes    int64 `json:"keptBytes"`
	LostBytes    int64 `json:"lostBytes"`
	LostCommands int64 `json:"lostCommands"`
}

// RepairOrder is the request of Repair.
type RepairOrder struct {
	// RunID is that of the process whose Damage was accepted. Any other refuses.
	RunID string `json:"runID"`
}
