//go:build !linux

package process

import "errors"

func pin(list string) error {
	if list != "" {
		return errors.New("only Linux can confine a process to some CPUs")
	}
	return nil
}
