package redisbackup

import (
	"context"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	redkitev1 "redkite.dev/redkite/api/v1"
)

// A namespace has schedules and nothing else. It answers to every name with the first.
type namespace struct {
	client.Reader
	schedules []redkitev1.RedisBackupSchedule
}

func (n *namespace) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	n.schedules[0].DeepCopyInto(into.(*redkitev1.RedisBackupSchedule))
	return nil
}

func (n *namespace) List(_ context.Context, into client.ObjectList, _ ...client.ListOption) error {
	into.(*redkitev1.RedisBackupScheduleList).Items = n.schedules
	return nil
}

func (n *namespace) add(name, cluster string, retention *redkitev1.BackupRetention) {
	var s redkitev1.RedisBackupSchedule
	s.Name, s.UID, s.Spec.Cluster, s.Spec.Retention = name, "live", cluster, retention
	n.schedules = append(n.schedules, s)
}

func TestOneScheduleLeavesTheArchiveThatAnotherPromises(t *testing.T) {
	n := new(namespace)
	n.add("hourly", "shop", &redkitev1.BackupRetention{Count: 3})
	n.add("nightly", "shop", &redkitev1.BackupRetention{Days: 14})
	n.add("forever", "shop", nil)
	n.add("elsewhere", "queue", &redkitev1.BackupRetention{Days: 99})
	order, err := (&schedules{tools{reader: n}}).retention(t.Context(), &n.schedules[0], "shop")
	if err != nil || order.Keep != 3 || order.MaxAge != 0 || order.OthersMaxAge != 14*24*time.Hour {
		t.Errorf("got %+v, %v", order, err)
	}
}

func TestACopyOfAScheduledBackupIsNotTakenAnew(t *testing.T) {
	n := new(namespace)
	n.add("nightly", "shop", nil)
	for maker, refused := range map[string]bool{"": false, "live": false, "of the lost namespace": true} {
		b := &redkitev1.RedisBackup{}
		b.Labels, b.Annotations = map[string]string{redkitev1.ScheduleLabel: "nightly"}, map[string]string{makerAnnotation: maker}
		if verdict := (&backups{tools{reader: n, now: time.Now}}).refuseCopy(t.Context(), b); (verdict != nil) != refused || finished(b) != refused {
			t.Errorf("%q: got %+v, %+v", maker, verdict, b.Status)
		}
	}
}
