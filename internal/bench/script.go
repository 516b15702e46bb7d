package main

import (
	"context"
	"os"
	"path/filepath"
)

func scriptBenchmarks() []benchmark {
	return []benchmark{
		besideYardstick("check mesh:64x64 --routing xy.star", provedSafe, limit{share: 1}, copyExample("xy.star")),
		besideYardstick("check mesh:64x64 --routing odd-even.star", provedSafe, limit{}, copyExample("odd-even.star")),
		besideYardstick("check torus:64x64 --routing dateline.star", provedSafe, limit{}, copyExample("dateline.star")),
	}
}

func copyExample(name string) func(context.Context, *bench) error {
	return func(_ context.Context, b *bench) error {
		text, err := os.ReadFile(filepath.Join("docs", "examples", name))
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(b.dir, name), text, 0o600)
	}
}
