package infiniband

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

// membership is what opensm-sa.dump says of a multicast LID, which several groups may share.
type membership struct {
	sls   levels
	ports map[*port]bool
	// aliased says that a member has a GUID of no port, as a virtual function does, and so may be anywhere.
	aliased bool
}

//nolint:gochecknoglobals // constants, of types that Go has no constants for
var (
	groupRecord  = pattern(`^MC~Group~0x([c-f][0-9a-f]{3})\b.*\bsl_flow_hop=0x([0-9a-f]{8})~`)
	memberRecord = pattern(`^mcm_port:~+port_gid=0x[0-9a-f]{16}:0x([0-9a-f]{16})~`)
	ofGroups     = pattern(`^(MC~|mcm_)`)
)

// members reads the SL and the members of each group from opensm-sa.dump.
func (r *reader) members(ctx context.Context) error {
	dumps := r.everywhere(membersRole)
	if len(dumps) == 0 {
		dumps = beside(r.Disk, r.Multicast, membersRole)
	}
	for _, d := range dumps {
		if r.joined == nil {
			r.joined = map[lid]*membership{}
		}
		if err := readLines(ctx, r.Disk, d.path, r.parseMembers); err != nil {
			return err
		}
		r.use(membersRole, d.path)
	}
	return nil
}

func (s *Subnet) parseMembers(l *lines) {
	ports := map[guid]*port{}
	for _, p := range s.hosts {
		ports[p.guid] = p
	}
	var group *membership
	for l.next() {
		if m := groupRecord().FindSubmatch(l.text); m != nil {
			address := lid(hexOf(m[1]))
			if s.joined[address] == nil {
				s.joined[address] = &membership{ports: map[*port]bool{}}
			}
			group = s.joined[address]
			group.sls |= 1 << (hexOf(m[2]) >> 28)
		} else if m := memberRecord().FindSubmatch(l.text); m != nil && group != nil {
			if p := ports[hexOf(m[1])]; p != nil {
				group.ports[p] = true
			} else {
				group.aliased = true
			}
		} else if ofGroups().Match(l.text) {
			l.failf("the line is cut off, or is not a group or its member as OpenSM writes them; " +
				"copy opensm-sa.dump again")
		}
	}
}

// levelsOf is the SLs of a group. Without opensm-sa.dump that is OpenSM's default.
func (s *Subnet) levelsOf(group lid) levels {
	if joined := s.joined[group]; joined != nil {
		return joined.sls
	}
	return 1
}

// doubtUndumpedGroups doubts a group whose members are on several switches, and whose tree is in no dump.
func (s *Subnet) doubtUndumpedGroups() {
	for _, group := range slices.Sorted(maps.Keys(s.joined)) {
		switches := map[*device]bool{}
		for p := range s.joined[group].ports {
			switches[cmp.Or(p.peer, p).device] = true
		}
		dumped := slices.ContainsFunc(s.groupSets, func(t *groupTables) bool { return t.groups[group] != nil })
		if len(switches) > 1 && !dumped {
			s.doubt("hosts have joined multicast %s, whose tree is in no dump; add the output of dump_fts -M",
				groupName(group))
			return
		}
	}
}
