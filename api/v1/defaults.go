package v1

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const defaultMemoryLimit = 1 << 30

// volumeToMemory leaves room for a snapshot, the log since then, and the next snapshot.
const volumeToMemory = 3

// EffectiveDurability is the durability that was asked for, or the default for the kind of storage.
func (s *RedisClusterSpec) EffectiveDurability() Durability {
	switch {
	case s.Durability != "":
		return s.Durability
	case s.Storage.Ephemeral:
		return DurabilityAsync
	default:
		return DurabilitySafe
	}
}

// MemoryLimit is the server container's limit in bytes. The default is never below the request.
func (s *RedisClusterSpec) MemoryLimit() int64 {
	if limit, ok := s.Resources.Limits[corev1.ResourceMemory]; ok {
		return limit.Value()
	}
	return max(defaultMemoryLimit, s.Resources.Requests.Memory().Value())
}

// VolumeSize is the size that was asked for, or the default for the memory limit.
func (s *RedisClusterSpec) VolumeSize() resource.Quantity {
	if s.Storage.Size != nil {
		return *s.Storage.Size
	}
	return *resource.NewQuantity(volumeToMemory*s.MemoryLimit(), resource.BinarySI)
}

// EffectiveMode is the mode that was asked for, or the default.
func (s *RedisClusterSpec) EffectiveMode() Mode { return cmp.Or(s.Mode, ModeStandalone) }

// ShardCount is the number of shards that was asked for, or the mode's default.
func (s *RedisClusterSpec) ShardCount() int {
	if s.Mode != ModeCluster {
		return 1
	}
	return int(ptr.Deref(s.Shards, 3))
}

// MembersPerShard counts the primary and the replicas that were asked for, or the mode's default.
func (s *RedisClusterSpec) MembersPerShard() int {
	return 1 + int(ptr.Deref(s.ReplicasPerShard, map[Mode]int32{ModeSentinel: 2, ModeCluster: 1}[s.Mode]))
}

// VoterCount is the number of sentinels. A standalone server has none.
func (s *RedisClusterSpec) VoterCount() int {
	if s.EffectiveMode() == ModeStandalone {
		return 0
	}
	return int(ptr.Deref(s.Sentinel.Replicas, 3))
}

// DownAfter is the silence that was asked for, or the default.
func (s *RedisClusterSpec) DownAfter() time.Duration {
	return ptr.Deref(s.Failover.DownAfter, metav1.Duration{Duration: time.Second}).Duration
}

// MasterName is what Sentinel clients ask for.
func (c *RedisCluster) MasterName() string { return cmp.Or(c.Spec.Sentinel.MasterName, c.Name) }
