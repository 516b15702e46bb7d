package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

func simBenchmarks() []benchmark {
	return []benchmark{
		besideBookSim(8, 0.3, 10_000, 20),
		besideBookSim(32, 0.05, 1000, 60),
		{"memory of `" + saturated + "`, over ten times the cycles", "no growth, within 4 MB", saturatedMemory},
	}
}

const saturated = "sim mesh:8x8 --routing xy --load 1"

func saturatedMemory(ctx context.Context, b *bench) (result, error) {
	var runs [2]usage
	for i, cycles := range []string{"50000", "500000"} {
		var err error
		if runs[i], err = b.measure(ctx, `delivered +[0-9,]+ packets`, b.cdg, append(strings.Fields(saturated), "--cycles", cycles)...); err != nil {
			return result{}, err
		}
	}
	return result{fmt.Sprintf("%d MB, then %d MB", runs[0].memory, runs[1].memory), runs[1].memory <= runs[0].memory+4}, nil
}

// bookSimConfig is the router that cdg simulates by default. It takes the side, the load and the cycles.
const bookSimConfig = `topology = mesh; n = 2; k = %d; routing_function = dim_order;
num_vcs = 2; vc_buf_size = 8; wait_for_tail_credit = 0; use_noc_latency = 0;
routing_delay = 1; vc_alloc_delay = 1; sw_alloc_delay = 1; st_final_delay = 1; credit_delay = 0;
vc_allocator = separable_input_first; sw_allocator = separable_input_first;
traffic = uniform; packet_size = 4; injection_rate_uses_flits = 1; injection_rate = %.3f;
sim_type = throughput; warmup_periods = 0; max_samples = 1; sample_period = %d; seed = 1;
`

// besideBookSim compares cycles a second on a mesh with the BookSim 2 binary that CDG_BOOKSIM names.
func besideBookSim(side int, load float64, cycles int, times float64) benchmark {
	const longer = 20 // cdg runs so many times the cycles, to be long enough to time
	line := fmt.Sprintf("sim mesh:%dx%d --routing xy --vcs 2 --reuse tail --self-traffic --load %v", side, side, load)
	return benchmark{"`" + line + "`, beside BookSim", fmt.Sprint(times, " times"), func(ctx context.Context, b *bench) (result, error) {
		if os.Getenv("CDG_BOOKSIM") == "" {
			return result{}, fmt.Errorf("%w: needs CDG_BOOKSIM", errSkipped)
		}
		program, err := filepath.Abs(os.Getenv("CDG_BOOKSIM"))
		if err != nil {
			return result{}, err
		}
		if err := os.WriteFile(filepath.Join(b.dir, "booksim.cfg"), fmt.Appendf(nil, bookSimConfig, side, load, cycles), 0o600); err != nil {
			return result{}, err
		}
		// It prints the figures of its one sample, and stops without draining the network.
		peer, err := b.measure(ctx, `(?s)Accepted flit rate average.*Too many sample periods`, program, "booksim.cfg")
		if err != nil {
			return result{}, err
		}
		args := strings.Fields(fmt.Sprintf("%s --cycles %d --warmup 0 --format json", line, longer*cycles))
		own, err := b.measure(ctx, `"outcome": *"ok"`, b.cdg, args...)
		if err != nil {
			return result{}, err
		}
		speed := longer * peer.time.Seconds() / own.time.Seconds()
		return result{fmt.Sprintf("%.0f times its cycles a second, %d MB", speed, own.memory), speed >= times}, nil
	}}
}
