package plugin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/plugin/picture"
)

// sourceFlags say what to restore.
type sourceFlags struct {
	v1.RestoreSource
	time   string
	latest bool
	bucket *bucketFlags
}

func declareSource(command *cobra.Command) *sourceFlags {
	s, flags := &sourceFlags{bucket: declareBucket(command)}, command.Flags()
	flags.StringVar(&s.BackupName, "backup", "", "Restore this RedisBackup")
	flags.StringVar(&s.BackupID, "backup-id", "", "Restore the backup that has this id in the bucket")
	flags.StringVar(&s.time, "time", "", "Restore the archive up to a time, such as 2031-05-04T09:30:00Z")
	flags.BoolVar(&s.latest, "latest", false, "Restore the latest that the bucket has")
	flags.StringArrayVar(&s.Files, "file", nil, "Restore an RDB file under the bucket's prefix; repeat it for each shard's")
	flags.StringVar(&s.History, "history", "", "With --time or --latest, the archive's history, if there are several")
	flags.StringVar(&s.Cluster, "from-cluster", "", "Read the directory of another cluster, as NAME or NAMESPACE/NAME")
	return s
}

// resolve completes the RestoreSource.
func (s *sourceFlags) resolve() (err error) {
	given := 0
	for _, set := range []bool{s.BackupName != "", s.BackupID != "", s.time != "", s.latest, len(s.Files) > 0} {
		if set {
			given++
		}
	}
	switch {
	case given != 1:
		return errors.New("say what to restore with one of --backup, --backup-id, --time, --latest and --file")
	case s.History != "" && s.time == "" && !s.latest:
		return errors.New("--history needs --time or --latest")
	case s.Cluster != "" && (s.BackupName != "" || len(s.Files) > 0):
		return errors.New("--from-cluster cannot be combined with --backup or --file")
	case s.time != "":
		at, err := time.Parse(time.RFC3339, s.time)
		if err != nil || at.Nanosecond() != 0 {
			return fmt.Errorf("--time wants whole seconds and a zone, as in 2031-05-04T09:30:00Z or 2031-05-04T11:30:00+02:00, not %q", s.time)
		}
		s.Time = &metav1.Time{Time: at}
	}
	s.Bucket, err = s.bucket.bucket()
	return err
}

func (p *program) restore() *cobra.Command {
	command := &cobra.Command{
		Use:   "restore CLUSTER (--backup NAME | --backup-id ID | --time TIME | --latest | --file FILE)",
		Short: "Replace a running cluster's data from a bucket",
		Long: "Restores in place. The Services and passwords stay, and each member first saves the data that it has in its volume.\n" +
			"Clients are turned away until all is loaded. If the restore cannot be done, nothing is replaced.",
		Example: "  kubectl redkite restore shop --backup before-upgrade\n  kubectl redkite restore shop --time 2031-05-04T09:30:00Z",
	}
	source, leave, limit := declareSource(command), confirmation(command), declareWait(command)
	completeFlag(command, "backup", p.completion(listBackups))
	command.PreRunE = func(*cobra.Command, []string) error { return source.resolve() }
	return p.runs(command, 0, 0, func(ctx context.Context, c call) error {
		v, err := c.look(ctx)
		if err != nil {
			return err
		}
		if err := v.needOperator(); err != nil {
			return err
		}
		what, err := c.describeSource(ctx, v.seen.Cluster, source.RestoreSource)
		if err != nil {
			return err
		}
		if err := c.obtain(leave, planRestore(v, what)); err != nil {
			return err
		}
		request := &v1.InPlaceRestore{ID: stamp() + "-" + strings.ToLower(rand.Text()[:4]), From: source.RestoreSource}
		cluster := v.seen.Cluster.DeepCopy()
		cluster.Spec.Restore = request
		if err := c.api.Patch(ctx, cluster, client.MergeFrom(v.seen.Cluster)); err != nil {
			return err
		}
		result := &v1.LoadStatus{ID: request.ID, Phase: v1.LoadPending}
		if err := c.follow(ctx, limit, func(ctx context.Context) (step, error) { return c.restoring(ctx, result) }); err != nil {
			return err
		}
		switch {
		case !limit.wait:
			return finish(c, result, "Asked for the restore %s", result.ID)
		case result.ReplacedFile == "":
			return finish(c, result, "Restored %s", what)
		}
		return finish(c, result, "Restored %s. The data from before is in %s, in each member's volume", what, result.ReplacedFile)
	})
}

