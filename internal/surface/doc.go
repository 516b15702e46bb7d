// Package surface holds the tests of what the library promises: the listing of
// every exported name, and the program in the manual, built as a module of its own.
package surface
