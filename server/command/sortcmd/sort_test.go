package sortcmd

import "testing"

func TestAReleasedWorkspaceKeepsNoElement(t *testing.T) {
	w := new(workspace)
	w.elements = [][]byte{w.copy([]byte("a"))}
	w.sorted = [][]byte{w.elements[0]}
	if w.release(); w.elements[0] != nil || w.sorted[0] != nil {
		t.Errorf("it keeps %q and %q", w.elements, w.sorted)
	}
}
