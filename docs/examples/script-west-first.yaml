# An adaptive routing as a script. It is safe.
topology: mesh:4x4
routing: west-first.star
expect: safe
