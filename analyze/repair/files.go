package repair

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

// ListingFor gives the Options.As that a fix needs, to be written at path.
func ListingFor(path string) (as string, err error) {
	switch ext := strings.ToLower(filepath.Ext(path)); {
	case ext == design.Table, ext == design.Paths:
		return ext, nil
	case design.IsVerilog(path):
		return design.Table, nil
	case ext == ".yaml", ext == ".yml":
		return "", nil
	}
	return "", fmt.Errorf("-o %s: name a design (.yaml), a table (.csv), a path list (.paths) or a Verilog module (.v)", path)
}

// Files gives what holds a fix at path. file is what the design was built from. A nil fix gives the design as it is.
func (f *Fix) Files(ctx context.Context, path string, file designfile.File) ([]files.Output, error) {
	listsPairs := design.ListingKind(&file) == design.Paths && !file.Traffic.Given() && !design.Layered(&file)
	if f != nil {
		f.Amend(&file)
	}
	// The verdicts that were expected are those of the design before its fix.
	file.Expect = designfile.Expect{}
	as, err := ListingFor(path)
	switch {
	case as == "":
		return design.Files(path, file), err
	case design.IsVerilog(path):
		return design.VerilogFiles(ctx, path, f.After.Design, &file)
	case f.listing == nil:
		return nil, fmt.Errorf("-o %s: a fix by %s is more than routes; name a .yaml file", path, f.By)
	case as == design.Table && listsPairs:
		err = f.serveAllPairs(ctx, path)
	}
	return []files.Output{f.listing.File(path)}, err
}

// serveAllPairs refuses a table that is safe only for the pairs of the path list that it replaces.
func (f *Fix) serveAllPairs(ctx context.Context, path string) error {
	d := f.After.Design.Copy()
	d.Traffic = routing.Traffic{}
	all, err := analyze.Check(ctx, d, analyze.Options{NoStarvation: true})
	if err != nil || all.Verdict == analyze.Safe {
		return err
	}
	return fmt.Errorf("-o %s: the fix holds only for the listed pairs, and a table cannot say who sends; "+
		"name a .yaml or a .paths file", path)
}
