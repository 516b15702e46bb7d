//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

func peakMB(p *os.ProcessState) int64 {
	used, ok := p.SysUsage().(*syscall.Rusage)
	if !ok {
		return 0
	}
	if runtime.GOOS == "darwin" {
		return used.Maxrss >> 20
	}
	return used.Maxrss >> 10
}
