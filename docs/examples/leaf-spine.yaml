# A topology from a DOT file. Only the leaves send, so every shortest path goes up
# and then down, and no cycle forms.
topology: leaf-spine.dot
routing: minimal
expect: safe
