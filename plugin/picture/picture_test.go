package picture_test

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/plugin/picture"
	"redkite.dev/redkite/plugin/sample"
	"redkite.dev/redkite/server/admin"
)

var update = flag.Bool("update", false, "write the files in testdata")

const first, second = "shop-shard-0-0", "shop-shard-0-1"

func pair() *sample.Shop { return sample.New(v1.ModeSentinel, 1, 2) }

func with(s *sample.Shop, change func(*sample.Shop)) *sample.Shop {
	change(s)
	return s
}

func TestPictures(t *testing.T) {
	for name, c := range map[string]struct {
		health picture.Health
		shop   *sample.Shop
	}{
		"standalone": {picture.Healthy, sample.New(v1.ModeStandalone, 1, 1)},
		"cluster": {picture.Healthy, with(sample.New(v1.ModeCluster, 3, 2), func(s *sample.Shop) {
			earlier := metav1.NewTime(s.Time.Add(-3 * time.Hour))
			s.Cluster.Status.TLS = &v1.TLSStatus{Required: true, NotAfter: metav1.NewTime(s.Time.AddDate(0, 2, 0))}
			s.Cluster.Status.LastFailover = &v1.FailoverStatus{Time: earlier, From: second, To: first, Cause: "failure"}
			s.Backups = []v1.RedisBackup{
				{ObjectMeta: metav1.ObjectMeta{Name: "nightly"}, Status: v1.RedisBackupStatus{Phase: v1.BackupCompleted, CompletionTime: &earlier, Keys: 370_000, Bytes: 300 << 20}},
				{ObjectMeta: metav1.ObjectMeta{Name: "broken"}, Status: v1.RedisBackupStatus{Phase: v1.BackupFailed, CompletionTime: new(metav1.NewTime(s.Time))}},
			}
		})},
		"resharding": {picture.Changing, with(sample.New(v1.ModeCluster, 2, 1).Say(v1.ConditionReconciling, v1.ReasonResharding, "Moving slots"), func(s *sample.Shop) {
			s.Cluster.Status.Resharding = &v1.ReshardingStatus{Shards: 1, SlotsMoved: 2048, SlotsToMove: 8192}
			s.Group.Moves = []admin.Move{{From: 1, To: 0, Slots: []admin.SlotRange{{First: 9000, Last: 9099}}}}
			s.Data("shop-shard-1-0").MoveKeys, s.Data("shop-shard-1-0").MoveCopied = 1500, 400
		})},
		"shard-down":    {picture.Down, pair().Lag(second).Strand(first).Say(v1.ConditionReconciling, v1.ReasonShardDown, "Shard 0 is down")},
		"replica-gone":  {picture.Degraded, pair().Strand(second)},
		"damaged":       {picture.Down, sample.New(v1.ModeStandalone, 1, 1).Damage(first)},
		"no-quorum":     {picture.Degraded, pair().Strand("shop-sentinel-0").Strand("shop-sentinel-1")},
		"no-sentinels":  {picture.Degraded, pair().Lead(second).Strand("shop-sentinel-0").Strand("shop-sentinel-1").Strand("shop-sentinel-2")},
		"operator-down": {picture.Down, with(pair().Lead(second), func(s *sample.Shop) { s.StoppedOperator = "redkite-system" })},
		"unasked": {picture.Degraded, with(pair(), func(s *sample.Shop) {
			s.Servers, s.Unasked = nil, errors.New(`secrets "shop-internal" is forbidden`)
		})},
		"full": {picture.Down, with(sample.New(v1.ModeStandalone, 1, 1).Say(v1.ConditionStalled, v1.ReasonInvalidConfig, "timout is unknown"), func(s *sample.Shop) {
			s.Data(first).UsedMemory, s.Servers[first].Info["aof_last_write_status"] = 750<<20, "err"
		})},
		"asleep": {picture.Asleep, with(pair().Say(v1.ConditionReady, v1.ReasonAsleep, ""), func(s *sample.Shop) { s.Pods, s.Servers = nil, nil })},
	} {
		t.Run(name, func(t *testing.T) {
			report, path := c.shop.Report(), "testdata/"+name+".txt"
			if *update {
				if err := os.WriteFile(path, []byte(report.Text(false)), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if want, err := os.ReadFile(path); string(want) != report.Text(false) || report.Health != c.health {
				t.Errorf("want %s and %s (%v), got\n%s", c.health, path, err, report.Text(false))
			}
		})
	}
}

func TestAStaleSentinelIsNotBelieved(t *testing.T) {
	s, stale := pair().Lead(second), pair().Group
	s.Group.Shards[0].Version, stale.Leader = 2, "shop-sentinel-0"
	s.Servers["shop-sentinel-0"] = picture.Server{Process: &admin.Process{}, Topology: stale}
	if r := s.Report(); r.Leader != "shop-sentinel-1" || r.Shards[0].Primary != second {
		t.Errorf("got\n%s", r.Text(false))
	}
}

func TestOthersTextCannotSteerATerminal(t *testing.T) {
	s := pair().Say(v1.ConditionStalled, v1.ReasonRefused, "a\x1b[2J\nb")
	s.Pods[first].Spec.NodeName = "a\tb\x1b[2J"
	if text := s.Report().Text(false); strings.ContainsAny(text, "\x1b\t") || !strings.Contains(text, "a [2J b") {
		t.Errorf("got %q", text)
	}
}

func TestJSONLeavesOutWhatIsNotKnown(t *testing.T) {
	members := pair().Strand(second).Report().Shards[0].Members
	got, err := json.Marshal(members)
	want := `[{"name":"shop-shard-0-0","state":"serving","ready":true,"node":"node-0","restarts":0,"role":"primary","inSync":true,` +
		`"keys":125000,"offset":1048576,"usedMemory":201326592,"maxMemory":805306368,"clients":12,"opsPerSecond":4200},` +
		`{"name":"shop-shard-0-1","state":"down","cause":"its pod cannot be scheduled: 0/3 nodes are available","ready":false,"restarts":0,"inSync":true}]`
	if string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}
