//go:build !unix

package main

import "os"

// peakMB is 0 where the system does not report it.
func peakMB(*os.ProcessState) int64 { return 0 }
