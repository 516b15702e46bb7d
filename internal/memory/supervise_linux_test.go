package memory

import "testing"

func TestOnlyWantOfMemoryHidesADump(t *testing.T) {
	const fault = "SIGSEGV: segmentation violation\nPC=0x438cdd m=4 sigcode=1 addr=0x0\n\ngoroutine 0 gp=0x2c0 m=4 [idle]:\n"
	for dump, want := range map[string]bool{
		"fatal error: runtime: out of memory\n\nruntime stack:\n":                true,
		fault + "runtime.(*spanQueue).tryDrain(0x4000?)\n":                       true,
		fault + "main.run()\n":                                                   false,
		"panic: index out of range\n\ngoroutine 1 [running]:\nout of memory()\n": false,
	} {
		if got := starved(dump); got != want {
			t.Errorf("%q: got %v", dump, got)
		}
	}
}
