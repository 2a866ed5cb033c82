#!/bin/sh
# refusal.sh FOLDER COMMAND...: prints the messages of `COMMAND -o FOLDER/output`, which must exit
# with status 1, create no file, and leave an existing output as it was.
set -eu
folder=$1
shift
refuse() {
  status=0
  "$@" -o "$folder/output" || status=$?
  test "$status" -eq 1
}
rm -rf "$folder"
mkdir -p "$folder"
refuse "$@" 2>&1
test -z "$(ls -A "$folder")"
echo precious >"$folder/output"
refuse "$@" 2>/dev/null
test "$(cat "$folder"/*)" = precious
