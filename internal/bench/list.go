package main

const (
	provedSafe = `deadlock +safe`
	deadlocks  = `deadlock +UNSAFE`
)

func benchmarks() []benchmark {
	const duato = " --routing duato --wait any --reuse empty"
	return []benchmark{
		besideYardstick("check ring:4", deadlocks),
		besideYardstick("check mesh:256x256 --routing xy", provedSafe),
		{"`mesh:256x256` with XY written as a user's Go function", ownRouting},
		besideYardstick("check mesh:64x64"+duato, provedSafe),
		besideYardstick("check mesh:128x128"+duato, provedSafe),
		besideYardstick("check torus:32x32x32 --routing dateline", provedSafe),
		besideYardstick("check hypercube:14 --routing e-cube", provedSafe),
		besideYardstick("check mesh:128x128 --routing valiant", provedSafe),
		besideYardstick("check dragonfly:16 --routing ugal", provedSafe),
		besideYardstick("check mesh:1024x1024 --routing xy", provedSafe),
		besideYardstick("route mesh:1024x1024 --routing xy --from (0,0) --to (1023,1023)", `2,?046 hops`),
		besideYardstick("check split-north-16x16.csv", deadlocks, writeSplitNorth),
		besideYardstick("check by-destination-1000.paths", deadlocks, writePaths("by-destination-1000.paths", false)),
		besideYardstick("check by-source-1000.paths", deadlocks, writePaths("by-source-1000.paths", true)),
		verifying("dragonfly:8 --routing ugal"),

		besideYardstick("fix mesh:32x32 --routing minimal --by turns", `west-first`),
		besideYardstick("fix random:1000,degree=8 --routing shortest --by turns",
			`Rank the 1000 routers`),
		besideYardstick("fix random:1000,degree=8 --routing shortest --by vcs --max-vcs 16", `lanes for the whole path`),
		besideYardstick("fix dragonfly:14 --routing minimal", `Rank the 1386 routers`),
		besideYardstick("fix mesh:64x64 --routing minimal --by vcs", `first hop west`),
		besideYardstick("fix torus:16x16x16 --routing dor --by vcs", `dateline`),

		besideYardstick("synth random:400,degree=8", `lower bound`),
		balanceOf("torus"), balanceOf("random"), balanceOf("dragonfly"), balanceOf("fattree"), balanceOf("mesh"),

		besideBookSim(8, 0.3, 10_000),
		besideBookSim(32, 0.05, 1000),
		{"`" + largeRun + "` on two cores, beside one", simOnTwoCores},
		{"memory of `" + saturated + "`, over ten times the cycles", saturatedMemory},
		{"memory of `" + traced + "`, with 1 and 10 million packets, gzipped, a third dependent", traceMemory},
		{"what `--draw` adds to `check mesh:64x64`", drawingCost},
		pageCost("check dragonfly:14 --routing minimal", deadlocks),
		pageCost("check mesh:256x256 --routing xy", provedSafe),

		besideIbdmchk("fattree3-5488"),
		besideIbdmchk("torus6x6x6-1080", "-c", "fabric.psl", "-d", "fabric.slvl"),
		{"`check` on fattree3-11664", largestSubnet},
		{"`check --adaptive up-down` on Selene, of 666 switches", adaptiveSelene},
		besideYardstick("check clos-1000-switches-10000-prefixes", provedSafe, writeClos),

		besideYardstick("check mesh:64x64 --routing xy.star", provedSafe, copyExample("xy.star")),
		besideYardstick("check mesh:64x64 --routing odd-even.star", provedSafe, copyExample("odd-even.star")),
		besideYardstick("check torus:64x64 --routing dateline.star", provedSafe, copyExample("dateline.star")),
		besideYardstick("check "+randomGraph+" --routing up-down.star", provedSafe, copyExample("up-down.star")),
		{"`check` of `xy.v` on `mesh:64x64`", besideYardstick("check xy.yaml", provedSafe, writeModuleDesign).run},

		{"`sweep` of the 288 cables of avakas, rerouted by `shortest`", sweepAvakas},
		{"`sweep` of the 8,511 cables of Selene, under `up-down`", sweepSelene},
		{"`sweep` on two workers, beside one", sweepOnTwoWorkers},
		besideYardstick("route benes:4096 --permutation random", `set: 4096 connections`),
	}
}
