package relabel

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/server/admin"
)

func TestChanges(t *testing.T) {
	for _, c := range []struct{ name, pods, primary, want string }{
		{"the new primary comes first", "a=primary@1/4 b=replica@1/4 c=replica@1/4", "c", "c=primary@1/5 a=replica@1/5"},
		{"nothing to do", "a=primary@1/5 b=replica@1/2 c=replica@1/4", "a", ""},
		{"a pod that came back", "a=@ b=primary@1/5 c=replica@1/4", "b", "a=replica@1/5"},
		{"a later epoch is labelled", "a=replica@1/4 b=replica@1/4 c=primary@1/6", "a", ""},
		{"another group's epoch", "a=replica@2/9 b=primary@2/9", "a", "a=primary@1/5 b=replica@1/5"},
		{"a pod with no seat", "a=primary@1/5 d=replica@1/4", "a", "d=@1/5"},
		{"no primary", "a=primary@1/4 b=@", "", ""},
	} {
		shard := admin.Shard{Epoch: 5, Primary: c.primary, Members: []admin.Seat{{Name: "a.ns"}, {Name: "b.ns"}, {Name: "c.ns"}}}
		var pods []*metav1.PartialObjectMetadata
		for word := range strings.FieldsSeq(c.pods) {
			role, epoch, _ := strings.Cut(word[2:], "@")
			pods = append(pods, &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
				Name: word[:1], Labels: objects.With(nil, redkitev1.RoleLabel, role), Annotations: objects.With(nil, epochAnnotation, epoch),
			}})
		}
		var got []string
		for _, change := range changes(1, shard, pods) {
			got = append(got, change.to.Name+"="+change.to.Labels[redkitev1.RoleLabel]+"@"+change.to.Annotations[epochAnnotation])
		}
		if got := strings.Join(got, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestTheNewestViewOfALedGroupCounts(t *testing.T) {
	view := func(group uint64, leader string, version uint64, primary string) *admin.Topology {
		return &admin.Topology{Group: admin.Group{ID: group}, Leader: leader, Shards: []admin.Shard{{Version: version, Primary: primary}}}
	}
	group, shards := newest([]*admin.Topology{view(9, "", 50, "gone"), view(1, "v", 3, "old"), view(1, "v", 4, "new"), view(1, "v", 3, "old"), view(8, "v", 70, "other")})
	if group != 1 || shards[0].Primary != "new" {
		t.Errorf("group %d, with %+v", group, shards)
	}
}
