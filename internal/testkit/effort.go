package testkit

import (
	"os"
	"runtime"
	"testing"
)

// Thorough reports whether CDG_THOROUGH is set, which asks slow tests for all their cases.
func Thorough() bool { return os.Getenv("CDG_THOROUGH") != "" }

// Samples is how many seeded cases a slow test tries.
func Samples(quick, thorough uint64) uint64 { return Pick(quick, thorough) }

// Pick is the size, budget or design that a slow test takes.
func Pick[T any](quick, thorough T) T {
	if Thorough() {
		return thorough
	}
	return quick
}

// SkipUnlessThorough leaves a slow test to the thorough run.
func SkipUnlessThorough(t *testing.T) {
	t.Helper()
	if !Thorough() {
		t.Skip("slow: set CDG_THOROUGH=1")
	}
}

// Run runs the tests of a package with fewer collections. Thousands of small designs keep the heap so small that the
// collector would otherwise take a third of the time. A block that is never touched takes no memory.
func Run(m *testing.M) int {
	ballast := make([]byte, 24<<20)
	defer runtime.KeepAlive(ballast)
	return m.Run()
}
