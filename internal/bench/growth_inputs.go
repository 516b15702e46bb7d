package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// This file writes a mesh, with XY routes if the format has routes, as each kind of input.

// mesh has its routers numbered row by row.
type mesh struct{ columns, rows int }

func (m mesh) String() string { return fmt.Sprintf("mesh:%dx%d", m.columns, m.rows) }

func (m mesh) routers() int { return m.columns * m.rows }

// neighbours are ascending.
func (m mesh) neighbours(at int) []int {
	return slices.DeleteFunc([]int{at - m.columns, at - 1, at + 1, at + m.columns}, func(to int) bool {
		return to < 0 || to >= m.routers() || to/m.columns != at/m.columns && to%m.columns != at%m.columns
	})
}

// cables gives each once, from its lower end.
func (m mesh) cables(yield func(from, to int) bool) {
	for from := range m.routers() {
		for _, to := range m.neighbours(from) {
			if from < to && !yield(from, to) {
				return
			}
		}
	}
}

// next is the router after at on the XY route, or at itself at the end.
func (m mesh) next(at, dest int) int {
	if dx := cmp.Compare(dest%m.columns, at%m.columns); dx != 0 {
		return at + dx
	}
	return at + m.columns*cmp.Compare(dest, at)
}

// mixed is next, but goes along y first to every third destination, and so can deadlock.
func (m mesh) mixed(at, dest int) int {
	if dy := cmp.Compare(dest/m.columns, at/m.columns); dy != 0 && dest%3 == 0 {
		return at + m.columns*dy
	}
	return m.next(at, dest)
}

// port counts from 2, and is 1, that of the host, if to is no neighbour.
func (m mesh) port(at, to int) int { return 2 + slices.Index(m.neighbours(at), to) }

// input writes the files of one design into dir.
type input func(dir string, m mesh) error

type printer func(format string, args ...any)

// writeText holds little in memory, since Linux counts a parent's peak in that of its children.
func writeText(path string, write func(printf printer)) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	write(func(format string, args ...any) { _, _ = fmt.Fprintf(out, format, args...) })
	return errors.Join(out.Flush(), file.Close())
}

// The keys of design files.
const (
	yx      = "routing: yx"
	twoPath = "routing: hamiltonian\nmulticast: {method: two-path, ejection: 2}"
	replies = `routing: xy
classes:
  - {name: request, causes: reply, network: 0}
  - {name: reply, to: sender, network: 1}`
	directory = `routing: xy
protocol: directory
classes: {request: {network: 0}, forward: {network: 1}, response: {network: 2}}`
)

// withKeys is a design file with the mesh as its topology.
func withKeys(name, keys string) input {
	return func(dir string, m mesh) error {
		return writeText(filepath.Join(dir, name), func(printf printer) { printf("topology: %v\n%s\n", m, keys) })
	}
}

func example(name string) input {
	return func(dir string, _ mesh) error { return copyExample(name)(dir) }
}

// graphFile has a text for each router and one for each cable, between a head and a foot.
func graphFile(path string, m mesh, head, router, cable, foot string) error {
	return writeText(path, func(printf printer) {
		printf("%s\n", head)
		for at := 0; router != "" && at < m.routers(); at++ {
			printf(router+"\n", at)
		}
		for from, to := range m.cables {
			printf(cable+"\n", from, to)
		}
		printf("%s\n", foot)
	})
}

func edgeList(dir string, m mesh) error {
	return graphFile(filepath.Join(dir, "mesh.edges"), m, "", "", "r%d r%d", "")
}

func dotGraph(dir string, m mesh) error {
	return graphFile(filepath.Join(dir, "mesh.dot"), m, "graph {", "r%d", "r%d -- r%d", "}")
}

func gmlGraph(dir string, m mesh) error {
	return graphFile(filepath.Join(dir, "mesh.gml"), m, "graph [", "node [ id %d ]", "edge [ source %d target %d ]", "]")
}

func graphML(dir string, m mesh) error {
	return graphFile(filepath.Join(dir, "mesh.graphml"), m, `<graphml><graph edgedefault="undirected">`,
		`<node id="r%d"/>`, `<edge source="r%d" target="r%d"/>`, "</graph></graphml>")
}

