fn main() -> std::process::ExitCode {
    moot::main()
}
