package grant

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/certificates"
	"redkite.dev/redkite/server/admin"
)

// world is a cluster of three members, each with the Record that it last read.
type world struct {
	Input
	internal *corev1.Secret
	members  [3]Record
	notes    []Note
	// plainClients says that applications still connect without TLS.
	plainClients bool
}

func newWorld() *world {
	w := &world{internal: &corev1.Secret{Data: map[string][]byte{}}}
	w.Cluster = &redkitev1.RedisCluster{Status: redkitev1.RedisClusterStatus{Image: "server"}}
	w.Password, w.Now = "first", time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	w.decide()
	w.members = [3]Record{w.Stored, w.Stored, w.Stored}
	return w
}

func (w *world) decide() {
	var next Record
	next, w.notes = Next(w.Input)
	next.Write(w.internal)
	w.Stored = Read(w.internal)
}

// step has the given members read the file, and then the operator look.
func (w *world) step(readers ...int) {
	for _, i := range readers {
		w.members[i] = w.Stored
	}
	w.Reports, w.Now = nil, w.Now.Add(time.Second)
	for i, member := range w.members {
		report := admin.AccessReport{Digest: member.Digest, SincePlain: time.Hour, SinceTLS: time.Hour, Refused: map[string]string{}}
		if w.plainClients {
			report.SincePlain = 0
		}
		for _, user := range member.Users {
			if slices.Contains(user.Rules, "+typo") {
				report.Refused[user.Name] = "Unknown command"
			}
		}
		w.Reports = append(w.Reports, Report{Pod: fmt.Sprint("pod-", i), AccessReport: report})
	}
	w.decide()
}

func (w *world) settle() {
	for range 12 {
		w.step(0, 1, 2)
	}
}

