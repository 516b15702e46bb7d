package designfile

// Resources are the shared resources and dependencies that a design declares.
type Resources struct{}

func (f *File) resourceKeys() []key { return nil }
