#!/bin/sh
# Runs a command with loopback as its only network, on a system that can arrange that.
if unshare --map-root-user --net ip link set lo up 2>/dev/null; then
  exec unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
fi
echo "This system cannot take the network away, so the agents keep it. They are given no keys." >&2
exec "$@"
