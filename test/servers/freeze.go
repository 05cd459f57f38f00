package servers

import (
	"errors"
	"net/netip"
	"syscall"
)

// Host returns the IP address of Addr.
func (p *Process) Host() string { return netip.MustParseAddrPort(p.Addr).Addr().String() }

// Freeze returns when the process has stopped.
func (p *Process) Freeze() error {
	if err := p.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	for {
		if _, err := syscall.Wait4(p.Pid(), nil, syscall.WUNTRACED, nil); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

// Thaw undoes Freeze.
func (p *Process) Thaw() error { return p.Signal(syscall.SIGCONT) }
