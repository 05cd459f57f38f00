package plugin

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/plugin/picture"
)

// bucketFlags name a bucket other than the cluster's own.
type bucketFlags struct{ url, endpoint, region, credentials, ca string }

func declareBucket(command *cobra.Command) *bucketFlags {
	b, flags := &bucketFlags{}, command.Flags()
	flags.StringVar(&b.url, "bucket", "", "A bucket in place of the cluster's, as s3://NAME[/PREFIX]")
	flags.StringVar(&b.endpoint, "endpoint", "", "That bucket's `URL`, unless it is Amazon S3")
	flags.StringVar(&b.region, "region", "", "That bucket's region")
	flags.StringVar(&b.credentials, "credentials-secret", "", "The Secret with its AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	flags.StringVar(&b.ca, "ca-secret", "", "The Secret with the ca.crt to trust for it")
	return b
}

// bucket returns nil if none is named. An error repeats no URL, which may hold a key.
func (b *bucketFlags) bucket() (*v1.Bucket, error) {
	if *b == (bucketFlags{}) {
		return nil, nil
	}
	path, _ := strings.CutPrefix(b.url, "s3://")
	name, prefix, _ := strings.Cut(path, "/")
	switch {
	case b.url == "":
		return nil, errors.New("--endpoint, --region, --credentials-secret and --ca-secret need --bucket")
	case name == "" || strings.ContainsAny(name, ":@"):
		return nil, errors.New("--bucket wants s3://NAME[/PREFIX]; a server's URL goes in --endpoint")
	case strings.Contains(b.endpoint, "@"):
		return nil, errors.New("--endpoint takes no keys: put them in a Secret, and give --credentials-secret")
	}
	return &v1.Bucket{
		Name: name, Prefix: strings.Trim(prefix, "/"), Endpoint: b.endpoint, Region: b.region,
		CredentialsSecretName: v1.SecretName(b.credentials), CASecretName: v1.SecretName(b.ca),
	}, nil
}

func errNoBucket(cluster string) error {
	return misused.errorf("%s has no spec.backup.bucket: set that, or give --bucket", cluster)
}

// stamp names something by the time.
func stamp() string { return time.Now().UTC().Format("20060102-150405") }

func (p *program) backup() *cobra.Command {
	command := &cobra.Command{
		Use:     "backup CLUSTER",
		Short:   "Back a cluster up to its bucket",
		Long:    "Makes a RedisBackup and follows it. The backup has every write that was acknowledged before it began.",
		Example: "  kubectl redkite backup shop\n  kubectl redkite backup shop --name before-upgrade --bucket s3://backups/redis --credentials-secret s3",
	}
	name := command.Flags().String("name", "", "The RedisBackup's name; by default the cluster's and the time")
	where, limit := declareBucket(command), declareWait(command)
	backup := &v1.RedisBackup{}
	command.PreRunE = func(*cobra.Command, []string) (err error) {
		backup.Spec.Bucket, err = where.bucket()
		return err
	}
	return p.runs(command, 0, 0, func(ctx context.Context, c call) error {
		cluster, err := c.api.Cluster(ctx, c.cluster)
		if err != nil {
			return err
		} else if backup.Spec.Bucket == nil && cluster.Spec.Backup == nil {
			return errNoBucket(c.cluster)
		} else if namespace := c.api.StoppedOperator(ctx); namespace != "" {
			return errNoOperator(namespace)
		}
		backup.Spec.Cluster, backup.ObjectMeta = c.cluster, metav1.ObjectMeta{Name: *name}
		if *name == "" {
			backup.GenerateName = c.cluster + "-" + stamp() + "-"
		}
		if err := c.api.Create(ctx, backup); err != nil {
			return err
		}
		err = c.follow(ctx, limit, func(ctx context.Context) (step, error) {
			var latest v1.RedisBackup
			if err := c.api.Read(ctx, backup.Name, &latest); err != nil {
				return step{}, err
			}
			backup = &latest
			return backupStep(backup)
		})
		if err != nil {
			return fmt.Errorf("RedisBackup %s: %w", backup.Name, err)
		}
		backup.ManagedFields = nil
		backup.SetGroupVersionKind(v1.GroupVersion.WithKind("RedisBackup"))
		if !limit.wait {
			return finish(c, backup, "Made RedisBackup %s", backup.Name)
		}
		return finish(c, backup, "RedisBackup %s has %s, %s, in %s, with the id %s",
			backup.Name, picture.Count(backup.Status.Keys, "key"), picture.Bytes(backup.Status.Bytes), backup.Status.Bucket.URL(backup.Namespace, c.cluster), backup.Status.ID)
	})
}

func backupStep(backup *v1.RedisBackup) (step, error) {
	now, err := verdict(backup.Status.Conditions, backup.Generation)
	for _, shard := range backup.Status.Shards {
		if now.total++; shard.Done {
			now.done++
		}
	}
	now.detail = picture.Bytes(backup.Status.Bytes) + " uploaded"
	return now, err
}
