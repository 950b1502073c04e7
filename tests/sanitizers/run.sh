#!/usr/bin/env bash
# Runs a command that tests a sanitized build. Usage: run.sh asan|tsan COMMAND...
set -euo pipefail
here=$(realpath "$(dirname "$0")")

# Most tests start programs that were built without the sanitizer, and its runtime cannot be loaded late.
TEST_SANITIZER=$("${CXX:-c++}" -print-file-name="lib$1.so")
if [[ $1 == tsan ]]; then
  # Its runtime waits for instrumented code to start it, and a shell crashes until then.
  starter=$(mktemp --suffix=.so)
  trap 'rm "$starter"' EXIT
  "${CXX:-c++}" -shared -fsanitize=thread -x c++ /dev/null -o "$starter"
  TEST_SANITIZER+=":$starter"
fi
export TEST_SANITIZER LD_PRELOAD=$TEST_SANITIZER
shift

# Python and the compilers leak, and some tests crash on purpose.
export ASAN_OPTIONS=detect_leaks=0:handle_segv=0:allocator_may_return_null=1
export TSAN_OPTIONS="suppressions='$here/races.txt':handle_segv=0:allocator_may_return_null=1:atexit_sleep_ms=0"
"$@"
