# A solver for trialgrid. Put your own program, in any language, in the place of this hill climber.
state=$1 evaluations=$2 step=$3

cost=1000 count=0
while [ "$count" -lt "$evaluations" ]; do
    count=$((count + 1))
    state=$((state * 48271 % 2147483647))
    other=$((cost + state % (2 * step + 1) - step))
    if [ "${other#-}" -lt "$cost" ]; then
        cost=${other#-}
        # Such a line is a point of the convergence plot.
        echo "{\"cost\": $cost, \"evaluations\": $count}"
    fi
done
# The last line is the answer. A plain number would do as the cost.
echo "{\"cost\": $cost, \"evaluations\": $count}"
