# Shared by .ci/run and scripts/release.sh, which source it in the project's root.

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

install_packages() {
    if ! dpkg --status "$@" > /dev/null 2>&1; then
        as_root apt-get update -qq
        as_root env DEBIAN_FRONTEND=noninteractive \
            apt-get install -y -qq --no-install-recommends "$@" > /dev/null
    fi
}

# Runs a command, and then says how long it took.
timed() {
    local start=$SECONDS
    "$@"
    echo "passed in $((SECONDS - start)) s: $*"
}

# A failure must not leave a step running in the background.
trap wait EXIT
# Nobody debugs or repeats these builds, and they are quicker without what that takes.
export CARGO_PROFILE_DEV_DEBUG=0 CARGO_PROFILE_TEST_DEBUG=0 CARGO_INCREMENTAL=0
export PATH=$PWD/target/ci-venv/bin:$PATH
