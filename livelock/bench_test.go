package livelock_test

import (
	"testing"

	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/routing/design"
)

func BenchmarkMesh(b *testing.B) {
	for _, run := range []struct {
		mesh   string
		load   float64
		cycles int64
	}{{"8x8", 0.3, 200_000}, {"32x32", 0.05, 20_000}, {"64x64", 0.025, 20_000}} {
		b.Run(run.mesh, func(b *testing.B) {
			d, err := design.Load(b.Context(), "mesh:"+run.mesh, design.Settings{Routing: "xy", VCs: 2, Reuse: "tail"})
			if err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				c := livelock.Config{Load: run.load, SelfTraffic: true, Cycles: run.cycles}
				if _, err := livelock.Run(b.Context(), d, c); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
