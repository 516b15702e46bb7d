package oracle

import "os"

// Samples is how many seeded cases a slow test tries: quick, or thorough if CDG_THOROUGH is set.
func Samples(quick, thorough uint64) uint64 {
	if os.Getenv("CDG_THOROUGH") != "" {
		return thorough
	}
	return quick
}
