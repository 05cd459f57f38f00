package v1

import (
	"path"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ScheduleLabel on a RedisBackup names the RedisBackupSchedule whose retention may delete it.
const ScheduleLabel = "redkite.dev/schedule"

// Reasons in the conditions of backups and schedules.
const (
	ReasonCompleted      Reason = "Completed"
	ReasonUploading      Reason = "Uploading"
	ReasonClusterBusy    Reason = "ClusterBusy"
	ReasonFailed         Reason = "Failed"
	ReasonNoCluster      Reason = "NoCluster"
	ReasonBucketUnusable Reason = "BucketUnusable"
	ReasonScheduled      Reason = "Scheduled"
	ReasonPaused         Reason = "Paused"
	ReasonBackupFailed   Reason = "BackupFailed"
	ReasonNotPruned      Reason = "NotPruned"
)

// Bucket is a place in S3-compatible storage. A cluster's files are under PREFIX/NAMESPACE/NAME there.
type Bucket struct {
	// Name is the bucket's. It must exist.
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9][-._a-zA-Z0-9]{1,220}[a-zA-Z0-9]$`
	Name string `json:"name"`

	// Prefix is a directory in the bucket.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Prefix string `json:"prefix,omitempty"`

	// Endpoint is the storage's URL, with no path. The default is Amazon S3.
	// +kubebuilder:validation:MaxLength=300
	// +kubebuilder:validation:Pattern=`^https?://[^/@\s]+/?$`
	// +optional
	Endpoint string `json:"endpoint,omitempty"`

	// Region is the bucket's. By default the storage is asked.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Region string `json:"region,omitempty"`

	// CredentialsSecretName names a Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Without it, the pods' workload identity is used.
	// +optional
	CredentialsSecretName SecretName `json:"credentialsSecretName,omitempty"`

	// CASecretName names a Secret whose ca.crt is trusted for the endpoint, in place of the system's certificates.
	// +optional
	CASecretName SecretName `json:"caSecretName,omitempty"`
}

// SecretName names a Secret in the resource's own namespace.
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
type SecretName string

// Directory returns where a cluster's files are in the bucket.
func (b *Bucket) Directory(namespace, cluster string) string {
	return path.Join("/", b.Prefix, namespace, cluster)[1:]
}

// URL returns that directory as people write it.
func (b *Bucket) URL(namespace, cluster string) string {
	return "s3://" + b.Name + "/" + b.Directory(namespace, cluster)
}

// RedisBackup is one backup of a RedisCluster: an RDB file of each shard. Deleting it deletes nothing in the bucket.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=rkb
// +kubebuilder:subresource:status
// +kubebuilder:metadata:annotations={"helm.sh/resource-policy=keep","argocd.argoproj.io/sync-options=Prune=false,Delete=false"}
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.cluster`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Keys",type=integer,JSONPath=`.status.keys`
// +kubebuilder:printcolumn:name="Bytes",type=integer,JSONPath=`.status.bytes`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type RedisBackup struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a backup cannot be changed: make another"
	Spec RedisBackupSpec `json:"spec"`
	// +kubebuilder:default={}
	// +optional
	Status RedisBackupStatus `json:"status,omitzero"`
}

// RedisBackupList is a list of RedisBackups.
//
// +kubebuilder:object:root=true
type RedisBackupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []RedisBackup `json:"items"`
}

// RedisBackupSpec says what to back up, and where to.
type RedisBackupSpec struct {
	// Cluster names a RedisCluster in this namespace.
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[a-z][-a-z0-9]*$`
	Cluster string `json:"cluster"`

	// Bucket is where the backup goes. The default is the cluster's backup.bucket.
	// +optional
	Bucket *Bucket `json:"bucket,omitempty"`
}

// BackupPhase is how far a backup is. Completed and Failed are final.
type BackupPhase string

// The phases.
const (
	BackupPending   BackupPhase = "Pending"
	BackupRunning   BackupPhase = "Running"
	BackupCompleted BackupPhase = "Completed"
	BackupFailed    BackupPhase = "Failed"
)

// RedisBackupStatus is what the operator last saw.
type RedisBackupStatus struct {
	// ObservedGeneration is the generation of the spec that this status describes.
	// +kubebuilder:default=-1
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready, Reconciling and Stalled.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Phase is Pending, Running, Completed or Failed.
	// +optional
	Phase BackupPhase `json:"phase,omitempty"`

	// ID is the backup's name in the bucket, by which it can be restored when this resource is gone.
	// +optional
	ID string `json:"id,omitempty"`

	// Bucket is the one that is used.
	// +optional
	Bucket *Bucket `json:"bucket,omitempty"`

	// StartTime is when the latest attempt began. The backup has every write that was acknowledged before it.
	// +optional
	StartTime *metav1.Time `json:"startTime,omitempty"`

	// CompletionTime is when it was completed, or failed.
	// +optional
	CompletionTime *metav1.Time `json:"completionTime,omitempty"`

	// Attempts counts those begun.
	// +optional
	Attempts int32 `json:"attempts,omitempty"`

	// Failures counts the attempts that failed.
	// +optional
	Failures int32 `json:"failures,omitempty"`

	// SilentSince is when a member that the backup needs stopped answering. After two minutes the attempt fails.
	// +optional
	SilentSince *metav1.Time `json:"silentSince,omitempty"`

	// Bytes is how much has been uploaded.
	// +optional
	Bytes int64 `json:"bytes,omitempty"`

	// Keys is how many the finished files hold.
	// +optional
	Keys int64 `json:"keys,omitempty"`

	// Shards are the files of the latest attempt.
	// +listType=atomic
	// +optional
	Shards []ShardBackup `json:"shards,omitempty"`
}

// ShardBackup is the progress of one shard's file.
type ShardBackup struct {
	// Index is the shard's number.
	Index int32 `json:"index"`

	// Member is the pod that uploads it.
	Member string `json:"member"`

	// Slots are the shard's hash slots.
	// +optional
	Slots string `json:"slots,omitempty"`

	// Offset is where the primary's journal was when the attempt began.
	// +optional
	Offset int64 `json:"offset,omitempty"`

	// Bytes is how much has been uploaded.
	// +optional
	Bytes int64 `json:"bytes,omitempty"`

	// Done is true once the file is whole.
	// +optional
	Done bool `json:"done,omitempty"`
}
