# shellcheck shell=bash
# Runs named steps to the end, and then says which failed.

failed=()

# step NAME COMMAND...
step() {
    local name=$1 start=$SECONDS log
    shift
    log=$(mktemp)
    echo "== $name"
    # The verdict repeats a failure's last lines, which a long log would bury.
    "$@" 2>&1 | tee "$log" || failed+=("$name (status $?)"$'\n'"$(grep -v 'skipped ' "$log" | tail -n 12 || true)")
    rm "$log"
    echo "== $name took $((SECONDS - start)) s"
}

# suite COMMAND...: runs a test program, and fails if its filters left it nothing to run.
suite() {
    local log status=0
    log=$(mktemp)
    "$@" | tee "$log" || status=$?
    if [ $status = 0 ] && ! grep -q '^test result: ok\. [1-9]' "$log"; then
        echo "no test ran"
        status=1
    fi
    rm "$log"
    return $status
}

verdict() {
    [ ${#failed[@]} = 0 ] || { printf 'FAILED: %s\n' "${failed[@]}" && exit 1; }
    echo "all passed"
}
