package bitmap

import (
	"testing"

	"golang.org/x/sys/cpu"
)

func TestCountOnOlderProcessors(t *testing.T) {
	own := cpu.X86
	defer func() { cpu.X86 = own }()
	for _, feature := range []*bool{&cpu.X86.HasAVX512VPOPCNTDQ, &cpu.X86.HasAVX2} {
		*feature = false
		TestCountAndFind(t)
	}
}
