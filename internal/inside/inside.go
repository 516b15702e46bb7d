// Package inside lets the packages of cdg reach parts of a public type that a
// library user must not come to rely on.
//
// The type embeds a [Part] under an unexported name. The one method of a Part is
// unexported too, so the type gains nothing that can be named outside this module,
// while [Of] can still call it.
package inside

// Part holds a value for the type that embeds it.
type Part[T any] struct{ value T }

func (p *Part[T]) part() *T { return &p.value }

// Of is the value in the Part that whole embeds.
func Of[T any](whole interface{ part() *T }) *T { return whole.part() }