func (c call) describeSource(ctx context.Context, cluster *v1.RedisCluster, from v1.RestoreSource) (string, error) {
	if from.BackupName != "" {
		var backup v1.RedisBackup
		if err := c.api.Read(ctx, from.BackupName, &backup); err != nil {
			return "", err
		} else if backup.Status.Phase != v1.BackupCompleted || backup.Status.StartTime == nil {
			return "", fmt.Errorf("RedisBackup %s is %s, not Completed", backup.Name, cmp.Or(backup.Status.Phase, v1.BackupPending))
		}
		return fmt.Sprintf("RedisBackup %s (%s of %s, as of %s)",
			backup.Name, picture.Count(backup.Status.Keys, "key"), backup.Spec.Cluster, backup.Status.StartTime.UTC().Format(time.RFC3339)), nil
	}
	whose := cmp.Or(from.Cluster, cluster.Name)
	switch {
	case from.Bucket == nil && cluster.Spec.Backup == nil:
		return "", errNoBucket(cluster.Name)
	case from.BackupID != "":
		return fmt.Sprintf("the backup %s of %s", from.BackupID, whose), nil
	case from.Time != nil:
		return fmt.Sprintf("the data that %s had at %s", whose, from.Time.UTC().Format(time.RFC3339)), nil
	case len(from.Files) > 0:
		return strings.Join(from.Files, ", "), nil
	}
	return "the latest data of " + whose + " in the bucket", nil
}

func planRestore(v view, what string) string {
	plan := fmt.Sprintf("All the data of %s/%s will be replaced by %s. Clients are turned away meanwhile.\n", v.Namespace, v.Name, what)
	if v.Ephemeral {
		plan += "It has no volumes, so the data that it has now does not last."
	} else {
		plan += "Each member first saves the data that it has now in its volume."
	}
	if earlier := v.seen.Cluster.Status.Restore; earlier != nil && !earlier.Over() {
		plan += "\nThis takes the place of the restore " + earlier.ID + ", which is not finished."
	}
	return plan
}

// restoring brings a restore's status up to date. It takes the request out of the spec once that is over, and if it
// stalls before anything is replaced, since it would otherwise go ahead whenever the cause is mended.
func (c call) restoring(ctx context.Context, status *v1.LoadStatus) (step, error) {
	cluster, err := c.api.Cluster(ctx, c.cluster)
	if err != nil {
		return step{}, err
	}
	now, stalled := verdictOn(cluster)
	if latest := cluster.Status.Restore; latest != nil && latest.ID == status.ID {
		*status = *latest
	}
	asked := cluster.Spec.Restore != nil && cluster.Spec.Restore.ID == status.ID
	if asked && (status.Over() || stalled != nil && status.Phase == v1.LoadPending) {
		withdrawn := cluster.DeepCopy()
		withdrawn.Spec.Restore = nil
		if err := c.api.Patch(ctx, withdrawn, client.MergeFromWithOptions(cluster, client.MergeFromWithOptimisticLock{})); err != nil {
			return step{}, err
		}
	}
	switch {
	case status.Phase == v1.LoadCompleted && asked:
		now = step{stage: awaitingOperator}
	case status.Phase == v1.LoadCompleted:
		now.over = now.over || stalled != nil // which is then about something else
	case status.Phase == v1.LoadSkipped:
		return now, errors.New("the restore was skipped: " + status.Message)
	case stalled != nil && status.Phase == v1.LoadPending:
		return now, fmt.Errorf("%w\nNothing was replaced, and the request is withdrawn", stalled)
	case stalled != nil:
		return now, fmt.Errorf("%w\nThe data is partly replaced. The operator keeps trying; mend the cause, or restore something else", stalled)
	case !asked:
		return now, errors.New("someone else has changed spec.restore")
	case status.TotalBytes > 0:
		now = step{stage: "Loading the data", detail: picture.Bytes(status.Bytes) + " of " + picture.Bytes(status.TotalBytes), done: status.Bytes, total: status.TotalBytes}
	default:
		now.over = false
	}
	return now, nil
}
