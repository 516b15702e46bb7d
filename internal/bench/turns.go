package main

func turnBenchmarks() []benchmark {
	return []benchmark{
		besideYardstick("fix mesh:32x32 --routing minimal --by turns", `west-first`, limit{share: 2}),
		besideYardstick("fix random:1000,degree=8 --routing shortest --by turns", `[Pp]rohibit [0-9,]+ turns`, limit{share: 2}),
	}
}
