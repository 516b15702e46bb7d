package main

func vcBenchmarks() []benchmark {
	return []benchmark{
		besideYardstick("fix random:1000,degree=8 --routing shortest --by vcs", `lanes`, limit{share: 2}),
		besideYardstick("fix mesh:64x64 --routing minimal --by vcs", `first hop west`, limit{}),
		besideYardstick("fix torus:16x16x16 --routing dor --by vcs", `dateline`, limit{}),
	}
}
