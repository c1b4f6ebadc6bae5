#!/usr/bin/env bash
# Times `cargo check` of a crate of 500 functions: bare, under #[instrument] and under #[offload].
# Prints the least CPU time of several runs, which other load on the machine disturbs the least.
#
# Usage: benches/compile-time.sh [functions] [runs]
set -euo pipefail

functions=${1:-500}
runs=${2:-5}
root=$(cd "$(dirname "$0")/.." && pwd)
crate=$root/target/compile-time
export CARGO_INCREMENTAL=0 CARGO_TARGET_DIR=$crate/target

mkdir -p "$crate/src"
cp "$root/Cargo.lock" "$crate"
cat > "$crate/Cargo.toml" <<TOML
[package]
name = "compile-time"
edition = "2024"

[workspace]

[dependencies]
offload-tokio = { path = "../../executor-tokio" }
tracing = "0.1"
TOML
cd "$crate"

# Free functions and methods, plain and async, in equal numbers.
generate() {
    local attribute=$1 index keyword
    echo '#[derive(Clone, Debug, offload_tokio::Shareable)] pub struct Service { base: usize }'
    for ((index = 0; index < functions; index++)); do
        keyword=
        if ((index % 2)); then keyword=async; fi
        if ((index % 4 < 2)); then
            echo "$attribute pub $keyword fn f$index(name: &str, id: usize) -> std::io::Result<usize> {
                Ok(std::fs::read(name)?.len() + id) }"
        else
            echo "impl Service { $attribute pub $keyword fn f$index(&self, name: &str) -> std::io::Result<usize> {
                Ok(std::fs::read(name)?.len() + self.base) } }"
        fi
    done
}

measure() {
    local label=$1 TIMEFORMAT='%U %S' run
    generate "$2" > src/lib.rs
    cargo check --quiet
    for ((run = 0; run < runs; run++)); do
        touch src/lib.rs
        { time cargo check --quiet; } 2>&1
    done | awk -v label="$label" '
        NR == 1 || $1 + $2 < least { least = $1 + $2 }
        END { printf "%-14s %.2f s\n", label, least }'
}

echo "cargo check of $functions functions, least CPU time of $runs runs, $(rustc --version)"
measure 'no attribute' ''
measure '#[instrument]' '#[tracing::instrument]'
measure '#[offload]' '#[offload_tokio::offload(executor = "io")]'
