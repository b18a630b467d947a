//! The `firesteel` command.

#[global_allocator]
static ALLOCATOR: firesteel::Allocator = firesteel::Allocator;

fn main() -> std::process::ExitCode {
    firesteel::cli::main(std::env::args_os()).into()
}
