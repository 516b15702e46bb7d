package designfile

import (
	"fmt"
	"slices"
)

// Key is a top-level key. Its entry gives its YAML, its flag, its schema and its row in the manual.
type Key struct {
	Name, Help string
	Group      KeyGroup
	// Shown is how the help shows the value of its flag, and Short is that flag's letter, if it has one.
	Shown, Short string
	field
	rank int // moves its flag among the words of a command
}

// KeyGroup is what a key is about. Every command has the flags of each group but Run.
type KeyGroup int

// The groups.
const (
	Routes KeyGroup = iota
	FlowControl
	InfiniBand
	Offered // the traffic that the simulator offers
	Run     // the rest of a simulation
)

// Keys binds each key to its field of f, in the order of writing.
func (f *File) Keys() []Key {
	ib, sim := &f.Dumps, &f.Sim
	return []Key{
		{Name: "version", field: field{read: readVersion, write: func() string { return fmt.Sprint(" ", Version) }},
			Help: "The version of the format, which is 1."},
		{Name: "name", field: verbatim(&f.Name), Help: "A name for the reader."},
		{Name: "description", field: verbatim(&f.Description), Help: "Text for the reader."},
		{Name: "topology", field: f.topologyField(), Shown: "SPEC|FILE",
			Help: "A spec such as mesh:4x4, a file, or in place nodes and links, or lines and elements. " +
				"By default, what a table or a path list implies."},
		{Name: "endpoints", field: f.endpointsField(), Shown: "PATTERN",
			Help: "The nodes that send and receive, by a pattern such as 'gpu*'. May be repeated. " +
				"In a design file, also a list of hosts in place of those of the topology."},
		{Name: "roots", field: ref(&f.Roots), Shown: "FILE|PATTERN",
			Help: "The top switches of a tree, for up-down: a file of their GUIDs or names, or a pattern. " +
				"By default, they are worked out from the cables."},
		{Name: "routing", field: routes(&f.Routing), Shown: "SPEC|FILE",
			Help: "A routing from cdg list, a .csv table, a .paths list, a .star script or, in a design file, " +
				"the keys of a Verilog module. " +
				"A bare topology gets minimal."},

		{Name: "subnet", Group: InfiniBand, field: ref(&ib.Subnet), Shown: "FILE", Short: "s", rank: -3,
			Help: "The topology: opensm-subnet.lst, or the output of ibnetdiscover. With it, " +
				"the design may be left out."},
		{Name: "tables", Group: InfiniBand, field: ref(&ib.Tables), Shown: "FILE|DIR", Short: "f", rank: -3,
			Help: "The unicast tables: opensm.fdbs, opensm-lfts.dump, or the output of ibroute or dump_fts."},
		{Name: "path-sls", Group: InfiniBand, field: ref(&ib.PathSLs), Shown: "FILE", Short: "c", rank: -1,
			Help: "The SL of each path, by node or by port. By default, SL 0."},
		{Name: "sl2vl", Group: InfiniBand, field: ref(&ib.SL2VL), Shown: "FILE", Short: "d", rank: -1,
			Help: "The SL-to-VL maps. By default, those that OpenSM would load."},
		{Name: "lmc", Group: InfiniBand, field: integer(&ib.LMC), Shown: "N", Short: "l", rank: -1,
			Help: "Each host port has 2^N LIDs. By default, what ibnetdiscover or opensm.conf says, or 0."},
		{Name: "switch-paths", Group: InfiniBand, field: onOff(&ib.SwitchPaths), Short: "a", rank: -1,
			Help: "Whether the paths from and to switches are used. " +
				"By default, those between hosts and switches are tried for deadlock."},
		{Name: "reply-sl", Group: InfiniBand, field: word(&ib.ReplySL), Shown: "same|own", rank: -1,
			Help: "Whether a reply has the same SL as its request, or that of its own path. By default, " +
				"both are tried."},
		{Name: "adaptive", Group: InfiniBand, field: word(&ib.Adaptive), Shown: "off|up-down|minimal|parallel",
			rank: -1,
			Help: "The ports that a switch may take beside that of its table. By default, what a .far file or " +
				"opensm.conf says; or else, on a tree of switches that can adapt, off and up-down are tried."},

		{Name: "match", field: word(&f.Match), Shown: "first|all", rank: 1,
			Help: "What table rows with different conditions mean when both match a packet. By default, an error."},
		{Name: "vnets", field: word(&f.VNets), Shown: "ordered|unordered", rank: 1,
			Help: "Whether the virtual networks of a gem5 configuration keep messages in order. By default, " +
				"each is tried."},
		{Name: "set", field: f.setField(), Shown: "KEY=VALUE",
			Help: "Give a key of a BookSim, gem5, floogen or Noxim file another value. May be repeated, " +
				"and adds to the key."},
		{Name: "vcs", field: f.vcsField(), Shown: "N", Help: "VCs on each link. By default, what the routing needs."},
		{Name: "switching", Group: FlowControl, field: word(&f.Switching), Shown: "KIND",
			Help: "wormhole (default), cut-through, store-and-forward, circuit, pipelined-circuit or bufferless."},
		{Name: "wait", Group: FlowControl, field: word(&f.Wait), Shown: "any|port|one",
			Help: "A blocked packet waits for any offered channel, for any VC of one port, or for one channel. " +
				"By default, each is tried."},
		{Name: "reuse", Group: FlowControl, field: word(&f.Reuse), Shown: "empty|tail",
			Help: "A wormhole VC is granted again when it is empty, or once the last tail has entered it. " +
				"By default, each is tried."},
		{Name: "bubble", Group: FlowControl, field: onOff(&f.Bubble),
			Help: "Bubble flow control on the rings of a torus."},
		{Name: "priority", Group: FlowControl, field: commas(&f.Priority), Shown: "POLICY", rank: 1,
			Help: "Who wins a conflict: round-robin, oldest-first, youngest-first, closest-first, farthest-first, " +
				"class, port, vc, deadline, random or golden."},
		{Name: "arbiter", Group: FlowControl, field: ref(&sim.Arbiter), Shown: "FILE", rank: 1,
			Help: "In place of priority and injection: a .star script that picks each winner in a simulation."},
		{Name: "traffic", field: f.Traffic.field(f.Traffic.read), Shown: "PATTERN|FILE",
			Help: "Who may send to whom: a pattern, a file of flows, or a logical topology such as ring or mesh:4x4. " +
				"By default, all pairs."},
		{Name: "placement", field: ref(&f.Traffic.Placement), Shown: "METHOD|FILE",
			Help: "Where the nodes of a logical topology go: identity (default), gray, hamiltonian, " +
				"interleaved or a file."},
		{Name: "forbid", field: turns(&f.Forbid), Shown: "TURN",
			Help: "Prohibit a turn: EN, three nodes or two links. May be repeated."},
		{Name: "fail", field: f.failField(), Shown: "PART",
			Help: "Take out a cable (a-b), one direction of it (a->b) or a router. May be repeated, " +
				"and adds to the key."},
		{Name: "reroute", field: ref(&f.Reroute), Shown: "SPEC|FILE",
			Help: "The routing that takes over after the failures. Without it, tables stay as they are."},
		{Name: "transition-from", field: ref(&f.TransitionFrom), Shown: "OLD_DESIGN",
			Help: "Cover every mix of this older routing or design with the new one, " +
				"as routers switch over one at a time."},
		{Name: "protocol", field: f.protocolField(), Shown: "axi|chi|directory",
			Help: "Ready-made message classes, which the key classes may put on networks and planes."},
		{Name: "dma", field: f.dmaField(), Shown: "ENDPOINT",
			Help: "A manager that writes what it reads, in a floogen file or under protocol axi. May be repeated."},
		{Name: "classes", field: filled(bind(&f.Classes, readClasses, writeClasses)),
			Help: "Message classes, such as requests and replies: a list, or a mapping from their names."},
		{Name: "partitions", field: filled(listOf(&f.Partitions.Jobs, readJob, Job.yaml)),
			Help: "Boxes of the machine, each with a job and its routing."},
		{Name: "jobs", field: commas(&f.Partitions.Chosen), Shown: "JOB,...",
			Help: "The jobs of a design with partitions that run. By default, every set that can run together."},
		{Name: "multicast", field: f.multicastField(), Shown: "METHOD|FILE", Short: "m", rank: -2,
			Help: "Add multicast traffic: tree, two-path or copies. For an InfiniBand fabric, " +
				"the file of its multicast tables."},
		{Name: "resources", field: listOf(&f.Resources.Shared, readResource, Resource.yaml),
			Help: "Shared arbiters or bridges, which packets hold to cross some links or routers."},
		{Name: "dependencies", field: listOf(&f.Resources.Dependencies, readDependency, Dependency.yaml),
			Help: "Waits that the routing does not show: " +
				"a packet that holds one channel or resource may wait for another."},

		{Name: "pattern", Group: Offered, field: sim.Pattern.field(sim.Pattern.readPattern), Shown: "PATTERN|FILE",
			Help: "uniform, transpose, bitcomp, bitrev, shuffle, tornado, neighbour, " +
				"hotspot[:ENDPOINT] or a file of flows."},
		{Name: "trace", Group: Run, field: ref(&sim.Trace), Shown: "FILE",
			Help: "In place of a pattern: timed packets in CSV, or a traffic table of Noxim."},
		{Name: "load", Group: Offered, field: commas(&sim.Load), Shown: "FLITS",
			Help: "The flits that each source offers in a cycle, above 0 and at most 1."},
		{Name: "batch", Group: Run, field: commas(&sim.Batch), Shown: "N",
			Help: "In place of a load: the packets that each flow, or under uniform each source, " +
				"has at the start (default 1)."},
		{Name: "packet", Group: Offered, field: commas(&sim.Packet), Shown: "N,CLASS=N,...",
			Help: "Flits in a packet (default 4; 1 without buffers), and in those of some classes."},
		{Name: "buffer", Group: Offered, field: commas(&sim.Buffer), Shown: "N",
			Help: "Flits in a VC's buffer (default 8)."},
		{Name: "multicast-share", Group: Run, field: commas(&sim.MulticastShare), Shown: "SHARE",
			Help: "The share of packets that are multicasts, from 0 to 1 (default 0.1; " +
				"0 with a pattern other than uniform)."},
		{Name: "injection", Group: FlowControl, field: commas(&sim.Injection), Shown: "KIND", rank: 1,
			Help: "How a source fares against through traffic: through-first, fair or throttle."},
		{Name: "last-resort", Group: Run, field: commas(&sim.LastResort), Shown: "LIST",
			Help: "The VCs, such as those of an escape, that a head takes only if no other is free."},
		{Name: "recovery", Group: Run, field: commas(&sim.Recovery), Shown: "discard|reroute",
			Help: "Break each deadlock, go on, and report the cost. By default the run ends."},
		{Name: "cycles", Group: Run, field: commas(&sim.Cycles), Shown: "N",
			Help: "Cycles to measure, or the most that a batch or a trace is given. " +
				"By default, until the outcome is clear."},
		{Name: "warmup", Group: Run, field: commas(&sim.Warmup), Shown: "N",
			Help: "Cycles before those, under a load (default 1000) or a trace (default 0)."},
		{Name: "seed", Group: Run, field: commas(&sim.Seed), Shown: "N",
			Help: "The seed of the random choices (default 1)."},
		{Name: "seeds", Group: Run, field: commas(&sim.Seeds), Shown: "N",
			Help: "Run N seeds, counting up from --seed."},
		{Name: "max-age", Group: Run, field: commas(&sim.MaxAge), Shown: "CYCLES",
			Help: "The age at which a packet that keeps moving is flagged as livelocked."},
		{Name: "patience", Group: Run, field: commas(&sim.Patience), Shown: "N",
			Help: "How often in a row a packet may be passed over before it is starved (default 500)."},
		{Name: "router-delay", Group: Run, field: commas(&sim.RouterDelay), Shown: "CYCLES",
			Help: "The time of a head in a router (default 4)."},
		{Name: "link-delay", Group: Run, field: commas(&sim.LinkDelay), Shown: "CYCLES",
			Help: "The time of a flit on a link (default 1)."},
		{Name: "delays", Group: Run, field: commas(&sim.Delay), Shown: "STAGE=N,...",
			Help: "Delays by stage: route, vc, switch, crossbar, link, credit, host."},
		{Name: "self-traffic", Group: Run, field: onOff(&sim.SelfTraffic), Help: "Let an endpoint send to itself too."},

		{Name: "expect", field: bind(&f.Expect, readExpect, Expect.yaml),
			Help: "The verdict that cdg check demands of the design, or of each property. " +
				"A property left out must be safe."},
		{Name: "limits", field: bind(&f.Limits, readLimits, func(l Limits) string { return section(l.keys()) }),
			Help: "Caps on VCs and hops that cdg check enforces."},
		{Name: "simulate", field: field{read: f.readSimulate, write: on(&f.Simulate.On).write},
			Help: "Make cdg check simulate too: true, or the simulator's keys."},
		{Name: "changes", field: listOf(&f.Changes, readChange, Change.yaml), Help: "Repairs, applied in order."},
	}
}

// keys gives the keys of some groups, or with none all keys, to be read and written.
func (f *File) keys(groups ...KeyGroup) (keys []key) {
	for _, k := range f.Keys() {
		if groups == nil || slices.Contains(groups, k.Group) {
			keys = append(keys, key{k.Name, k.field})
		}
	}
	return keys
}

// given names the keys that have a flag and a value.
func (f *File) given() (names []string) {
	for _, k := range f.flagged() {
		if k.write() != "" {
			names = append(names, k.Name)
		}
	}
	return names
}
