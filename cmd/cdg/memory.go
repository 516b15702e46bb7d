package main

import (
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/cdg/cdg/internal/text"
)

// ceiling is a limit on one of the counters in /proc/self/status.
type ceiling struct {
	counter string
	limit   int64
	room    int64 // the part of the limit that the heap can have
	margin  int64 // for what the process takes between two looks at it
	cause   string
}

func (c ceiling) Error() string {
	return fmt.Sprintf("not enough memory: this needs more than the %s MB %s\n"+
		"allow it more, or try a smaller network, fewer VCs or classes, or a routing with fewer choices",
		text.Number(c.room>>20), c.cause)
}

const resident = "VmRSS:"

func onResident(limit int64, cause string) ceiling {
	return ceiling{resident, limit, limit, min(limit/16, 512<<20), cause}
}

// ulimits gives the limits on addresses and on data. It must run before the heap has grown.
func ulimits() (all []ceiling) {
	limits := readProc("self/limits")
	for _, u := range []struct{ flag, name, counter string }{
		{"-v", "Max address space", "VmSize:"}, {"-d", "Max data size", "VmData:"},
	} {
		if limit := limits.bytes(u.name); limit > 0 {
			const heap = 64 << 20 // among what the runtime has taken
			room := limit - max(0, readProc("self/status").bytes(u.counter)-heap)
			// Freed addresses are not given back, so large blocks need a wider margin.
			all = append(all, ceiling{u.counter, limit, room, room / 8, "that ulimit " + u.flag + " leaves it"})
		}
	}
	return all
}

// watchMemory calls exhausted when the process is about to meet a ceiling, since Go cannot catch that as an error.
// Before that it has the garbage collector work harder, so that a job which can fit does. It needs Linux.
func watchMemory(ceilings []ceiling, exhausted func(error)) {
	const pause = 5 * time.Millisecond
	time.Sleep(pause) // a short run pays nothing
	if limit, err := memlimit.FromCgroup(); err == nil && limit < math.MaxInt64 {
		ceilings = append(ceilings, onResident(int64(limit), "that its container or control group allows"))
	}
	given := debug.SetMemoryLimit(-1)
	for status := readProc("self/status"); status != ""; status = readProc("self/status") {
		all, machine, soft := ceilings, readProc("meminfo"), given
		if free := machine.bytes("MemAvailable:"); free > 0 {
			limit := status.bytes(resident) + free + machine.bytes("SwapFree:")
			all = append(all, onResident(limit, "that this machine has free"))
		}
		for _, c := range all {
			if status.bytes(c.counter) > c.limit-c.margin {
				exhausted(c)
			}
			soft = min(soft, c.room-2*c.margin)
		}
		debug.SetMemoryLimit(soft)
		time.Sleep(pause)
	}
}

// procFile is the text of a file in /proc, or "" if there is none.
type procFile string

func readProc(name string) procFile {
	content, _ := os.ReadFile("/proc/" + name)
	return procFile(content)
}

// bytes is the size on the line that starts with label, or 0 if there is no number, as for "unlimited".
func (f procFile) bytes(label string) int64 {
	_, rest, _ := strings.Cut(string(f), "\n"+label)
	line, _, _ := strings.Cut(strings.TrimSpace(rest), "\n")
	word, _, _ := strings.Cut(line, " ")
	size, _ := strconv.ParseInt(word, 10, 64)
	if strings.HasSuffix(line, " kB") {
		return size << 10
	}
	return size
}
