package admin

import "time"

// Ops of data servers that reach a bucket. Servers do that, and not the operator, so that a workload
// identity and a network policy are those of the cluster that they serve.
var (
	// Snapshot begins to stream one shard's file of a backup. Repeated, it reports how that goes.
	Snapshot = Op[SnapshotOrder, Upload]{"snapshot"}
	// SealBackup checks that a backup's files are there and hold every slot once, and writes its manifest.
	SealBackup = Op[SealOrder, None]{"seal-backup"}
	// PruneBackups deletes a schedule's old backups, and the journal that only they needed. It returns the
	// names of the schedule's backups that remain.
	PruneBackups = Op[PruneOrder, []string]{"prune-backups"}
	// Archive has a server archive its journal whenever it is a primary. Every member of a shard is told,
	// and told again after a restart, since no credentials are stored.
	Archive = Op[ArchiveOrder, Archiving]{"archive"}
	// FindPoint names the state that a restore would give, having checked that the bucket holds all of it.
	FindPoint = Op[RestoreSource, Point]{"find-point"}
)

// Bucket is a place in S3-compatible storage. It holds secrets, and is never logged or shown.
type Bucket struct {
	// Endpoint is a URL, or empty for Amazon S3.
	Endpoint string `json:"endpoint,omitempty"`
	Region   string `json:"region,omitempty"`
	Name     string `json:"name"`
	// Prefix is the directory of one cluster.
	Prefix string `json:"prefix,omitempty"`
	// CA holds the certificates to trust in place of the system's.
	CA []byte `json:"ca,omitempty"`
	// With no keys, the server uses the workload identity that its environment names.
	AccessKeyID     string `json:"accessKeyID,omitempty"`
	SecretAccessKey string `json:"secretAccessKey,omitempty"`
	SessionToken    string `json:"sessionToken,omitempty"`
}

// SnapshotOrder is the request of Snapshot.
type SnapshotOrder struct {
	Bucket Bucket `json:"bucket"`
	Backup string `json:"backup"`
	Shard  int    `json:"shard"`
	// Attempt keeps the files of one try from those of another.
	Attempt int `json:"attempt,omitempty"`
	// Offset is how far the server must have come in its shard's stream, as Data.Offset counts.
	Offset int64 `json:"offset,omitempty"`
	// Cancel gives the upload up.
	Cancel bool `json:"cancel,omitempty"`
}

// Upload is the state of a Snapshot.
type Upload struct {
	Bytes int64 `json:"bytes"`
	// Once it is over, it has a File or a Failure.
	File    *File  `json:"file,omitempty"`
	Failure string `json:"failure,omitempty"`
}

// File describes a snapshot in a bucket.
type File struct {
	Shard  int    `json:"shard"`
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	Keys   int64  `json:"keys"`
	// Time is when all that it holds had been committed.
	Time time.Time `json:"time"`
	// Stream and Offset place it in the shard's journal, if that is kept.
	Stream string `json:"stream,omitempty"`
	Offset int64  `json:"offset,omitempty"`
	// Slots are those that the shard had. It may hold keys of others, which do not count.
	Slots     []SlotRange `json:"slots"`
	Clustered bool        `json:"clustered,omitempty"`
	// LastDatabase is the highest that has keys.
	LastDatabase int `json:"lastDatabase,omitempty"`
}

// Manifest describes a whole backup.
type Manifest struct {
	Name string `json:"name"`
	// Schedule is the one whose retention may delete it.
	Schedule string `json:"schedule,omitempty"`
	Files    []File `json:"files"`
}

// SealOrder is the request of SealBackup.
type SealOrder struct {
	Bucket   Bucket   `json:"bucket"`
	Manifest Manifest `json:"manifest"`
}

// PruneOrder is the request of PruneBackups. A backup stays if it is among the newest Keep, or younger than
// MaxAge, or the newest that is not. The newest always stays.
type PruneOrder struct {
	Bucket   Bucket        `json:"bucket"`
	Schedule string        `json:"schedule"`
	Keep     int           `json:"keep,omitempty"`
	MaxAge   time.Duration `json:"maxAge,omitempty"`
	// OthersMaxAge is the longest of the cluster's other schedules. The journal stays as far back as either.
	OthersMaxAge time.Duration `json:"othersMaxAge,omitempty"`
}

// ArchiveOrder is the request of Archive.
type ArchiveOrder struct {
	// Bucket is nil to stop archiving.
	Bucket *Bucket `json:"bucket,omitempty"`
	// History is the same for all shards of a cluster, and changes when its data is replaced.
	History string `json:"history,omitempty"`
	Shard   int    `json:"shard"`
	// Interval is the longest that a committed write waits to be uploaded.
	Interval time.Duration `json:"interval,omitempty"`
}

// Archiving is the state of a primary's archive.
type Archiving struct {
	// Until is the latest time that a restore can reach, as far as this server knows.
	Until   time.Time `json:"until,omitzero"`
	Failure string    `json:"failure,omitempty"`
}

// Point is a state of the data that a bucket holds: a backup, or a time in a history. With neither, it
// stands for the latest. A time with no history stands for the one history that has it.
type Point struct {
	Backup  string    `json:"backup,omitempty"`
	History string    `json:"history,omitempty"`
	Time    time.Time `json:"time,omitzero"`
}

// RestoreSource is what a restore reads.
type RestoreSource struct {
	Bucket Bucket `json:"bucket"`
	Point  Point  `json:"point,omitzero"`
	// Files, in place of a Point, are plain RDB files under the bucket's prefix, with no key in common.
	Files []string `json:"files,omitempty"`
	// Clustered says that the data is to go into a cluster, which has only database 0.
	Clustered bool `json:"clustered,omitempty"`
}
