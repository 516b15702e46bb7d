package main

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"time"
)

const (
	yardstickSide         = 256
	yardstickDependencies = 520196
)

func (b *bench) timeYardstick(ctx context.Context) (time.Duration, error) {
	if b.peer != "" {
		u, err := b.measure(ctx, fmt.Sprint(yardstickDependencies), b.peer, fmt.Sprint(yardstickSide))
		return u.time, err
	}
	times := make([]time.Duration, max(1, b.runs))
	for i := range times {
		start := time.Now()
		if n := yardstick(yardstickSide); n != yardstickDependencies {
			return 0, fmt.Errorf("the yardstick counted %d dependencies, not %d", n, yardstickDependencies)
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

// yardstick is the least that a checker which visits every router for every
// destination must do: it counts the dependencies of XY routing, hard-wired, on a square mesh.
func yardstick(side int) int {
	const east, west, north, south, here = 0, 1, 2, 3, 4
	way := func(dx, dy int) uint8 {
		switch {
		case dx > 0:
			return east
		case dx < 0:
			return west
		case dy > 0:
			return north
		case dy < 0:
			return south
		}
		return here
	}
	next := make([][4]uint8, side*side)
	for dest := range next {
		for y := range side {
			row, dx, dy := next[y*side:][:side], dest%side, dest/side-y
			for x := range row {
				switch way(dx-x, dy) {
				case east:
					row[x][east] |= 1 << way(dx-x-1, dy)
				case west:
					row[x][west] |= 1 << way(dx-x+1, dy)
				case north:
					row[x][north] |= 1 << way(0, dy-1)
				case south:
					row[x][south] |= 1 << way(0, dy+1)
				}
			}
		}
	}
	total := 0
	for _, router := range next {
		for _, ways := range router {
			total += bits.OnesCount8(ways &^ (1 << here))
		}
	}
	return total
}
