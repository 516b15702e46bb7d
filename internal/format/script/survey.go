package script

import (
	"fmt"
	"slices"

	"go.starlark.net/syntax"
)

// survey is what the rewriter knows of a script's names. It ignores scopes: a
// name stands for every variable that has it.
type survey struct {
	bound, mentioned map[string]int
	functions        map[string]*syntax.DefStmt // those of the top level whose name means nothing else
	lazy             map[string]bool            // the variables that may hold a lazy value
}

func newSurvey(file *syntax.File) (*survey, error) {
	s := &survey{map[string]int{}, map[string]int{}, map[string]*syntax.DefStmt{}, map[string]bool{}}
	var (
		err  error
		path []syntax.Node
	)
	syntax.Walk(file, func(n syntax.Node) bool {
		switch {
		case n == nil:
			path = path[:len(path)-1]
			return true
		case err != nil:
			return false
		case len(path) > maxNesting:
			at, _ := path[1].Span()
			err = syntax.Error{Pos: at, Msg: fmt.Sprintf("this statement nests deeper than the limit of %d; split it", maxNesting)}
			return false
		}
		if load, ok := n.(*syntax.LoadStmt); ok {
			err = syntax.Error{Pos: load.Load, Msg: "a script cannot load other files; put all that it needs in this one"}
		}
		path = append(path, n)
		s.count(n)
		return true
	})
	if err != nil {
		return nil, err
	}
	for _, stmt := range file.Stmts {
		if def, ok := stmt.(*syntax.DefStmt); ok && s.bound[def.Name.Name] == 1 {
			s.functions[def.Name.Name] = def
		}
	}
	// A variable that these passes miss costs only speed: what is stored in it is forced.
	for pass, known := 0, -1; pass < 8 && len(s.lazy) > known; pass++ {
		known = len(s.lazy)
		syntax.Walk(file, s.spread)
	}
	return s, nil
}

func (s *survey) count(n syntax.Node) {
	var targets []syntax.Expr
	switch n := n.(type) {
	case *syntax.Ident:
		s.mentioned[n.Name]++
	case *syntax.AssignStmt:
		targets = append(targets, n.LHS)
	case *syntax.ForStmt:
		targets = append(targets, n.Vars)
	case *syntax.ForClause:
		targets = append(targets, n.Vars)
	case *syntax.DefStmt:
		targets = append(slices.Clone(n.Params), n.Name)
	case *syntax.LambdaExpr:
		targets = n.Params
	}
	for _, target := range targets {
		syntax.Walk(target, func(n syntax.Node) bool {
			if name, ok := n.(*syntax.Ident); ok {
				s.bound[name.Name]++
			}
			return true
		})
	}
}

// spread marks the variables that n may store a lazy value in.
func (s *survey) spread(n syntax.Node) bool {
	switch n := n.(type) {
	case *syntax.AssignStmt:
		if s.mayBeLazy(n.RHS) {
			for _, name := range variables(n.LHS) {
				s.lazy[name] = true
			}
		}
	case *syntax.CallExpr:
		for i, arg := range n.Args {
			if name := s.parameter(n, i); name != "" && s.mayBeLazy(arg) {
				s.lazy[name] = true
			}
		}
	}
	return true
}

func (s *survey) mayBeLazy(e syntax.Expr) bool {
	switch e := unparen(e).(type) {
	case *syntax.Ident:
		return s.lazy[e.Name]
	case *syntax.DotExpr:
		return isCoordinate(e)
	case *syntax.IndexExpr:
		return s.mayBeLazy(e.X)
	case *syntax.UnaryExpr:
		return e.Op == syntax.MINUS && s.mayBeLazy(e.X)
	case *syntax.BinaryExpr:
		return staysLazy(e.Op) && (s.mayBeLazy(e.Y) || s.mayBeLazy(e.X))
	case *syntax.TupleExpr:
		return slices.ContainsFunc(e.List, s.mayBeLazy)
	case *syntax.CallExpr:
		return s.isAbs(e) && s.mayBeLazy(e.Args[0])
	}
	return false
}

func staysLazy(op syntax.Token) bool {
	return op == syntax.PLUS || op == syntax.PLUS_EQ || op == syntax.MINUS || op == syntax.PERCENT
}

// isCoordinate leaves out p.x and the like, as the packet's own coordinates are known.
func isCoordinate(e *syntax.DotExpr) bool {
	name, plain := e.X.(*syntax.Ident)
	return (axis(e.Name.Name) >= 0 || e.Name.Name == "coords") && (!plain || name.Name != "p")
}

func (s *survey) isAbs(e *syntax.CallExpr) bool {
	name, ok := e.Fn.(*syntax.Ident)
	return ok && name.Name == "abs" && s.bound["abs"] == 0 && len(e.Args) == 1 && positional(e.Args[0])
}

func positional(arg syntax.Expr) bool {
	switch arg := arg.(type) {
	case *syntax.BinaryExpr:
		return arg.Op != syntax.EQ
	case *syntax.UnaryExpr:
		return arg.Op != syntax.STAR && arg.Op != syntax.STARSTAR
	}
	return true
}

func (s *survey) callee(e *syntax.CallExpr) *syntax.DefStmt {
	if name, ok := e.Fn.(*syntax.Ident); ok {
		return s.functions[name.Name]
	}
	return nil
}

// parameter is the variable that is sure to receive argument i of e, or "".
func (s *survey) parameter(e *syntax.CallExpr, i int) string {
	def := s.callee(e)
	if def == nil || i >= len(def.Params) || !positional(e.Args[i]) {
		return ""
	}
	name := ""
	for _, param := range def.Params[:i+1] {
		plain, ok := param.(*syntax.Ident)
		if !ok {
			return ""
		}
		name = plain.Name
	}
	return name
}

// variables names what an assignment sets, if that is one variable or a flat tuple of them.
func variables(target syntax.Expr) []string {
	targets := []syntax.Expr{unparen(target)}
	if tuple, ok := targets[0].(*syntax.TupleExpr); ok {
		targets = tuple.List
	}
	var names []string
	for _, target := range targets {
		name, ok := target.(*syntax.Ident)
		if !ok {
			return nil
		}
		names = append(names, name.Name)
	}
	return names
}

func unparen(e syntax.Expr) syntax.Expr {
	for {
		inner, ok := e.(*syntax.ParenExpr)
		if !ok {
			return e
		}
		e = inner.X
	}
}
