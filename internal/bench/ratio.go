package main

import (
	"context"
	"fmt"
	"strings"
)

// limit is the most that a run may take. A field of 0 sets no limit.
type limit struct {
	share  float64 // of the yardstick's time
	memory int64   // in MB
}

func (l limit) String() string {
	switch {
	case l.share == 0:
		return noTarget
	case l.memory == 0:
		return fmt.Sprint(l.share)
	}
	return fmt.Sprintf("%v, %d MB", l.share, l.memory)
}

// ratio words u as a share of the yardstick's time, and holds it to the limit.
func (b *bench) ratio(ctx context.Context, u usage, most limit) (result, error) {
	if b.yardstick == 0 {
		var err error
		if b.yardstick, err = b.timeYardstick(ctx); err != nil {
			return result{}, err
		}
	}
	share := u.time.Seconds() / b.yardstick.Seconds()
	return result{
		fmt.Sprintf("%.2g of the yardstick, %d MB", share, u.memory),
		share <= most.share && (most.memory == 0 || u.memory <= most.memory),
	}, nil
}

// besideYardstick is the benchmark of one cdg command line. Each of setup runs first, untimed.
func besideYardstick(line, want string, most limit, setup ...func(context.Context, *bench) error) benchmark {
	return benchmark{"`" + line + "`", most.String(), func(ctx context.Context, b *bench) (result, error) {
		for _, prepare := range setup {
			if err := prepare(ctx, b); err != nil {
				return result{}, err
			}
		}
		u, err := b.measure(ctx, want, b.cdg, strings.Fields(line)...)
		if err != nil {
			return result{}, err
		}
		return b.ratio(ctx, u, most)
	}}
}