func issue(t *testing.T) *certificates.Certificate {
	data, err := certificates.Keep(nil, []string{"shop"}, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	certificate, err := certificates.Read(data)
	if err != nil {
		t.Fatal(err)
	}
	return certificate
}

func TestAnyTwoCanTalkWhateverIsAskedAndWhoeverLags(t *testing.T) {
	issued := []*certificates.Certificate{issue(t), issue(t), issue(t)}
	digests := map[string]string{}
	for _, certificate := range issued {
		digests[certificate.Chain] = admin.Digest(certificate.Leaf.Raw)
	}
	specs := []*redkitev1.TLS{nil, {}, {}, {Plaintext: redkitev1.PlaintextAllow}}
	for seed := range uint64(40) {
		random, w := rand.New(rand.NewPCG(seed, 0)), newWorld()
		for step := range 150 {
			if random.IntN(15) == 0 {
				w.Cluster.Spec.TLS, w.Certificate = specs[random.IntN(len(specs))], issued[random.IntN(len(issued))]
				if w.Cluster.Spec.TLS == nil {
					w.Certificate = nil
				}
			}
			w.step(random.Perm(3)[:random.IntN(4)]...)
			for _, from := range append(w.members[:], w.Stored) { // the last is the operator, and what clients are told
				for _, to := range w.members {
					ok := to.TLS.Stage < admin.TLSInternal
					if from.TLS.Client() != nil {
						ok = to.TLS.Stage > admin.TLSOff && slices.Contains(from.TLS.Trusted, digests[to.TLS.Certificate])
					}
					if !ok {
						t.Fatalf("seed %d, step %d: stage %d cannot reach stage %d", seed, step, from.TLS.Stage, to.TLS.Stage)
					}
				}
			}
		}
		w.settle()
		if got := w.Stored.TLS; got.Stage != target(w.Cluster.Spec.TLS) || len(got.Trusted) > 1 || w.Certificate != nil && got.Certificate != w.Certificate.Chain {
			t.Fatalf("seed %d ends at stage %d, trusting %d", seed, got.Stage, len(got.Trusted))
		}
		if note := Verdict(w.Cluster, w.internal); note != (Note{}) || len(w.internal.Annotations) > 0 {
			t.Fatalf("seed %d ends with %v, %v", seed, note, w.internal.Annotations)
		}
	}
}

func TestPlainClientsAreDrainedAndToldWhereToGo(t *testing.T) {
	w := newWorld()
	w.Cluster.Spec.TLS, w.Certificate, w.plainClients = &redkitev1.TLS{}, issue(t), true
	if note := Verdict(w.Cluster, w.internal); note != changing {
		t.Errorf("before the first step: %v", note)
	}
	w.settle()
	data := map[string][]byte{"uri": []byte("redis://default:redis@shop:6379")}
	Advertise(data, w.internal)
	if note := Verdict(w.Cluster, w.internal); note.Reason != redkitev1.ReasonPlaintextClients || Status(w.internal).Required ||
		string(data["uri"]) != "rediss://default:redis@shop:6379" || string(data["ca.crt"]) != w.Certificate.Authorities {
		t.Errorf("with plain clients: %v, %s", note, data["uri"])
	}
	w.Cluster.Spec.TLS.Plaintext = redkitev1.PlaintextRefuse
	w.settle()
	if !Status(w.internal).Required {
		t.Error("Refuse waits for clients")
	}

	w.Certificate, w.Fault = nil, Waiting(redkitev1.ReasonCertificateMissing, "gone")
	w.settle()
	if note := Verdict(w.Cluster, w.internal); note.Condition != redkitev1.ConditionDegraded || !Status(w.internal).Required {
		t.Errorf("without the Secret: %v", note)
	}
}

func TestANewClusterNeverSpeaksPlainText(t *testing.T) {
	w := &world{internal: &corev1.Secret{Data: map[string][]byte{}}}
	w.Cluster, w.Fault = &redkitev1.RedisCluster{Spec: redkitev1.RedisClusterSpec{TLS: &redkitev1.TLS{}}}, Waiting(redkitev1.ReasonCertificateMissing, "none")
	if w.decide(); !Awaited(w.Cluster, w.internal) || Verdict(w.Cluster, w.internal) != w.Fault {
		t.Errorf("with no certificate: %s", w.internal.Data[File])
	}
	w.Certificate, w.Fault = issue(t), Note{}
	if w.decide(); w.Stored.TLS.Stage != admin.TLSRequired || Verdict(w.Cluster, w.internal) != (Note{}) {
		t.Errorf("stage %d, %v", w.Stored.TLS.Stage, w.Stored.Note)
	}
}

func TestWhoHoldsUpTLS(t *testing.T) {
	w := newWorld()
	w.Cluster.Spec.TLS, w.Certificate = &redkitev1.TLS{}, issue(t)
	w.Reports = []Report{{Pod: "released"}}
	if w.decide(); w.Stored.TLS.Stage != admin.TLSOff || w.Stored.Note.Reason != redkitev1.ReasonImageTooOld {
		t.Errorf("with an old release: stage %d, %v", w.Stored.TLS.Stage, w.Stored.Note)
	}
	w.step()
	w.Reports = []Report{{AccessReport: admin.AccessReport{Digest: w.Stored.Digest}}, {Silent: true}}
	for _, want := range []admin.TLSStage{admin.TLSOffered, admin.TLSDialled} {
		w.Now = w.Now.Add(patience * 2 / 3)
		if w.decide(); w.Stored.TLS.Stage != want {
			t.Errorf("with a silent member: stage %d, want %d", w.Stored.TLS.Stage, want)
		}
	}
}

func TestReplacedPasswordsLastForTheOverlap(t *testing.T) {
	w := newWorld()
	after := func(wait time.Duration, password string, want ...string) {
		t.Helper()
		w.Now, w.Password = w.Now.Add(wait), password
		w.decide()
		if !slices.EqualFunc(w.Stored.Passwords, want, func(p admin.Password, text string) bool { return p.SHA256 == admin.Digest([]byte(text)) }) {
			t.Errorf("got %v, want %v", w.Stored.Passwords, want)
		}
	}
	after(0, "second", "second", "first")
	after(23*time.Hour, "third", "third", "second", "first")
	after(time.Hour, "third", "third", "second")
	after(0, "second", "second", "third")
	w.Cluster.Spec.Auth.Overlap = &metav1.Duration{}
	after(0, "second", "second")
}

func user(name, username string, rules ...string) User {
	return User{Password: "of " + name, RedisUser: &redkitev1.RedisUser{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name)}, Spec: redkitev1.RedisUserSpec{Username: username, Rules: rules},
	}}
}

func TestOneBadUserHarmsNoOther(t *testing.T) {
	w := newWorld()
	reasons := func(want string) {
		t.Helper()
		var got []string
		for _, note := range w.notes {
			got = append(got, string(note.Reason))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
	waiting := user("waiting", "", "+get")
	waiting.Password, waiting.Fault = "", Waiting(redkitev1.ReasonPasswordMissing, "none")
	w.Users = []User{user("a", "app", "+get  ~*"), user("twin", "app", "+@all"), user("typo", "", "+typo"), waiting, user("huge", "", strings.Repeat("~", maxUsersSize))}
	w.step()
	w.step(0, 1)
	reasons("Applying NameTaken InvalidRules PasswordMissing Refused")
	w.step(2)
	reasons("Applied NameTaken InvalidRules PasswordMissing Refused")

	w.Users[0].Status.Rules, w.Users[0].Spec.Rules = Rules(w.Users[0].RedisUser), []string{"+typo"}
	w.settle()
	if got := w.Stored.Users[0].Fallback; !slices.Equal(got, []string{"+get", "~*"}) {
		t.Errorf("after a bad edit the user has %q", got)
	}

	w.Users = w.Users[1:2]
	w.settle()
	reasons("Applied")
	if got := w.Stored.Users; len(got) != 1 || len(got[0].Passwords) != 1 {
		t.Errorf("the heir of a name has its forerunner's password: %v", got)
	}
}
