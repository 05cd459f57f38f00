package settings

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/server/config"
)

// owned lists the names that spec.config may not hold, as patterns, with what to do instead.
var owned = []struct{ patterns, instead string }{
	{"maxmemory", "use spec.resources.limits.memory"},
	{"appendonly", "use spec.storage.ephemeral"},
	{"appendfsync sync-replication", "use spec.durability"},
	{"dir dbfilename appendfilename appenddirname", "use spec.storage; the volume's layout is fixed"},
	{"requirepass requirepass-file operator-pass-file member-pass-file access-file protected-mode aclfile user", "use spec.auth"},
	{"replicaof masteruser masterauth replica-announce-* machine-id member-name member-ip await-role cluster-* sentinel", "use spec.mode"},
	{announceMemberIP, "use spec.announce"},
	{announceAddresses, "use spec.services.perPod"},
	{"sentinel-require-auth", "use spec.sentinel.requireAuth"},
	{"port primary-port http-port bind bind-source-addr", "clients use port 6379 of the Service"},
	{"tls-port tls-*-file tls-*-pass tls-*-dir tls-auth-* tls-replication tls-cluster", "use spec.tls"},
	{"server-cpulist", "use spec.resources; Kubernetes assigns the CPUs"},
	{"unixsocketgroup", "use spec.podSecurityContext.fsGroup"},
	{"daemonize supervised pidfile logfile syslog-* shutdown-on-*", "the server is its container's only process, and logs to standard output"},
}

func fromUser(spec *redkitev1.RedisClusterSpec, key string) (Setting, error) {
	name := strings.ToLower(key)
	if description, known := config.Describe(name); known {
		name = description.Name
	}
	for _, rule := range owned {
		for pattern := range strings.FieldsSeq(rule.patterns) {
			if matched, _ := path.Match(pattern, name); matched {
				return Setting{}, fmt.Errorf("%s belongs to the operator: %s", key, rule.instead)
			}
		}
	}
	args, err := arguments(spec.Config[key].Raw)
	if err != nil {
		return Setting{}, fmt.Errorf("%s: %w", key, err)
	}
	setting, err := check(key, args)
	if err != nil {
		return Setting{}, err
	}
	return setting, checkFit(spec, setting)
}

// checkFit refuses a valid setting with which this pod could not start or serve.
func checkFit(spec *redkitev1.RedisClusterSpec, setting Setting) error {
	holdsIt := func(mount corev1.VolumeMount) bool {
		return !mount.ReadOnly && strings.HasPrefix(path.Clean(setting.Shown), path.Clean(mount.MountPath)+"/")
	}
	switch name, value := setting.Name, setting.Shown; {
	case name == "save" && value != "" && spec.Storage.Ephemeral:
		return errors.New("save needs a volume, and spec.storage.ephemeral has none")
	case name == "min-replicas-to-write" && needsMore(value, spec.MembersPerShard()-1):
		return fmt.Errorf("min-replicas-to-write would refuse every write, since a primary has %d replicas", spec.MembersPerShard()-1)
	case name == "replica-priority" && value == "0" && spec.VoterCount() > 0:
		return errors.New("replica-priority 0 on every member would let none lead")
	case name == "replica-read-only" && value == "no" && spec.MembersPerShard() > 1:
		return errors.New("replica-read-only no would let replicas take writes that the primary never sees")
	case name == "unixsocket" && value != "" && !slices.ContainsFunc(spec.ExtraVolumeMounts, holdsIt):
		return errors.New("unixsocket must be in a writable mount from spec.extraVolumeMounts")
	}
	return nil
}

func needsMore(wanted string, replicas int) bool {
	count, _ := strconv.Atoi(wanted) // checked by its declaration
	return count > replicas
}

// arguments reads a JSON scalar, or a list of them, as a directive's arguments.
func arguments(raw []byte) ([]string, error) {
	items := []json.RawMessage{raw}
	if bytes.HasPrefix(raw, []byte("[")) {
		items = nil
		if err := json.Unmarshal(raw, &items); err != nil {
			return nil, err
		}
	}
	args := make([]string, len(items))
	for i, item := range items {
		var err error
		if args[i], err = argument(string(item)); err != nil {
			return nil, err
		}
	}
	return args, nil
}

func argument(item string) (text string, err error) {
	if item == "true" || item == "false" {
		// YAML reads a bare yes or no as a boolean.
		return yesNo(item == "true"), nil
	}
	if strings.HasPrefix(item, `"`) {
		err = json.Unmarshal([]byte(item), &text)
		return text, err
	}
	if _, err := strconv.ParseInt(item, 10, 64); err == nil {
		return item, nil
	}
	// Helm writes a large whole number with an exponent.
	number, err := strconv.ParseFloat(item, 64)
	if err != nil {
		return "", errors.New("a value is a string, a number, a boolean or a list of those")
	}
	return strconv.FormatFloat(number, 'f', -1, 64), nil
}
