#!/usr/bin/env bash
# Runs a command while a one-node Slurm listens on loopback. Needs root, slurm-wlm and munge.
set -euo pipefail

# The daemons bind to the address of the host's name, so they get a name that is loopback.
if [ "$(hostname)" != localhost ]; then
    exec unshare --uts bash -c 'hostname localhost && exec "$0" "$@"' "$0" "$@"
fi
getent ahostsv4 localhost | grep -q '^127\.' || { echo "localhost is not loopback" >&2; exit 1; }

scratch=$(mktemp -d)
daemons=()
trap 'kill "${daemons[@]}" 2>/dev/null; wait; rm -rf "$scratch"' EXIT
chmod 755 "$scratch"
mkdir "$scratch"/{munge,state,spool}
export SLURM_CONF=$scratch/slurm.conf
cat > "$SLURM_CONF" <<END
ClusterName=trialgrid
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$scratch/munge/socket
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/controller.pid
SlurmdPidFile=$scratch/node.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
MailProg=/bin/true
ReturnToService=2
MaxArraySize=5
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=short Nodes=ALL Default=YES State=UP
PartitionName=brief Nodes=ALL MaxTime=1 State=UP
END

mungekey --create --keyfile="$scratch/munge/key"
munged --foreground --origin=127.0.0.1 --socket="$scratch/munge/socket" \
    --key-file="$scratch/munge/key" --pid-file="$scratch/munge/pid" \
    --seed-file="$scratch/munge/seed" > "$scratch/munge.log" 2>&1 &
daemons+=($!)
for _ in $(seq 50); do [ -S "$scratch/munge/socket" ] || sleep 0.1; done
slurmctld -D -c > "$scratch/controller.log" 2>&1 &
daemons+=($!)
slurmd -D -N localhost > "$scratch/node.log" 2>&1 &
daemons+=($!)

for _ in $(seq 60); do
    if [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ]; then
        "$@"
        exit
    fi
    sleep 1
done
tail "$scratch"/*.log >&2
exit 1
