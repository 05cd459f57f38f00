package v1

// Labels on what the operator makes.
const (
	// ClusterLabel holds the name of the RedisCluster.
	ClusterLabel = "redkite.dev/cluster"
	// ShardLabel holds a data member's shard number. A standalone server is shard 0.
	ShardLabel = "redkite.dev/shard"
	// RoleLabel holds a member's present role.
	RoleLabel = "redkite.dev/role"
	// RolePrimary is the role of the member that takes writes.
	RolePrimary = "primary"
	// RoleReplica is the role of a member that follows it.
	RoleReplica = "replica"
	// RoleSentinel is the role of a voter.
	RoleSentinel = "sentinel"

	// ManagedByLabel is set to ManagedBy. An object without it is never written or deleted.
	ManagedByLabel = "app.kubernetes.io/managed-by"
	ManagedBy      = "redkite"
)

// ConfirmAnnotation on a RedisCluster lets a change that breaks clients or drops durability go ahead.
// Its value names the target of the change, a Mode or ConfirmEphemeral, or both with a comma between.
const (
	ConfirmAnnotation = "redkite.dev/confirm"
	ConfirmEphemeral  = "ephemeral"
)

// Condition types. Exactly one of Ready, Reconciling and Stalled is true.
const (
	// ConditionReady means that the cluster serves, as this generation of the spec describes.
	ConditionReady = "Ready"
	// ConditionReconciling means that the cluster is on its way to Ready.
	ConditionReconciling = "Reconciling"
	// ConditionStalled means that nothing more will happen until someone acts on the message.
	ConditionStalled = "Stalled"
	// ConditionDegraded means that something needs attention, whether or not the cluster serves.
	ConditionDegraded = "Degraded"
)

// Reason is the machine-readable cause in a condition or an event.
type Reason string

// Reasons for Ready, and for a Degraded that is false.
const (
	ReasonServing Reason = "Serving"
	ReasonHealthy Reason = "Healthy"
)

// Reasons for Reconciling.
const (
	ReasonUpdating     Reason = "Updating"
	ReasonTryingImage  Reason = "TryingImage"
	ReasonRestarting   Reason = "Restarting"
	ReasonStarting     Reason = "Starting"
	ReasonUnreachable  Reason = "Unreachable"
	ReasonRetrying     Reason = "Retrying"
	ReasonForming      Reason = "Forming"
	ReasonRebuilding   Reason = "Rebuilding"
	ReasonScaling      Reason = "Scaling"
	ReasonResharding   Reason = "Resharding"
	ReasonChangingMode Reason = "ChangingMode"
	ReasonShardDown    Reason = "ShardDown"
	ReasonNoQuorum     Reason = "NoQuorum"
)

// Reasons for Stalled.
const (
	ReasonInvalidSpec       Reason = "InvalidSpec"
	ReasonInvalidConfig     Reason = "InvalidConfig"
	ReasonNameTaken         Reason = "NameTaken"
	ReasonNeedsConfirmation Reason = "NeedsConfirmation"
	ReasonDataWouldNotFit   Reason = "DataWouldNotFit"
	ReasonVolumeMismatch    Reason = "VolumeMismatch"
	ReasonImageUnusable     Reason = "ImageUnusable"
	ReasonRefused           Reason = "Refused"
)

// Reasons for Degraded. A new cluster without its password is Stalled as well, as is a restart that
// would complete the deletion of a volume.
const (
	ReasonPasswordMissing Reason = "PasswordMissing"
	ReasonVolumeNotGrown  Reason = "VolumeNotGrown"
	ReasonWritesRefused   Reason = "WritesRefused"
	ReasonVolumeDeleted   Reason = "VolumeDeleted"
	ReasonShortOfReplicas Reason = "ShortOfReplicas"
	ReasonShortOfVoters   Reason = "ShortOfVoters"
	ReasonOnOneNode       Reason = "OnOneNode"
)

// ReasonFailover is that of the event for each change of a primary.
const ReasonFailover Reason = "Failover"
