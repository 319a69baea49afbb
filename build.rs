//! The built-in workflows are compiled into the binary, so a change to them must rebuild it.

fn main() {
    for folder in ["workflows", "prompts", "templates"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
