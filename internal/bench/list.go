package main

import "slices"

func benchmarks() []benchmark {
	return slices.Concat(
		checkBenchmarks(),
		turnBenchmarks(),
		vcBenchmarks(),
		simBenchmarks(),
		drawBenchmarks(),
		fabricBenchmarks(),
		scriptBenchmarks(),
		sweepBenchmarks(),
		permuteBenchmarks(),
	)
}
