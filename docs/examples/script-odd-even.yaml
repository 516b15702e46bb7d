# A script that reads the incoming channel. It is safe.
topology: mesh:5x5
routing: odd-even.star
expect: safe
