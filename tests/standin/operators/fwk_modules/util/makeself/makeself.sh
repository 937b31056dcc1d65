#!/bin/bash
# makeself.sh [OPTION...] FOLDER ARCHIVE LABEL SCRIPT: pack a folder into a program that unpacks it and runs SCRIPT.
set -e
header="$(dirname "$0")/makeself-header.sh"
while [[ $1 == --* ]]; do
    case $1 in
    --header) header=$2; shift ;;
    --help-header) cat "$2" > /dev/null; shift ;;
    --tar-format | --complevel) shift ;;
    --gzip | --nomd5 | --sha256 | --quiet) ;;
    *) echo "Unrecognized flag : $1" >&2; exit 1 ;;
    esac
    shift
done
if [ $# -ne 4 ]; then
    echo "expected a folder, an archive, a label and a script" >&2
    exit 1
fi
folder=$1 archive=$2 script=$4

# The archive may be inside the folder, so it is written last.
payload=$(mktemp)
trap 'rm -f "$payload"' EXIT
tar -C "$folder" -czf "$payload" .
sed "s|@SCRIPT@|$script|" "$header" | cat - "$payload" > "$archive"
chmod +x "$archive"
echo "Self-extractable archive \"$archive\" successfully created."
