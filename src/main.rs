//! The `trialgrid` program.

fn main() -> std::process::ExitCode {
    trialgrid::main(&trialgrid::Registry::builtin())
}
