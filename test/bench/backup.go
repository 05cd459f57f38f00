package main

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"time"

	"github.com/minio/minio-go/v7"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/topology"
	"redkite.dev/redkite/test/s3"
	"redkite.dev/redkite/test/servers"
)

// backupSuite compares a backup with a save, and a restore with a load. The S3 server shares the two cores, so
// the server's own CPU time is given too.
func backupSuite(data []dataset) suite {
	pair := func(local, remote string) []figure {
		return []figure{
			{name: local, unit: "s"},
			{name: local + ": server's CPU time", unit: "s"},
			{name: remote, unit: "s", target: atMost(1.25).of("local", local)},
			{name: remote + ": server's CPU time", unit: "s"},
		}
	}
	figures := append(pair("Save 5M mixed keys to a file", "Back them up to S3"), pair("Load 5M mixed keys from a file", "Restore them from S3")...)
	return suite{name: "data/backup", cores: bothCores, rows: []row{{figures: figures, data: data, alone: true, maxRuns: heavyRuns, measure: backUpAndRestore}}}
}

func backUpAndRestore(s *subject) (samples []sample, err error) {
	storage, err := s3.Start()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, storage.Close()) }()
	// A restore goes to an empty server that keeps a log, as one under the operator does.
	target, err := s.settings.start(s.Program, bothCores, false, "--appendonly", "yes")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, target.close()) }()
	// For its first seconds SeaweedFS takes only objects that are too small to need a volume.
	const needsVolume = 8 << 20
	if _, err := storage.Client.PutObject(context.Background(), s3.BucketName, "warm", io.LimitReader(rand.Reader, needsVolume), needsVolume, minio.PutObjectOptions{}); err != nil {
		return nil, err
	}
	place := storage.Bucket(rand.Text())
	for _, step := range []struct {
		local  func(*subject) (time.Duration, error)
		on     *subject
		remote func(*subject, admin.Bucket) error
	}{{save, s, backUp}, {restart, target, restore}} {
		local, err := s.withCPUTime(func() (time.Duration, error) { return step.local(s) })
		if err != nil {
			return nil, err
		}
		remote, err := step.on.withCPUTime(func() (time.Duration, error) {
			return timed(func() error { return step.remote(step.on, place) })
		})
		if err != nil {
			return nil, err
		}
		samples = append(append(samples, local...), remote...)
	}
	keys, err := s.call("DBSIZE")
	return samples, errors.Join(err, target.holds(keys.Int()))
}

// withCPUTime returns the time that some work gives, and the server's CPU time: if it was restarted, the new process's.
func (s *subject) withCPUTime(work func() (time.Duration, error)) ([]sample, error) {
	pid := s.Pid()
	before, beforeErr := s.cpuTime()
	took, err := work()
	after, afterErr := s.cpuTime()
	if s.Pid() != pid {
		before = 0
	}
	return []sample{{value: took.Seconds()}, {value: (after - before).Seconds()}}, errors.Join(beforeErr, err, afterErr)
}

// insist gives an order until its answer says that it is over, or why it failed.
func insist[Request, Answer any](s *subject, op admin.Op[Request, Answer], request Request, outcome func(Answer) (over bool, failure string)) (answer Answer, err error) {
	timeout := servers.Until(op.Name+" is over", func() bool {
		time.Sleep(10 * time.Millisecond)
		answer, err = op.Call(context.Background(), s.Process, request)
		over, failure := outcome(answer)
		if failure != "" {
			err = errors.New(failure)
		}
		return over || err != nil
	})
	return answer, errors.Join(err, timeout)
}

func backUp(s *subject, place admin.Bucket) error {
	upload, err := insist(s, admin.Snapshot, admin.SnapshotOrder{Bucket: place, Backup: "bench"}, func(u admin.Upload) (bool, string) { return u.File != nil, u.Failure })
	if err == nil {
		_, err = admin.SealBackup.Call(context.Background(), s.Process, admin.SealOrder{Bucket: place, Manifest: admin.Manifest{Name: "bench", Files: []admin.File{*upload.File}}})
	}
	return err
}

func restore(s *subject, place admin.Bucket) error {
	order := admin.LoadOrder{ID: "bench", Restore: &admin.RestoreSource{Bucket: place}, Slots: []admin.SlotRange{{First: 0, Last: topology.SlotCount - 1}}}
	if _, err := admin.Hold.Call(context.Background(), s.Process, admin.HoldOrder{ID: order.ID}); err != nil {
		return err
	}
	if _, err := insist(s, admin.Load, order, func(state admin.LoadState) (bool, string) { return state.Stage == admin.Loaded, state.Failure }); err != nil {
		return err
	}
	_, err := admin.Release.Call(context.Background(), s.Process, admin.ReleaseOrder{ID: order.ID})
	return err
}