func anynet(dir string, m mesh) error {
	return graphFile(filepath.Join(dir, "mesh.anynet"), m, "", "router %d node %[1]d", "router %d router %d", "")
}

func xyTable(dir string, m mesh) error {
	return writeText(filepath.Join(dir, "xy.csv"), func(printf printer) {
		printf("at,dest,next\n")
		for at := range m.routers() {
			for dest := range m.routers() {
				if at != dest {
					printf("r%d,r%d,r%d\n", at, dest, m.next(at, dest))
				}
			}
		}
	})
}

func pathList(name string, next func(m mesh, at, dest int) int) input {
	return func(dir string, m mesh) error {
		return writeText(filepath.Join(dir, name), func(printf printer) {
			for source := range m.routers() {
				for dest := range m.routers() {
					for at := source; at != dest; at = next(m, at, dest) {
						printf("r%d ", at)
					}
					if source != dest {
						printf("r%d\n", dest)
					}
				}
			}
		})
	}
}

func meshTrace(dir string, m mesh) error {
	const packetsOfEach = 200
	return writeTrace(filepath.Join(dir, "trace.csv.gz"), m.routers(), packetsOfEach*m.routers())
}

// meshModule is the example of a Verilog module. Yosys counts in its time.
func meshModule(dir string, m mesh) error {
	const keys = `routing:
  verilog: xy.v
  top: xy
  parameters: {W: 6}
  ports: [local, +x, -x, +y, -y]
  inputs: {x: p.x, y: p.y, dest_x: p.dest.x, dest_y: p.dest.y}
  take: request[port]`
	if _, err := exec.LookPath("yosys"); err != nil {
		return fmt.Errorf("%w: needs yosys", errSkipped)
	}
	return errors.Join(copyExample("verilog/xy.v")(dir), withKeys("xy.yaml", keys)(dir, m))
}

// bookSimMesh is the nearest square, as BookSim has no other mesh.
func bookSimMesh(dir string, m mesh) error {
	return writeText(filepath.Join(dir, "booksim.cfg"), func(printf printer) {
		printf("topology = mesh; k = %.0f; n = 2; routing_function = dor; num_vcs = 2;\n", math.Sqrt(float64(m.routers())))
	})
}

func noximMesh(dir string, m mesh) error {
	return writeText(filepath.Join(dir, "noxim.yaml"), func(printf printer) {
		printf("mesh_dim_x: %d\nmesh_dim_y: %d\nn_virtual_channels: 1\nrouting_algorithm: XY\n", m.columns, m.rows)
	})
}

// gem5Mesh gets XY from the weights of its links, as gem5's own Mesh_XY does.
func gem5Mesh(dir string, m mesh) error {
	const net = "system.ruby.network"
	return writeText(filepath.Join(dir, "config.ini"), func(printf printer) {
		printf("[root]\ntype=Root\n")
		var routers, external, internal []string
		section := func(list *[]string, kind string) {
			*list = append(*list, fmt.Sprint(net, ".", kind, len(*list)))
			printf("[%s]\n", (*list)[len(*list)-1])
		}
		for at := range m.routers() {
			section(&routers, "routers")
			printf("router_id=%d\n", at)
			section(&external, "ext_links")
			printf("ext_node=system.ruby.l1_cntrl%d\nint_node=%s\n", at, routers[at])
		}
		for at := range m.routers() {
			for _, to := range m.neighbours(at) {
				weight := 2
				if to/m.columns == at/m.columns {
					weight = 1
				}
				section(&internal, "int_links")
				printf("src_node=%s\ndst_node=%s\nweight=%d\n", routers[at], routers[to], weight)
			}
		}
		printf("[%s]\ntype=GarnetNetwork\nnum_rows=%d\nnumber_of_virtual_networks=3\n", net, m.rows)
		printf("routing_algorithm=0\nvcs_per_vnet=2\nrouters=%s\next_links=%s\nint_links=%s\n",
			strings.Join(routers, " "), strings.Join(external, " "), strings.Join(internal, " "))
	})
}

