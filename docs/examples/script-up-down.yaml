# A script that builds its tables when it is loaded. It is safe.
topology: circulant:9,steps=1+3
routing: up-down.star
expect: safe
