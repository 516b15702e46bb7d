# A script whose sources choose between two states. It is safe.
topology: mesh:4x4
routing: o1turn.star
expect: safe
