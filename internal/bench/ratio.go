package main

import (
	"context"
	"fmt"
	"strings"
)

// ratio measures a program, and words that as a share of the yardstick's time.
func (b *bench) ratio(ctx context.Context, want, program string, args ...string) (string, error) {
	u, err := b.measure(ctx, want, program, args...)
	if err == nil && b.yardstick == 0 {
		b.yardstick, err = b.timeYardstick(ctx)
	}
	return fmt.Sprintf("%.2g of the yardstick, %d MB", u.seconds/b.yardstick, u.memory), err
}

// besideYardstick is the benchmark of one cdg command line. Each of setup runs first, untimed.
func besideYardstick(line, want string, setup ...func(dir string) error) benchmark {
	return benchmark{"`" + line + "`", func(ctx context.Context, b *bench) (string, error) {
		for _, prepare := range setup {
			if err := prepare(b.dir); err != nil {
				return "", err
			}
		}
		return b.ratio(ctx, want, b.cdg, strings.Fields(line)...)
	}}
}

func ownRouting(ctx context.Context, b *bench) (string, error) {
	program, err := b.build(ctx, "./internal/bench/ownxy")
	if err != nil {
		return "", err
	}
	return b.ratio(ctx, fmt.Sprint("^safe ", yardstickDependencies), program)
}

func adaptiveSelene(ctx context.Context, b *bench) (string, error) {
	selene, err := inCorpus("clusters/selene.compute.txt.gz")
	if err != nil {
		return "", err
	}
	return b.ratio(ctx, provedSafe, b.cdg, "check", selene, "--adaptive", "up-down")
}

func sweepAvakas(ctx context.Context, b *bench) (string, error) {
	avakas, err := inCorpus("real/avakas")
	if err != nil {
		return "", err
	}
	return b.ratio(ctx, `\b288 `, b.cdg, "sweep", avakas, "--fail-links", "1", "--reroute", "shortest")
}

func sweepSelene(ctx context.Context, b *bench) (string, error) {
	selene, err := inCorpus("clusters/selene.compute.txt.gz")
	if err != nil {
		return "", err
	}
	return b.ratio(ctx, `harmless +8511`, b.cdg, "sweep", selene, "--fail-links", "1", "--routing", "up-down")
}

// verifying is the benchmark of verify, on the evidence that check has written for a design.
func verifying(design string) benchmark {
	return benchmark{"`verify " + design + "`", func(ctx context.Context, b *bench) (string, error) {
		if _, err := b.run(ctx, provedSafe, "check "+design+" --evidence proof.json"); err != nil {
			return "", err
		}
		return b.ratio(ctx, "Confirmed", b.cdg, strings.Fields("verify "+design+" proof.json")...)
	}}
}
