package v1

const (
	// ReplaceAnnotation on a member's or a sentinel's Pod, with any value but the empty one, asks for that pod to be
	// made anew on a new volume. It goes with the pod. The old volume is kept.
	ReplaceAnnotation = "redkite.dev/replace"
	// RestartAnnotation on a RedisCluster restarts every pod in turn whenever it gets a new value.
	RestartAnnotation = "redkite.dev/restart"
)
