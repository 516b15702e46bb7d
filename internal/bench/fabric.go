package main

func fabricBenchmarks() []benchmark { return nil }
