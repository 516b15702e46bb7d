# A source starved by through traffic. Node 0 keeps the link from 1 to 2 full, and node 1
# may use only what is left. A fair queue makes the two take turns.
#
#   cdg sim starved-source.yaml
#   cdg sim starved-source.yaml --injection fair
topology: mesh:3
routing: dor
pattern:
  - 0 -> 2
  - 1 -> 2
load: 1
injection: through-first
expect: safe # check judges starvation only where a priority is declared
