package verify

// stock hands out items from large blocks, which it uses again after a reset.
type stock[T any] struct {
	blocks      [][]T
	block, used int // the block in use, and its items that are taken
}

// take gives n items, which still have their last values.
func (s *stock[T]) take(n int) []T {
	for ; s.block < len(s.blocks); s.block, s.used = s.block+1, 0 {
		if free := s.blocks[s.block][s.used:]; len(free) >= n {
			s.used += n
			return free[:n:n]
		}
	}
	s.blocks = append(s.blocks, make([]T, max(n, 64<<min(s.block, 8))))
	return s.take(n)
}

func (s *stock[T]) reset() { s.block, s.used = 0, 0 }
