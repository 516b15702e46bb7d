package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func fabricBenchmarks() []benchmark {
	return []benchmark{
		besideIbdmchk("fattree3-5488", "100 times as fast, in less memory"),
		besideIbdmchk("torus6x6x6-1080", "20 times as fast, in less memory", "-c", "fabric.psl", "-d", "fabric.slvl"),
		{"`check` on fattree3-11664", "under 500 MB", func(ctx context.Context, b *bench) (string, error) {
			u, _, err := b.checkFabric(ctx, "fattree3-11664")
			return fmt.Sprintf("%d MB", u.memory), err
		}},
	}
}

func besideIbdmchk(name, target string, flags ...string) benchmark {
	return benchmark{"`check` on " + name + ", beside ibdmchk", target, func(ctx context.Context, b *bench) (string, error) {
		peer, err := exec.LookPath("ibdmchk")
		if err != nil {
			return "", fmt.Errorf("%w: needs ibdmchk", errSkipped)
		}
		ours, args, err := b.checkFabric(ctx, name, flags...)
		if err != nil {
			return "", err
		}
		once := *b
		once.runs = 1 // it takes up to a minute
		theirs, err := once.measure(ctx, "no credit loops found", peer, args...)
		return fmt.Sprintf("%.0f times as fast, %d MB against %d MB", theirs.time.Seconds()/ours.time.Seconds(), ours.memory, theirs.memory), err
	}}
}

// checkFabric unpacks a large fabric of the corpus and checks it, with arguments that ibdmchk takes too.
func (b *bench) checkFabric(ctx context.Context, name string, flags ...string) (u usage, args []string, err error) {
	archive := filepath.Join(os.Getenv("CDG_CORPUS"), "fabrics", "large", name+".tar.xz")
	if _, err := os.Stat(archive); err != nil {
		return u, nil, fmt.Errorf("%w: needs fabrics/large/%s.tar.xz under CDG_CORPUS", errSkipped, name)
	}
	if out, err := exec.CommandContext(ctx, "tar", "-xf", archive, "-C", b.dir).CombinedOutput(); err != nil {
		return u, nil, fmt.Errorf("%w: %s", err, out)
	}
	for _, arg := range append([]string{"-s", "opensm-subnet.lst", "-f", "opensm.fdbs", "-m", "opensm.mcfdbs"}, flags...) {
		if !strings.HasPrefix(arg, "-") {
			arg = filepath.Join(name, arg)
		}
		args = append(args, arg)
	}
	u, err = b.measure(ctx, `deadlock +safe`, b.cdg, append([]string{"check"}, args...)...)
	return u, args, err
}
