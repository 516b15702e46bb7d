# Two leaves and a spine, with hosts that are not routers. Only the listed flows
# are checked. It is safe.
topology:
  links:
    - leaf1 <-> spine
    - leaf2 <-> spine
endpoints:
  - {name: cpu0, at: leaf1}
  - {name: cpu1, at: leaf1}
  - {name: memory, at: leaf2, addresses: [bank0, bank1]}
routing: shortest
switching: cut-through
traffic:
  - cpu0 <-> memory
  - cpu1 -> bank1
expect: safe
