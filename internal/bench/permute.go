package main

func permuteBenchmarks() []benchmark {
	return []benchmark{besideYardstick("route benes:4096 --permutation random", `set: 4096 connections`, limit{share: 0.2})}
}
