package picture

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "redkite.dev/redkite/api/v1"
)

const (
	// fullPercent of maxmemory is worth a warning where nothing is evicted.
	fullPercent = 90
	// expiryWarning is later than any renewal that works.
	expiryWarning = 7 * 24 * time.Hour
)

// Condition returns a condition that is true of the present spec, or nil.
func Condition(conditions []metav1.Condition, kind string, generation int64) *metav1.Condition {
	if c := meta.FindStatusCondition(conditions, kind); c != nil && c.Status == metav1.ConditionTrue && c.ObservedGeneration >= generation {
		return c
	}
	return nil
}

type diagnosis struct {
	Observation
	*Report
	found []Problem
}

// diagnose lists outages first.
func diagnose(o Observation, r *Report) []Problem {
	d := &diagnosis{o, r, []Problem{}}
	if len(r.Shards) == 0 {
		d.outage("There is no member yet")
	}
	for i := range r.Shards {
		d.shard(&r.Shards[i])
	}
	d.sentinels()
	d.operator()
	d.sight()
	if r.TLS != nil && r.TLS.NotAfter.Sub(o.Time) < expiryWarning {
		d.warn("The certificate runs out on "+r.TLS.NotAfter.UTC().Format(time.RFC3339), "See that whatever issues it renews it.")
	}
	outages := slices.DeleteFunc(slices.Clone(d.found), func(p Problem) bool { return !p.Outage })
	return append(outages, slices.DeleteFunc(d.found, func(p Problem) bool { return p.Outage })...)
}

func (d *diagnosis) warn(what string, advice ...string) {
	d.found = append(d.found, Problem{false, what, advice})
}

func (d *diagnosis) outage(what string, advice ...string) {
	d.found = append(d.found, Problem{true, what, advice})
}

func (d *diagnosis) kubectl(args ...string) string {
	return line("kubectl", line(args...), "-n", d.Namespace)
}

func line(words ...string) string { return strings.Join(words, " ") }

func (p Pod) summary() string {
	return strings.TrimSuffix(fmt.Sprintf("%s is %s: %s", p.Name, p.State, p.Cause), ": ")
}

func (d *diagnosis) shard(s *Shard) {
	if s.Primary == "" {
		d.shardDown(s)
	}
	for _, m := range s.Members {
		switch other := s.OtherCopy(m.Name); {
		case m.State == Damaged && other != nil:
			d.warn(m.summary(), fmt.Sprintf("If the fault is damage, it sets its files aside and refills from %s by itself.", other.Name))
		case m.State == Damaged:
			d.warn(m.summary(), "See what a repair would lose: "+d.Command("repair", m.Name))
		case m.State == Absent && other != nil && d.Pods[m.Name] != nil && !d.Ephemeral:
			d.warn(m.summary(), "See why: "+d.kubectl("describe pod", m.Name), "If its node or volume is gone for good: "+d.Command("replace", m.Name))
		case m.State == Absent && d.Pods[m.Name] != nil:
			d.warn(m.summary(), "See why: "+d.kubectl("describe pod", m.Name))
		case m.State == Absent:
			d.warn(m.summary(), "See why: "+d.kubectl("events --types=Warning"))
		case m.State == Loading || m.State == Syncing:
			d.warn(m.summary(), "Wait for it to finish.")
		case m.State == Waiting && s.Primary != "":
			d.warn(m.summary(), "If that lasts, see its log: "+d.kubectl("logs", m.Name))
		}
		info := d.Servers[m.Name].Info
		if info["aof_last_write_status"] == "err" {
			d.found = append(d.found, Problem{m.State == Serving, m.Name + " cannot write its log, and refuses writes",
				[]string{"Its volume is probably full: raise spec.storage.size. The cause is in " + d.kubectl("logs", m.Name)}})
		}
		if m.State == Serving && m.Figures != nil && info["maxmemory_policy"] == "noeviction" && m.MaxMemory > 0 && m.UsedMemory*100 >= m.MaxMemory*fullPercent {
			d.warn(fmt.Sprintf("Shard %d uses %d%% of its memory, and refuses writes at 100%%", s.Index, m.UsedMemory*100/m.MaxMemory),
				"Raise spec.resources.limits.memory, add shards, or set a maxmemory-policy that evicts.")
		}
		if pod := d.Pods[m.Name]; m.State == Serving && pod.Labels[v1.RoleLabel] != v1.RolePrimary && d.Mode != v1.ModeCluster {
			d.found = append(d.found, Problem{d.OperatorDown, fmt.Sprintf("%s is the primary, and Service %s does not lead to it", m.Name, d.Name),
				[]string{"The operator moves the Service at once. Without it: " + d.kubectl("label pod --overwrite", m.Name, v1.RoleLabel+"="+v1.RolePrimary)}})
		}
	}
}

