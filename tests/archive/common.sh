# shellcheck shell=bash
set -eEuo pipefail
trap 'echo "${BASH_SOURCE[0]}:$LINENO failed: $BASH_COMMAND" >&2' ERR

# Requires that a command fails, and says this.
refuses() {
  local said
  if said="$("${@:2}" 2>&1)" || [[ "$said" != *"$1"* ]]; then
    echo "Wanted a failure with \"$1\", and got: $said" >&2
    return 1
  fi
}
