#!/bin/sh
# Checks the viewer's JavaScript with ESLint and the TypeScript compiler.
set -eu
cd "$(dirname "$0")/../src/export/viewer"
# Debian's ESLint looks for its modules there, which only Debian's own Node.js does unasked.
NODE_PATH="/usr/share/nodejs${NODE_PATH:+:$NODE_PATH}" eslint --format unix --max-warnings 0 .
tsc --project .
