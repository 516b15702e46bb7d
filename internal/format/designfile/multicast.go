package designfile

// Multicast is the multicast traffic of a design.
type Multicast struct{}

func (f *File) multicastKeys() []key { return nil }
