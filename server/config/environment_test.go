package config

import (
	"strings"
	"testing"
)

func TestTheEnvironmentGivesWayAndIsChecked(t *testing.T) {
	t.Setenv("REDKITE_MEMBER_NAME", "shop-0.shop")
	t.Setenv("REDKITE_MEMBER_IP", "fd00::1")
	store, err := Load([]string{"--member-name", "other"}, nil)
	if err != nil || store.Current().MemberName != "other" || store.Current().MemberIP != "fd00::1" {
		t.Fatalf("got %+v, %v", store, err)
	}
	if _, err := Load([]string{"--daemonize", "yes"}, nil); err == nil || !strings.Contains(err.Error(), "member-name") {
		t.Errorf("a managed daemon gave %v", err)
	}
	t.Setenv("REDKITE_MEMBER_IP", "$(POD_IP)")
	if _, err := Load(nil, nil); err == nil || !strings.Contains(err.Error(), "$REDKITE_MEMBER_IP") {
		t.Errorf("a bad address gave %v", err)
	}
}
