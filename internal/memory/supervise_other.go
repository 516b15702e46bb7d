//go:build !linux

package memory

// Supervise leaves the work to this process.
func Supervise(func(Ceiling)) (code int, done bool) { return 0, false }
