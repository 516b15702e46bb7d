package designfile

// Partitions divide a machine into boxes, each with a job of its own.
type Partitions struct{}

func (f *File) partitionKeys() []key { return nil }
