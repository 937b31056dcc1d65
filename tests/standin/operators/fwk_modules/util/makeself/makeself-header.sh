#!/bin/bash
# A compressed tar file follows the last line of this script.
set -e
folder=$(mktemp -d)
trap 'chmod -R u+w "$folder"; rm -rf "$folder"' EXIT
last_line=$(grep -anm1 '^exit$' "$0" | cut -d: -f1)
tail -n +$((last_line + 1)) "$0" | tar -C "$folder" -xz
cd "$folder"
@SCRIPT@ "$@"
exit
