package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func largestSubnet(ctx context.Context, b *bench) (string, error) {
	u, _, err := b.checkSubnet(ctx, "fattree3-11664")
	return fmt.Sprintf("%.2f s, %d MB", u.seconds, u.memory), err
}

func besideIbdmchk(name string, flags ...string) benchmark {
	return benchmark{"`check` on " + name + ", beside ibdmchk", func(ctx context.Context, b *bench) (string, error) {
		peer, err := exec.LookPath("ibdmchk")
		if err != nil {
			return "", fmt.Errorf("%w: needs ibdmchk", errSkipped)
		}
		ours, args, err := b.checkSubnet(ctx, name, flags...)
		if err != nil {
			return "", err
		}
		// The peer follows only the paths between hosts.
		hosts, err := b.measure(ctx, provedSafe, b.cdg, append([]string{"check", "--no-switch-paths"}, args...)...)
		if err != nil {
			return "", err
		}
		theirs, err := b.measure(ctx, "no credit loops found", peer, args...)
		return fmt.Sprintf("%.0f times as fast, %d MB against %d MB; %.0f times with `--no-switch-paths`",
			theirs.seconds/ours.seconds, ours.memory, theirs.memory, theirs.seconds/hosts.seconds), err
	}}
}

// checkSubnet unpacks a large fabric of the corpus and checks it, with arguments that ibdmchk takes too.
func (b *bench) checkSubnet(ctx context.Context, name string, flags ...string) (u usage, args []string, err error) {
	archive, err := inCorpus("fabrics/large/" + name + ".tar.xz")
	if err != nil {
		return u, nil, err
	}
	if out, err := exec.CommandContext(ctx, "tar", "-xf", archive, "-C", b.dir).CombinedOutput(); err != nil {
		return u, nil, fmt.Errorf("%w: %s", err, out)
	}
	for _, arg := range append(strings.Fields("-s opensm-subnet.lst -f opensm.fdbs -m opensm.mcfdbs"), flags...) {
		if !strings.HasPrefix(arg, "-") {
			arg = filepath.Join(name, arg)
		}
		args = append(args, arg)
	}
	u, err = b.measure(ctx, provedSafe, b.cdg, append([]string{"check"}, args...)...)
	return u, args, err
}

// bookSimConfig is the router that cdg simulates by default. It takes the side, the load and the cycles.
const bookSimConfig = `topology = mesh; n = 2; k = %d; routing_function = dim_order;
num_vcs = 2; vc_buf_size = 8; wait_for_tail_credit = 0; use_noc_latency = 0;
routing_delay = 1; vc_alloc_delay = 1; sw_alloc_delay = 1; st_final_delay = 1; credit_delay = 0;
vc_allocator = separable_input_first; sw_allocator = separable_input_first;
traffic = uniform; packet_size = 4; injection_rate_uses_flits = 1; injection_rate = %.3f;
sim_type = throughput; warmup_periods = 0; max_samples = 1; sample_period = %d; seed = 1;
`

// besideBookSim compares cycles a second on a mesh, on one core, with the BookSim 2 binary that CDG_BOOKSIM names.
func besideBookSim(side int, load float64, cycles int) benchmark {
	const longer = 20 // cdg runs so many times the cycles, to be long enough to time
	line := fmt.Sprintf("sim mesh:%dx%d --routing xy --vcs 2 --reuse tail --self-traffic --load %v", side, side, load)
	return benchmark{"`" + line + "`, beside BookSim", func(ctx context.Context, b *bench) (string, error) {
		if os.Getenv("CDG_BOOKSIM") == "" {
			return "", fmt.Errorf("%w: needs CDG_BOOKSIM", errSkipped)
		}
		program, err := filepath.Abs(os.Getenv("CDG_BOOKSIM"))
		if err != nil {
			return "", err
		}
		config := fmt.Appendf(nil, bookSimConfig, side, load, cycles)
		if err := os.WriteFile(filepath.Join(b.dir, "booksim.cfg"), config, 0o600); err != nil {
			return "", err
		}
		// It prints the figures of its one sample, and stops without draining the network.
		peer, err := b.measure(ctx, `(?s)Accepted flit rate average.*Too many sample periods`, program, "booksim.cfg")
		if err != nil {
			return "", err
		}
		own, err := b.onCores(1).run(ctx, `"outcome": *"ok"`,
			fmt.Sprint(line, " --warmup 0 --format json --cycles ", longer*cycles))
		speed := longer * peer.seconds / own.seconds
		return fmt.Sprintf("%.0f times its cycles a second, %d MB", speed, own.memory), err
	}}
}
