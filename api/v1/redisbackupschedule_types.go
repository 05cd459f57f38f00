package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RedisBackupSchedule makes RedisBackups, and deletes old ones. Deleting it deletes neither those nor anything in the bucket.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=rkbs
// +kubebuilder:subresource:status
// +kubebuilder:metadata:annotations={"helm.sh/resource-policy=keep","argocd.argoproj.io/sync-options=Prune=false,Delete=false"}
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.cluster`
// +kubebuilder:printcolumn:name="Schedule",type=string,JSONPath=`.spec.schedule`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Last success",type=date,JSONPath=`.status.lastSuccessTime`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="metadata.name becomes a label of its backups, so it may have at most 63 characters"
type RedisBackupSchedule struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec RedisBackupScheduleSpec `json:"spec"`
	// +kubebuilder:default={}
	// +optional
	Status RedisBackupScheduleStatus `json:"status,omitzero"`
}

// RedisBackupScheduleList is a list of RedisBackupSchedules.
//
// +kubebuilder:object:root=true
type RedisBackupScheduleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []RedisBackupSchedule `json:"items"`
}

// RedisBackupScheduleSpec says what to back up, when, and for how long to keep it.
type RedisBackupScheduleSpec struct {
	RedisBackupSpec `json:",inline"`

	// Schedule has cron's five fields, as a CronJob's does, or is like "@daily" or "@every 6h".
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	Schedule string `json:"schedule"`

	// TimeZone is the schedule's, such as Europe/Paris. The default is UTC.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`

	// Immediate takes the first backup at once.
	// +optional
	Immediate bool `json:"immediate,omitempty"`

	// Suspend begins no backup.
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// Retention says which backups stay. By default all do.
	// +optional
	Retention *BackupRetention `json:"retention,omitempty"`
}

// BackupRetention keeps a backup that either of its fields wants. The last good backup always stays, as does
// the archived journal from the oldest scheduled backup on.
//
// +kubebuilder:validation:XValidation:rule="has(self.count) || has(self.days)",message="needs count or days"
type BackupRetention struct {
	// Count is how many of the newest backups stay.
	// +kubebuilder:validation:Minimum=1
	// +optional
	Count int32 `json:"count,omitempty"`

	// Days is how far back a restore can go.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=36500
	// +optional
	Days int32 `json:"days,omitempty"`
}

// RedisBackupScheduleStatus is what the operator last saw.
type RedisBackupScheduleStatus struct {
	// ObservedGeneration is the generation of the spec that this status describes.
	// +kubebuilder:default=-1
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready, Reconciling, Stalled and Degraded.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// LastScheduleTime is when the last backup was made.
	// +optional
	LastScheduleTime *metav1.Time `json:"lastScheduleTime,omitempty"`

	// NextScheduleTime is when the next one is due.
	// +optional
	NextScheduleTime *metav1.Time `json:"nextScheduleTime,omitempty"`

	// LastSuccessTime is when the last good one was completed.
	// +optional
	LastSuccessTime *metav1.Time `json:"lastSuccessTime,omitempty"`

	// LastBackup names that RedisBackup.
	// +optional
	LastBackup string `json:"lastBackup,omitempty"`

	// PrunedAfter names the backup after which retention was last applied.
	// +optional
	PrunedAfter string `json:"prunedAfter,omitempty"`
}
