# A one-way ring routed by a table. Packets move to VC 1 on the link 2->0, which
# breaks the cycle, so it is safe.
topology: uniring:3
routing: dateline.csv
vcs: 2
expect: safe
