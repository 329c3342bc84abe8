//! The program.

#[global_allocator]
static ALLOCATOR: tetrascope::Allocator = tetrascope::ALLOCATOR;

fn main() -> std::process::ExitCode {
    tetrascope::run()
}
