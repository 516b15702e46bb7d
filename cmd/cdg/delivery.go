package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/cdg/cdg/analyze/measure"
	"github.com/cdg/cdg/analyze/repair"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/report"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

// routerFlags say what the routers can hold.
type routerFlags struct {
	RoutesBy measure.RoutesBy `placeholder:"KIND" help:"What a router may look at: destination, input, source or header. The input is the port and the VC."`
	VCChange []string         `name:"vc-change" sep:"none" placeholder:"anywhere|never|LINK" help:"Where a packet may change its VC. A link is one that it may enter on another; repeat for more."`
}

func (f *routerFlags) value() repair.Routers { return repair.Routers(*f) }

func (f *routerFlags) words() (words []string) {
	if f.RoutesBy != 0 {
		words = []string{"--routes-by", f.RoutesBy.String()}
	}
	for _, where := range f.VCChange {
		words = append(words, "--vc-change="+where)
	}
	return words
}

func (f *routerFlags) fitSubnet() error {
	if f.RoutesBy > measure.ByDestination || f.VCChange != nil && !strings.EqualFold(f.VCChange[0], "never") {
		return errors.New("--routes-by and --vc-change cannot apply: " +
			"an InfiniBand switch goes by the destination, and a path keeps its SL")
	}
	return nil
}

// delivery writes what -o asks of fix and synth, and notes for the report how to check it.
type delivery struct {
	con     *console
	subject subject
	file    *designfile.File
	path    string
	ask     report.FixRequest
}

// planDesign refuses, before the search, a value of -o that cannot be written. It gives the listing that it needs.
func (r *delivery) planDesign() (as string, err error) {
	if r.path == "" {
		return "", nil
	}
	switch as, err = repair.ListingFor(r.path); {
	case err != nil:
		return "", err
	case as == "" && r.file.Routing.Value == design.Stdin:
		return "", fmt.Errorf("-o %s: the fix would refer to a table on standard input; "+
			"save the table to a file first", r.path)
	case as != "" && r.file.Changes != nil:
		return "", fmt.Errorf("-o %s: the design's changes would apply to those routes again; name a .yaml file", r.path)
	}
	return as, r.con.files.Add(r.path)
}

// deliverDesign writes a fix of before or, with none, the design as it is.
func (r *delivery) deliverDesign(ctx context.Context, before *routing.Design, fix *repair.Fix) error {
	if r.path == "" {
		return nil
	}
	products, err := fix.Files(ctx, r.path, *r.file)
	if err != nil {
		return err
	}
	var recheck subject
	for _, p := range products {
		if p.Path != r.path && err == nil {
			err = r.con.files.AddSide(r.path, p.Path)
		}
		if isYAML(p.Path) {
			recheck = subject{arg: p.Path}
		}
	}
	var expect []string
	if len(products) == 1 && !isYAML(r.path) {
		recheck = r.rerouted(before, fix)
		if r.file.Expect != (designfile.Expect{}) {
			// The design still expects the verdict of its old routing.
			expect = []string{"--expect", "safe"}
		}
	}
	if err == nil {
		err = r.con.files.Write(products...)
	}
	if err == nil {
		r.ask.Written, r.ask.Recheck = r.path, append(recheck.args(), expect...)
	}
	return err
}

// rerouted names the design with the listing that was written in place of its routing.
func (r *delivery) rerouted(before *routing.Design, fix *repair.Fix) subject {
	s := r.subject.with("routing").with("reroute").with("match")
	switch implied := !r.file.Topology.Given(); {
	case implied && r.file.Fail != nil:
		s = r.subject.with("reroute", r.path) // only the old routes name the parts that have failed
	case implied && filepath.Clean(s.arg) == filepath.Clean(r.file.Routing.Value):
		s.arg = r.path
	default:
		s = s.with("routing", r.path)
	}
	if r.file.Reroute.Line > 0 && r.file.Fail != nil {
		s = s.with("reroute", r.path)
	}
	_, had := measure.VCs(before.Network)
	statesVCs := had > 1 || r.file.VCs.Value > 0 || design.TopologyTool(r.file) != ""
	if fix.Cost.AddedBuffers > 0 && statesVCs {
		s = s.with("vcs", strconv.Itoa(fix.Cost.VCs))
	}
	if fair := fix.After.Design.Flow.Priority; fair != before.Flow.Priority {
		s = s.with("priority", fair.String())
	}
	if fix.Needs.Wait != routing.WaitOpen {
		s = s.with("wait", fix.Needs.Wait.String())
	}
	if fix.Needs.Reuse != routing.ReuseOpen {
		s = s.with("reuse", fix.Needs.Reuse.String())
	}
	return s
}
