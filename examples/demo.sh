#!/bin/sh
# Builds demo.c, records it, and shows who corrupted its settings. Takes the build folder.
set -eu

examples=$(cd "$(dirname "$0")" && pwd)
build=$(cd "$1" && pwd)
PATH=$build:$PATH
export PAGER=cat
mkdir -p "$build/demo"
cd "$build/demo"
cp "$examples/demo.c" .

step() {
    printf '\n# %s\n$ ' "$1"
    shift
    echo "$@"
    "$@"
}

step "An ordinary build, with no annotation." cc -g demo.c -o demo
step "Record every access to config. The timeout goes wrong." ichnaea record -w config -- ./demo
step "Who changed it?" ichnaea log --field timeout --changes
step "Who wrote each field last?" ichnaea show config
printf '\nset_name ran past config.name into config.timeout. The trace is in %s.\n' "$PWD"
