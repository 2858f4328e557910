#!/bin/bash
# Subshells, pipelines, traps, a killed job, a coprocess and a here-document.
trap 'echo "caught USR1"' USR1
for status in {40..59}; do
    (exit "$status")
    echo "subshell $?"
done
total=0
for ((i = 0; i < 2000; i++)); do
    total=$((total + i % 7))
done
echo "total $total"
seq 1000 | sort -r | head -n 3 | tr '\n' ' '
kill -USR1 $$
sh -c 'kill -TERM $$' &
wait $!
echo "job $?"
coproc cat
echo "through a coprocess" >&"${COPROC[1]}"
read -r line <&"${COPROC[0]}"
diff <(echo "$line") - <<<"through a coprocess" && echo finished
