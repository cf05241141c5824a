#!/bin/sh
# A simulated solver. Its first argument chooses what it reports, and its parameter `name` only
# tells its cells apart. All numbers are whole, so every shell gives the same.

# Replaces `hash` by another number below 2^32.
mix() {
    hash=$(((hash ^ hash >> 16) * 73244475 & 4294967295))
    hash=$(((hash ^ hash >> 16) * 73244475 & 4294967295))
    hash=$((hash ^ hash >> 16))
}

# Sets `noise` to a bell-shaped number between -382 and 382, with a standard deviation of 128.
draw() {
    mix
    noise=$(((hash & 255) + (hash >> 8 & 255) + (hash >> 16 & 255) - 382))
}

while read -r request; do
    trial=${request#*\"trial\":\"} seed=${request#*\"seed\":} name=${request#*\"name\":}
    trial=${trial%%\"*} seed=${seed%%[!0-9]*} name=${name%%[!0-9]*}
    hash=$((seed ^ name * 1013904223 & 4294967295))
    draw
    case $1 in
    equal) value=$((10000 + noise)) ;;
    better) value=$((10000 + noise + 64 * name)) ;;
    # The first is better by 500 in most runs, and worse by 9500 in one of twenty.
    bad-runs)
        mix
        value=$((10000 + noise + (name == 1 ? (hash % 20 == 0 ? 9500 : -500) : 0)))
        ;;
    # Times have a noise of 2.6%. The machine starts each run within 3% of its usual speed, and
    # wanders around that from trial to trial, by about 1.5%.
    times)
        value=$((10000 + 2 * noise))
        draw
        usual=${usual:-$((10000 + hash % 601 - 300))}
        wander=$((${wander:-0} * 19 / 20 + noise * 3 / 8))
        value=$((value * (usual + wander) / 10000))
        ;;
    esac
    echo "{\"trial\":\"$trial\",\"$2\":$value}"
done
