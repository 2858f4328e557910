# shellcheck shell=dash disable=SC2016
# For busybox's shell. Every command is run through $BUSYBOX, so that each is a static program of its own.
b=$BUSYBOX
$b seq 1 2000 | $b awk '{ print $1 % 17, $1 }' > table
for key in 0 3 5 8 13; do
    $b grep "^$key " table | $b cut -d ' ' -f 2 | $b sort -rn | $b head -n 3 | $b tr '\n' ' ' | $b sed 's/ $/\n/'
done
$b sort table | $b gzip | $b gunzip | $b md5sum
$b yes | $b head -n 5 | $b wc -l
$b seq 1 20 | $b xargs -n 4 "$b" echo | $b tac
echo "reversed $($b echo inner | /bin/cat | $b rev)"
$b sleep 60 &
kill $!
wait $! 2> /dev/null
echo "killed with $?"
$b sh -c 'exit 7'
echo "status $?"
trap 'echo caught' USR1
$b kill -USR1 $$
echo finished
