package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ConfirmCutOver, as the value of ConfirmAnnotation, ends an import whatever it lacks, and lets a cluster serve
// what an abandoned load has left.
const ConfirmCutOver = "cut-over"

// Reasons in a RedisCluster's conditions that concern its data's way in and out.
const (
	ReasonRestoring      Reason = "Restoring"
	ReasonImporting      Reason = "Importing"
	ReasonLoadFailed     Reason = "LoadFailed"
	ReasonLoadAbandoned  Reason = "LoadAbandoned"
	ReasonArchiveFailing Reason = "ArchiveFailing"
)

// DataSettings say where a cluster's data comes from, and where copies of it go.
type DataSettings struct {
	// Backup says where backups and the journal's archive go.
	// +optional
	Backup *BackupSettings `json:"backup,omitempty"`

	// Bootstrap fills a new cluster. It does nothing if any volume holds data.
	// +optional
	Bootstrap *Bootstrap `json:"bootstrap,omitempty"`

	// Restore replaces the data of a running cluster, once for each id. Each member first saves what it has in its volume.
	// +optional
	Restore *InPlaceRestore `json:"restore,omitempty"`
}

// BackupSettings say where a cluster's copies go.
type BackupSettings struct {
	// Bucket holds the archive, and is the default for backups and restores.
	Bucket Bucket `json:"bucket"`

	// Archive uploads the journal as it is written, so that a restore can reach any time; {} is enough.
	// +optional
	Archive *Archive `json:"archive,omitempty"`
}

// Archive says how the journal is archived.
type Archive struct {
	// IntervalSeconds is the longest that a write waits to be uploaded.
	// +kubebuilder:default=5
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=3600
	// +optional
	IntervalSeconds int32 `json:"intervalSeconds,omitempty"`
}

// Bootstrap is a new cluster's first data.
//
// +kubebuilder:validation:XValidation:rule="has(self.restore) != has(self.__import__)",message="needs either restore or import"
type Bootstrap struct {
	// Restore takes it from a bucket.
	// +optional
	Restore *RestoreSource `json:"restore,omitempty"`

	// Import takes it from a running Redis or Valkey.
	// +optional
	Import *ImportSource `json:"import,omitempty"`
}

// InPlaceRestore is a request to replace a running cluster's data.
type InPlaceRestore struct {
	// ID tells this request from earlier ones. Use each once.
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9][-._a-zA-Z0-9]{0,62}$`
	ID string `json:"id"`

	// From is what to restore.
	// +kubebuilder:default={}
	// +optional
	From RestoreSource `json:"from,omitzero"`
}

// RestoreSource is data in a bucket. With no backupName, backupID, time or files, it is the latest there is.
//
// +kubebuilder:validation:XValidation:rule="[has(self.backupName), has(self.backupID), has(self.time) || has(self.history), has(self.files)].filter(given, given).size() <= 1",message="backupName, backupID, time and files exclude each other"
// +kubebuilder:validation:XValidation:rule="!(has(self.cluster) && (has(self.backupName) || has(self.files)))",message="cluster cannot be combined with backupName or files"
type RestoreSource struct {
	// BackupName names a RedisBackup in this namespace.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	// +optional
	BackupName string `json:"backupName,omitempty"`

	// Bucket is where the data is. The default is the named backup's, or else this cluster's backup.bucket.
	// +optional
	Bucket *Bucket `json:"bucket,omitempty"`

	// Cluster is whose directory in the bucket to read, as NAME or NAMESPACE/NAME. The default is this cluster's own.
	// +kubebuilder:validation:Pattern=`^([a-z0-9][-a-z0-9]{0,62}/)?[a-z][-a-z0-9]{0,39}$`
	// +optional
	Cluster string `json:"cluster,omitempty"`

	// BackupID is a backup's name in the bucket, as in a RedisBackup's status.id.
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9][-._a-zA-Z0-9]{0,299}$`
	// +optional
	BackupID string `json:"backupID,omitempty"`

	// Time is a moment that the archive covers. No later write is restored.
	// +optional
	Time *metav1.Time `json:"time,omitempty"`

	// History picks one of the archive's, if several cover the time.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	History string `json:"history,omitempty"`

	// Files are RDB files from any Redis or Valkey, under the bucket's prefix: one, or one from each shard of a cluster.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=1024
	// +listType=set
	// +optional
	Files []string `json:"files,omitempty"`
}

// ImportSource is a running Redis or Valkey. Whether it is a cluster is found out.
type ImportSource struct {
	// Addresses are HOST:PORT of a server, of some members of a cluster, or of sentinels.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=300
	// +kubebuilder:validation:items:Pattern=`^[^/@\s]+:[0-9]{1,5}$`
	// +listType=atomic
	Addresses []string `json:"addresses"`

	// Username is the source's user. The default is the one named default.
	// +optional
	Username string `json:"username,omitempty"`

	// PasswordSecretRef names that user's password.
	// +optional
	PasswordSecretRef *SecretKeyRef `json:"passwordSecretRef,omitempty"`

	// Sentinel says that the addresses are sentinels'.
	// +optional
	Sentinel *ImportSentinel `json:"sentinel,omitempty"`

	// TLS says that the source speaks it; {} trusts the system's certificates.
	// +optional
	TLS *ImportTLS `json:"tls,omitempty"`

	// CutOver ends the import, and lets clients write, once nothing is lacking and the source takes no more writes.
	// +optional
	CutOver bool `json:"cutOver,omitempty"`
}

