package main

func scriptBenchmarks() []benchmark { return nil }
