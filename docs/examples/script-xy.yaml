# XY as a script. It is safe on a mesh of any size.
topology: mesh:4x4
routing: xy.star
expect: safe
