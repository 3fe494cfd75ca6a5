#!/usr/bin/env bash
# Runs train_rllib.py on a Ray cluster of two nodes on this machine, with one env runner on each.
# Ray binds the machine's outside address even when given 127.0.0.1, so the cluster gets a network namespace
# with only loopback, and a process namespace that takes every Ray process with it when this script ends.
# Needs Linux, unshare and ip. Usage: ray_two_nodes.sh VIRTUAL_ENVIRONMENT [arguments of train_rllib.py]
set -euo pipefail
if [[ $1 != --inside ]]; then
    exec unshare --map-root-user --net --pid --fork --kill-child --mount-proc bash "$0" --inside "$@"
fi
shift
export PATH="$(cd "$1" && pwd)/bin:$PATH" RAY_USAGE_STATS_ENABLED=0
shift
RAY_AUTH_TOKEN=$(python -c "import secrets; print(secrets.token_hex(32))")  # Shared by the nodes, for this run only.
export RAY_AUTH_TOKEN
ip link set lo up
node=(--node-ip-address=127.0.0.1 --num-cpus=1 --object-store-memory=300000000 --disable-usage-stats)
ray start --head --port=6379 --include-dashboard=false "${node[@]}"
ray start --address=127.0.0.1:6379 "${node[@]}"
python "$(dirname "$0")/train_rllib.py" --address 127.0.0.1:6379 --runners 2 "$@"