func floogenMesh(algorithm string) input {
	const config = `name: mesh
network_type: axi
routing: {route_algo: %s}
protocols:
  - {name: in, protocol: AXI4, data_width: 64, addr_width: 48, id_width: 4}
  - {name: out, protocol: AXI4, data_width: 64, addr_width: 48, id_width: 2}
endpoints:
  - {name: tile, array: [%[2]d, %[3]d], addr_range: {base: 0, size: 4096},
     mgr_port_protocol: [in], sbr_port_protocol: [out]}
routers:
  - {name: r, array: [%[2]d, %[3]d], degree: 5}
connections:
  - {src: tile, dst: r, src_range: [[0, %[4]d], [0, %[5]d]], dst_range: [[0, %[4]d], [0, %[5]d]], dst_dir: Eject}
`
	return func(dir string, m mesh) error {
		return writeText(filepath.Join(dir, "floogen-"+algorithm+".yml"), func(printf printer) {
			printf(config, strings.ToUpper(algorithm), m.columns, m.rows, m.columns-1, m.rows-1)
		})
	}
}

// subnetDumps has one host on each switch. The LIDs of the switches come first.
func subnetDumps(dir string, m mesh) error {
	const switches, hosts = 0x2c90300a00000, 0x2c90300b00000 // GUIDs
	n := m.routers()
	cabling := writeText(filepath.Join(dir, "infiniband", "ibnetdiscover.txt"), func(printf printer) {
		for at := range n {
			own, host := switches+int64(at), hosts+2*int64(at)
			printf("Switch\t8 \"S-%016x\"\t\t# \"sw%d\" base port 0 lid %d lmc 0\n", own, at, at+1)
			printf("[1]\t\"H-%016x\"[1](%x) \t\t# \"h%d\" lid %d 4xSDR\n", host, host+1, at, n+at+1)
			for _, to := range m.neighbours(at) {
				printf("[%d]\t\"S-%016x\"[%d]\t\t# \"sw%d\" lid %d 4xSDR\n",
					m.port(at, to), switches+int64(to), m.port(to, at), to, to+1)
			}
			printf("\nCa\t1 \"H-%016x\"\t\t# \"h%d\"\n", host, at)
			printf("[1](%x) \t\"S-%016x\"[1]\t\t# lid %d lmc 0 \"sw%d\" lid %d 4xSDR\n\n", host+1, own, n+at+1, at, at+1)
		}
	})
	return errors.Join(cabling, writeText(filepath.Join(dir, "infiniband", "opensm.fdbs"), func(printf printer) {
		for at := range n {
			printf("dump_ucast_routes: Switch 0x%016x\nLID    : Port : Hops : Optimal\n", switches+int64(at))
			for i := range 2 * n {
				port := m.port(at, m.next(at, i%n))
				if i == at {
					port = 0
				}
				printf("0x%04X : %03d  : 01   : yes\n", i+1, port)
			}
		}
	}))
}

// routeDumps is what ip route prints on switches that each have one prefix.
func routeDumps(dir string, m mesh) (err error) {
	// address is that of at on its cable to another switch.
	address := func(at, to int) string {
		return fmt.Sprintf("172.%d.%d.%d", 16+min(at, to)/256, min(at, to)%256,
			2*m.port(min(at, to), max(at, to))+max(0, cmp.Compare(at, to)))
	}
	for at := 0; at < m.routers() && err == nil; at++ {
		err = writeText(filepath.Join(dir, "ethernet", fmt.Sprint("sw", at, ".routes.txt")), func(printf printer) {
			for dest := range m.routers() {
				printf("10.%d.%d.0/24 ", dest/256, dest%256)
				if to := m.next(at, dest); to != at {
					printf("via %s dev swp%d proto bgp metric 20\n", address(to, at), m.port(at, to))
				} else {
					printf("dev vlan1 proto kernel scope link src 10.%d.%d.1\n", at/256, at%256)
				}
			}
			for _, to := range m.neighbours(at) {
				printf("%s/31 dev swp%d proto kernel scope link src %s\n",
					address(min(at, to), max(at, to)), m.port(at, to), address(at, to))
			}
		})
	}
	return err
}
