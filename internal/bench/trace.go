package main

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

const traced = "sim mesh:4x4 --routing xy --vcs 2 --reuse tail --trace"

func traceMemory(ctx context.Context, b *bench) (string, error) {
	const short, long = "short.csv.gz", "long.csv.gz"
	err := errors.Join(writeTrace(filepath.Join(b.dir, short), 16, 1e6), writeTrace(filepath.Join(b.dir, long), 16, 1e7))
	if err != nil {
		return "", err
	}
	first, second, err := b.twice(ctx, `ok +the whole trace arrived`, traced, short, long)
	return fmt.Sprintf("%d MB, then %d MB", first.memory, second.memory), err
}

// writeTrace has a packet in each cycle, of which every third waits for an earlier one.
func writeTrace(path string, endpoints, packets int) error {
	const back = 50
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	packed, _ := gzip.NewWriterLevel(file, gzip.BestSpeed)
	rows, random := bufio.NewWriter(packed), rand.New(rand.NewPCG(1, 1))
	_, _ = rows.WriteString("cycle,source,dest,size,id,after")
	for i := range packets {
		_, _ = fmt.Fprintf(rows, "\n%d,%d,%d,%d,%[1]d,", i, random.IntN(endpoints), random.IntN(endpoints), 1+i%4)
		if i%3 == 0 && i >= back {
			_, _ = fmt.Fprint(rows, i-back)
		}
	}
	return errors.Join(rows.Flush(), packed.Close(), file.Close())
}
