fn main() -> std::process::ExitCode {
    tetrascope::run()
}
