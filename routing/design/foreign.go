package design

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/routing/format"
)

// foreignKind is a file of a known tool that cdg does not read. It has one of exts, and text that matches sign.
type foreignKind struct{ exts, sign, what, instead string }

func foreignKinds() []foreignKind {
	const verilog, table = "generate Verilog of the route module, and give that", "have it print its routes as a table"
	return []foreignKind{
		{".yaml .yml .textproto", `(?m)^\s*(ChipSpec:|mesh_descriptors\b)`, "a mesh graph descriptor of tt-metal",
			"write its meshes as the parts of a topology, and its cables as the links"},
		{".py", `\b(SimpleTopology|BaseTopology|m5\.objects)\b`, "a script of gem5",
			"run it, and give its m5out folder"},
		{".txt", `Begin Simulation Statistics`, "the statistics of a run of gem5", "give the config.ini beside it"},
		{".py", `\bimport sst\b|\bsst\.merlin\b`, "a configuration of SST",
			"give its topology as a graph, and its routes as a table"},
		{".py", `\bpymtl3\b`, "a PyMTL design", verilog},
		{".scala", `\b(chisel3|constellation)\b`, "a Chisel design", verilog},
		{".fir", ``, "a FIRRTL circuit", verilog},
		{".bsv", ``, "a Bluespec design", verilog},
		{".vhd .vhdl", ``, "VHDL", "convert the route module with ghdl --synth --out=verilog, and give that"},
		{".json", `"creator":\s*"Yosys`, "a netlist of Yosys",
			"give its sources, from which cdg makes one that keeps unknown values"},
		{".xml", `(ipxact|spirit):(component|design)`, "an IP-XACT description", verilog},
		{".xml", `<architecture>[\s\S]*<noc\b`, "an architecture of VPR", "give its routers and links as a graph"},
		{".c .cc .cpp .h .hh .hpp", ``, "C or C++", table},
		{".py", ``, "a Python program", table + ", or write the function as a .star script"},
	}
}

// refuseForeign names a file of a known tool for what it is, or gives nil.
func refuseForeign(disk *files.Disk, path string) error {
	if info, err := disk.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil // it is a spec, or will be refused for another reason
	}
	head := disk.Head(path, format.HeadBytes)
	for _, kind := range foreignKinds() {
		if slices.Contains(strings.Fields(kind.exts), files.Ext(path)) && regexp.MustCompile(kind.sign).Match(head) {
			return files.Errorf(path, 0, "this is %s, which cdg does not read; %s", kind.what, kind.instead)
		}
	}
	return nil
}
