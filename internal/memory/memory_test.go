package memory

import (
	"math"
	"strings"
	"testing"
	"testing/fstest"
)

func TestCeiling(t *testing.T) {
	const (
		used    = 100 << 20
		machine = "MemTotal: 9999999 kB\nMemAvailable:    4194304 kB\nSwapFree: 0 kB\n"
		swaps   = "MemAvailable: 4194304 kB\nSwapFree: 1048576 kB\n"
	)
	type files = map[string]string
	for name, c := range map[string]struct {
		files files
		bytes int64
		cause string
	}{
		"nothing known": {files{}, math.MaxInt64, ""},
		"machine":       {files{"proc/meminfo": machine}, used + 4<<30, "machine"},
		"no limit":      {files{"proc/meminfo": swaps, "proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "max\n"}, used + 5<<30, "machine"},
		"version 2, from above, shared": {files{
			"proc/meminfo": machine, "proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "max\n",
			"sys/fs/cgroup/a/memory.max": "2147483648\n", "sys/fs/cgroup/a/memory.stat": "anon_thp 7\nanon 314572800\nfile 999999999\n",
		}, 2<<30 - 200<<20, "control group"},
		"version 2, with swap": {files{
			"proc/meminfo": swaps, "proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "2147483648\n", "sys/fs/cgroup/memory.swap.max": "1048576\n",
		}, 2<<30 + 1<<20, "control group"},
		"version 1, in a container": {files{
			"proc/meminfo": machine, "proc/self/cgroup": "5:cpu:/x\n4:memory:/docker/1\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "1073741824\n",
		}, 1 << 30, "control group"},
	} {
		system := fstest.MapFS{}
		for path, text := range c.files {
			system[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := ceilingOf(system, used); got.Bytes != c.bytes || !strings.Contains(got.Cause, c.cause) {
			t.Errorf("%s: got %d %s, want %d of the %s", name, got.Bytes, got.Cause, c.bytes, c.cause)
		}
	}
}
