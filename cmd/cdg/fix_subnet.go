package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/cdg/cdg/analyze/repair"
	"github.com/cdg/cdg/analyze/repair/subnet"
	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/report"
	"github.com/cdg/cdg/internal/text"
)

// subnetProduct is what -o asks of a subnet's fix: nothing, a folder, or the files of one kind of repair.
type subnetProduct struct {
	folder string
	by     repair.Kind
	// names has the usual name of each file, and paths where it goes.
	names, paths []string
}

// planSubnetProduct refuses, before the search, a value of -o that cannot be written.
func planSubnetProduct(plan *files.Plan, path string) (subnetProduct, error) {
	info, err := os.Stat(path)
	ext := strings.ToLower(filepath.Ext(path))
	stem := path[:len(path)-len(filepath.Ext(path))]
	lanes := []string{subnet.PathSLs, subnet.SLToVL}
	switch {
	case path == "":
		return subnetProduct{}, nil
	case err == nil && info.IsDir(), err != nil && ext == "":
		return subnetProduct{folder: path}, plan.AddFolder(path)
	case ext == ".dump", ext == ".lfts":
		return subnetProduct{"", subnet.Tables, []string{subnet.LFTs}, []string{path}}, plan.Add(path)
	case ext == ".fdbs":
		return subnetProduct{"", subnet.Tables, []string{subnet.FDBs}, []string{path}}, plan.Add(path)
	case ext == ".psl":
		return subnetProduct{"", subnet.SLs, lanes, []string{path, stem + ".slvl"}}, plan.AddBeside(path, stem+".slvl")
	case ext == ".slvl":
		return subnetProduct{"", subnet.SLs, lanes, []string{stem + ".psl", path}}, plan.AddBeside(path, stem+".psl")
	}
	return subnetProduct{}, fmt.Errorf("-o %s: the fix of a fabric is tables (.dump or .fdbs), path SLs (.psl), "+
		"or a folder (a name that ends in /)", path)
}

// fixSubnet repairs a subnet under its own tables.
func (r *fixRun) fixSubnet(ctx context.Context, routed subnet.Routed) error {
	p, err := planSubnetProduct(&r.con.files, r.Product)
	if err := cmp.Or(err, r.Routers.fitSubnet()); err != nil {
		return err
	}
	if p.by != "" {
		for _, by := range r.options.By {
			if subnet.Kind(by) != p.by {
				return fmt.Errorf("--by %s cannot apply: %s holds a fix by %s; "+
					"a folder holds any", by, p.paths[0], p.by)
			}
		}
		r.options.By, routed.Alone = []repair.Kind{p.by}, true
	}
	result, err := subnet.Find(ctx, routed, r.options)
	if err != nil {
		return files.At(r.design.Name, 0, err)
	}
	defer result.Close()
	r.ask.Example = "fixed/"
	if len(result.Fixes) > 0 {
		err = r.deliverSubnet(p, routed, result)
	}
	return r.finish(ctx, result.Result, err)
}

// deliverSubnet writes the first fix of a subnet.
func (r *delivery) deliverSubnet(p subnetProduct, routed subnet.Routed, result *subnet.Result) (err error) {
	if r.path == "" {
		return nil
	}
	written := cmp.Or(p.folder, strings.Join(p.paths, " and "))
	r.ask.Recheck = r.repaired(p, result.NewTrees(), routed.Facts.Adaptive.Possible()).args()
	if p.folder != "" {
		p.names = result.Names()
		p.paths = text.Each(p.names, func(name string) string { return filepath.Join(p.folder, name) })
	}
	var products []files.Output
	absolute := map[string]string{}
	for i, name := range p.names {
		products = append(products, result.File(name, p.paths[i]))
		if absolute[name], err = filepath.Abs(p.paths[i]); err != nil {
			return err
		}
	}
	if err := r.con.files.Write(products...); err != nil {
		return err
	}
	r.ask.Written = written
	for _, step := range result.Load(absolute) {
		r.ask.Load = append(r.ask.Load, report.Step(step))
	}
	return nil
}

// repaired names the subnet with what was written.
func (r *delivery) repaired(p subnetProduct, newTrees, turnsStatic bool) subject {
	s, keys := r.subject.with("vcs"), r.file.Dumps // the files fix the lanes
	if turnsStatic && p.folder == "" {             // a folder says so in its opensm.conf
		s = s.with("adaptive", "off")
	}
	switch {
	case p.by == subnet.SLs:
		return s.with("path-sls", p.paths[0]).with("sl2vl", p.paths[1])
	case p.by == subnet.Tables && newTrees:
		s = s.with("multicast", os.DevNull) // the dumped trees go with the old tables
		fallthrough
	case p.by == subnet.Tables:
		return s.with("routing").with("tables", p.paths[0])
	}
	for _, name := range []string{"routing", "subnet", "tables", "multicast", "path-sls", "sl2vl"} {
		s = s.with(name)
	}
	s.arg = p.folder
	if keys.SwitchPaths != nil {
		s = s.with("switch-paths", strconv.FormatBool(*keys.SwitchPaths))
	}
	return s.with("reply-sl", keys.ReplySL.Value).with("lmc", keys.LMC.Value)
}
