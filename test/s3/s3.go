// Package s3 runs SeaweedFS as the S3 server of tests and benchmarks. It listens on loopback only, takes one
// pair of static keys, and reports to no one.
package s3

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/test/servers"
)

// What the server is set up with.
const (
	BucketName      = "backups"
	Region          = "us-east-1"
	AccessKeyID     = "test-access-key"
	SecretAccessKey = "test-secret-access-key"
)

// Env is the environment of `weed`, which gives it the keys.
var Env = []string{"AWS_ACCESS_KEY_ID=" + AccessKeyID, "AWS_SECRET_ACCESS_KEY=" + SecretAccessKey, "AWS_EC2_METADATA_DISABLED=true"}

// Args are the arguments of `weed`, but for its ports and the address at which it serves S3.
func Args(dir string) []string {
	return []string{
		"-logtostderr", "server", "-dir=" + dir, "-ip=127.0.0.1", "-s3", "-s3.port.iceberg=0", "-master.telemetry=false",
		"-master.peers=none", "-master.volumeSizeLimitMB=1024", "-volume.max=64", "-volume.minFreeSpace=0", "-volume.preStopSeconds=0",
		"-filer.localSocket=" + filepath.Join(dir, "filer.sock"), "-s3.localSocket=" + filepath.Join(dir, "s3.sock"),
	}
}

// Server is a running SeaweedFS with one bucket.
type Server struct {
	Addr   string
	Client *minio.Client
	dir    string
	cmd    *exec.Cmd
}

// Start returns when the bucket takes objects. The caller closes the Server.
func Start() (*Server, error) {
	weed, err := servers.Tool("seaweedfs", "weed")
	if err != nil {
		return nil, err
	}
	s := new(Server)
	if s.dir, err = os.MkdirTemp("", "redkite-s3-"); err != nil {
		return nil, err
	}
	if err := s.start(weed); err != nil {
		log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
		return nil, errors.Join(fmt.Errorf("SeaweedFS: %w\n%s", err, log), s.Close())
	}
	return s, nil
}

func (s *Server) start(weed string) error {
	args := Args(s.dir)
	for _, part := range []string{"master", "volume", "filer", "s3"} {
		port, err := servers.FreePort() // its gRPC port is where a cluster's bus would be
		if err != nil {
			return err
		}
		args, s.Addr = append(args, fmt.Sprintf("-%s.port=%d", part, port)), "127.0.0.1:"+strconv.Itoa(port)
	}
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(weed, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = s.dir, append([]string{"HOME=" + s.dir, "TMPDIR=" + s.dir}, Env...), log, log, servers.DieWithParent()
	if err := cmd.Start(); err != nil {
		return err
	}
	s.cmd = cmd
	s.Client, err = minio.New(s.Addr, &minio.Options{Creds: credentials.NewStaticV4(AccessKeyID, SecretAccessKey, ""), Region: Region, MaxRetries: 1})
	if err != nil {
		return err
	}
	return AwaitBucket(s.Client)
}

// AwaitBucket makes the bucket on a server that has just been started.
func AwaitBucket(client *minio.Client) error {
	var last error
	err := servers.Until("the bucket takes objects", func() bool {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		last = client.MakeBucket(ctx, BucketName, minio.MakeBucketOptions{})
		if last == nil || strings.HasPrefix(minio.ToErrorResponse(last).Code, "BucketAlready") {
			_, last = client.PutObject(ctx, BucketName, "ready", strings.NewReader("ready"), 5, minio.PutObjectOptions{})
		}
		return last == nil
	})
	return errors.Join(err, last)
}

// Bucket returns the place under a prefix.
func (s *Server) Bucket(prefix string) admin.Bucket {
	return admin.Bucket{Endpoint: "http://" + s.Addr, Region: Region, Name: BucketName, Prefix: prefix, AccessKeyID: AccessKeyID, SecretAccessKey: SecretAccessKey}
}

// Close kills the server and removes its files.
func (s *Server) Close() error {
	if s.cmd != nil {
		_ = s.cmd.Process.Kill() // it fails only if the process has ended
		_ = s.cmd.Wait()         // and this says only that it was killed
	}
	return os.RemoveAll(s.dir)
}
