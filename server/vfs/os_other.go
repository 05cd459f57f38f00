//go:build !linux

package vfs

func (osFile) Reserve(_, _ int64) error { return nil }
func (osFile) StartSync(_, _ int64)     {}