// ImportSentinel is how to ask a source's sentinels.
type ImportSentinel struct {
	// MasterName is what they call the source.
	// +kubebuilder:validation:MinLength=1
	MasterName string `json:"masterName"`

	// Username is the sentinels' own user, if they have one.
	// +optional
	Username string `json:"username,omitempty"`

	// PasswordSecretRef names their own password, if they have one.
	// +optional
	PasswordSecretRef *SecretKeyRef `json:"passwordSecretRef,omitempty"`
}

// ImportTLS is how to trust a source, and be known to it.
type ImportTLS struct {
	// CASecretName names a Secret whose ca.crt is trusted.
	// +optional
	CASecretName SecretName `json:"caSecretName,omitempty"`

	// CertificateSecretName names a Secret with tls.crt and tls.key, for a source that asks for a client's certificate.
	// +optional
	CertificateSecretName SecretName `json:"certificateSecretName,omitempty"`

	// ServerName is the name that the source's certificates must have. The default is the host that is dialled.
	// +optional
	ServerName string `json:"serverName,omitempty"`
}

// DataStatus is what became of DataSettings.
type DataStatus struct {
	// Bootstrap is how the cluster's first data is, or was, loaded.
	// +optional
	Bootstrap *LoadStatus `json:"bootstrap,omitempty"`

	// Restore is the latest restore in place.
	// +optional
	Restore *LoadStatus `json:"restore,omitempty"`

	// EarlierRestores are the ids of the last ones before it, which are not carried out again.
	// +listType=atomic
	// +optional
	EarlierRestores []string `json:"earlierRestores,omitempty"`

	// Archive is present while the journal is archived.
	// +optional
	Archive *ArchiveStatus `json:"archive,omitempty"`
}

// LoadPhase is how far a restore or an import is. Completed and Skipped are final.
type LoadPhase string

const (
	// LoadPending has replaced nothing yet.
	LoadPending LoadPhase = "Pending"
	// LoadRunning reads the backup, or takes the source's first copy.
	LoadRunning LoadPhase = "Loading"
	// LoadFollowing is an import that applies the source's writes.
	LoadFollowing LoadPhase = "Following"
	// LoadCopied is an import by SCAN and DUMP that has a copy, and takes a fresh one at the cut-over.
	LoadCopied LoadPhase = "Copied"
	// LoadCompleted is over, and clients are served.
	LoadCompleted LoadPhase = "Completed"
	// LoadSkipped will never be carried out, for the reason in the message.
	LoadSkipped LoadPhase = "Skipped"
)

// LoadStatus is the progress of a restore or an import.
type LoadStatus struct {
	// ID is that of the restore in place.
	// +optional
	ID string `json:"id,omitempty"`

	// Phase is Pending, Loading, Following, Copied, Completed or Skipped.
	Phase LoadPhase `json:"phase"`

	// Message says why it was skipped, or why a later request is ignored.
	// +optional
	Message string `json:"message,omitempty"`

	// Point is what a restore reads.
	// +optional
	Point *RestorePoint `json:"point,omitempty"`

	// Bytes is how much the shards have read, while they load.
	// +optional
	Bytes int64 `json:"bytes,omitempty"`

	// TotalBytes is how much they have to read, if that is known.
	// +optional
	TotalBytes int64 `json:"totalBytes,omitempty"`

	// LagBytes is how much of the source's stream an import lacks. It is absent while that is not known.
	// +optional
	LagBytes *int64 `json:"lagBytes,omitempty"`

	// ReplacedFile is the RDB file, in each member's volume, with the data from before.
	// +optional
	ReplacedFile string `json:"replacedFile,omitempty"`

	// CompletionTime is when clients were let in.
	// +optional
	CompletionTime *metav1.Time `json:"completionTime,omitempty"`
}

// Over reports whether nothing more will come of a load.
func (s *LoadStatus) Over() bool { return s.Phase == LoadCompleted || s.Phase == LoadSkipped }

// Replacing reports whether a load, which may be nil, has begun to change the data and is not over.
func (s *LoadStatus) Replacing() bool { return s != nil && !s.Over() && s.Phase != LoadPending }

// Loading reports whether the cluster lacks its first data, or that is being replaced.
func (s *DataStatus) Loading() bool {
	return s.Bootstrap != nil && !s.Bootstrap.Over() || s.Restore.Replacing()
}

// RestorePoint is the state that a RestoreSource was found to mean.
type RestorePoint struct {
	// Source is a digest of that RestoreSource.
	Source string `json:"source"`

	// BackupID is set for a whole backup.
	// +optional
	BackupID string `json:"backupID,omitempty"`

	// History is set for a time in an archive.
	// +optional
	History string `json:"history,omitempty"`

	// Time is the moment that the data is of.
	// +optional
	Time *metav1.MicroTime `json:"time,omitempty"`
}

// ArchiveStatus says where the journal goes.
type ArchiveStatus struct {
	// Location is the cluster's directory in the bucket.
	// +optional
	Location string `json:"location,omitempty"`

	// History is the archive's directory there. Another begins whenever the data is replaced.
	History string `json:"history"`
}
