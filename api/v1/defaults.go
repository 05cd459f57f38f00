package v1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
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