func (d *diagnosis) shardDown(s *Shard) {
	what := fmt.Sprintf("Shard %d has no primary that serves", s.Index)
	if len(s.Awaited) > 0 {
		what += ", and waits for " + strings.Join(s.Awaited, ", ")
	}
	missing := s.Those(func(m Member) bool { return m.InSync && m.State == Absent })
	switch best := Furthest(s.Members); {
	case d.Leader == "" || best == nil || len(s.Those(func(m Member) bool { return m.InSync && (m.State == Loading || m.State == Damaged) })) > 0:
		d.outage(what)
	case len(missing) > 0:
		d.outage(what, "Bring "+Names(missing)+" back, and nothing is lost.",
			"If that cannot be done, give up the writes that no other member has: "+d.Command("promote", best.Name, "--accept-data-loss"))
	case s.OtherCopy("") == nil && d.Cluster.Status.Durability != "" && !d.Ephemeral:
		d.outage(what+": every member that was in sync is back without its data",
			"Open it with what is left: "+d.Command("promote", best.Name, "--accept-data-loss"), "Then restore a backup, if there is one: "+d.Command("restore", "--latest"))
	default:
		d.outage(what, "One is being chosen.")
	}
}

// Names lists members in a sentence.
func Names(members []Member) string {
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.Name
	}
	return strings.Join(names, ", ")
}

func (d *diagnosis) sentinels() {
	voting, heard := 0, 0
	for _, s := range d.Sentinels {
		if d.Servers[s.Name].Process != nil {
			heard++
		}
		if s.State == Leading || s.State == Voting {
			voting++
		} else {
			d.warn("Sentinel "+s.summary(), "If that lasts, see why: "+d.kubectl("describe pod", s.Name))
		}
	}
	if len(d.Sentinels) > 0 && d.Leader == "" && (heard > voting/2 || voting <= len(d.Sentinels)/2) {
		d.warn("The sentinels have no leader, so no shard can fail over",
			"Bring a majority of them back. If their volumes are lost, the operator rebuilds the group.")
	}
}

var remedies = map[v1.Reason]string{
	v1.ReasonInvalidSpec:     "Correct the spec. Nothing has changed meanwhile.",
	v1.ReasonInvalidConfig:   "Correct spec.config. Nothing has changed meanwhile.",
	v1.ReasonNameTaken:       "Delete or rename that object, or give the cluster another name.",
	v1.ReasonDataWouldNotFit: "Undo the change, or delete data first.",
	v1.ReasonImageUnusable:   "Correct spec.image or spec.imagePullSecrets. The old servers go on.",
	v1.ReasonPasswordMissing: "Make the Secret that spec.auth.secretRef names.",
	v1.ReasonOnOneNode:       "Add a node, or relax the pods' scheduling rules, so that one failure cannot take a whole shard.",
	v1.ReasonSuspended:       "Unset spec.suspend to have the operator go on.",
	v1.ReasonRetrying:        "If that lasts, see the operator's log.",
	v1.ReasonUnreachable:     "See that no NetworkPolicy keeps the operator from ports 6379, 26379 and 9121.",
}

// seenDirectly are the reasons that the servers and pods show in more detail.
var seenDirectly = []v1.Reason{v1.ReasonStarting, v1.ReasonShardDown, v1.ReasonNoQuorum, v1.ReasonShortOfReplicas, v1.ReasonShortOfVoters, v1.ReasonWritesRefused}

func (d *diagnosis) operator() {
	cluster, explained := d.Cluster, len(d.found) > 0
	switch {
	case d.OperatorDown:
		d.warn("The operator is down. Servers serve and fail over, but Services do not follow a new primary, and the spec has no effect",
			"See why: kubectl describe deployments -n "+d.StoppedOperator)
		return
	case cluster.Status.ObservedGeneration < cluster.Generation:
		d.warn("The operator has not acted on the latest spec yet", "If that lasts, see that it runs and watches this namespace.")
	}
	for _, kind := range []string{v1.ConditionStalled, v1.ConditionReconciling, v1.ConditionDegraded} {
		c := Condition(cluster.Status.Conditions, kind, cluster.Generation)
		if c == nil || explained && slices.Contains(seenDirectly, v1.Reason(c.Reason)) {
			continue
		}
		problem := Problem{What: fmt.Sprintf("%s (%s): %s", kind, c.Reason, c.Message)}
		problem.Outage = kind != v1.ConditionDegraded && cluster.Status.Restore != nil && cluster.Status.Restore.Phase == v1.LoadRunning
		if remedy, known := remedies[v1.Reason(c.Reason)]; known {
			problem.Advice = []string{remedy}
		} else if kind == v1.ConditionReconciling && !problem.Outage {
			d.Activity = c.Message
			continue
		}
		d.found = append(d.found, problem)
	}
}

// sight says what the report lacks.
func (d *diagnosis) sight() {
	cause, silent := d.Unasked, []string(nil)
	for _, name := range slices.Sorted(maps.Keys(d.Servers)) {
		if m, _ := d.Member(name); d.Servers[name].Silence != nil && (m == nil || m.State != Absent) {
			cause, silent = d.Servers[name].Silence, append(silent, name)
		}
	}
	who := strings.Join(silent, ", ")
	if d.Unasked != nil || len(silent) == len(d.Servers) {
		who = "The servers"
	}
	if cause != nil {
		d.warn(fmt.Sprintf("%s could not be asked, so the operator's last word is shown: %v", who, cause),
			fmt.Sprintf("Asking takes the rights to read Secret %s-internal and to use pods/portforward, and a node that answers.", d.Name))
	}
}
