//! How each test runner says that a test failed.

use std::env;

use super::*;

const BROKEN: Result<&str, &str> = Err("on the change it fails on an import, a name or the build");

#[test]
fn a_wrong_name_in_the_project_s_own_code_is_a_crash() {
    let project = Sandbox::branch(&[("cart.py", BEFORE)], &[("cart.py", &BEFORE.replace("* rate", "* rat"))]);
    check_in(project, ("cart.py", "return sum(items) * rat()"), &[(test(HONEST), Ok("base"))]);
}

#[test]
fn javascript() {
    let before = "exports.old = () => 1;\nexports.size = (it) => String(it).length;\n";
    let project =
        Sandbox::branch(&[("lib/size.js", before)], &[("lib/size.js", "exports.size = (it) => it.trim().length;\n")]);
    let node = |body: &str| {
        let head = "const lib = require('../lib/size');\nconst assert = require('node:assert');\n";
        let file = format!("{head}require('node:test')('it', () => {{\n{body}\n}});\n");
        attempt(&[("test/proof.test.js", &file)], "node --test test/proof.test.js")
    };
    let cases = [
        (node("assert.equal(lib.size(12), 2)"), Ok("base")),
        (node("assert.equal(lib.old(), 1)"), BROKEN),
        (node("lib.size = () => 0"), Err("replaces a part")),
        (node("assert(!lib.size.toString().includes('trim'))"), Err("as text")),
    ];
    check_in(project, ("lib/size.js", "it.trim().length"), &cases);
}

#[test]
fn rust() {
    let manifest = "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    let base = [("Cargo.toml", manifest), ("src/lib.rs", "pub fn old() {}\npub fn half(n: u8) -> u8 { n / 2 }\n")];
    let project = Sandbox::branch(&base, &[("src/lib.rs", "/* Fast. */\npub fn half(n: u8) -> u8 { n >> 2 }\n")]);
    let rustup = env::var("RUSTUP_HOME").unwrap_or_else(|_| format!("{}/.rustup", env::var("HOME").unwrap()));
    let cargo = |body: &str| {
        attempt(&[("tests/proof.rs", &format!("#[test]\nfn it() {{ {body} }}\n"))], "cargo test --test proof")
    };
    let cases = [(cargo("assert!(shop::half(4) == 2, \"no half\")"), Ok("base")), (cargo("shop::old()"), BROKEN)];
    check_in(project.env("RUSTUP_HOME", rustup), ("src/lib.rs", "n >> 2"), &cases);
}

/// These runners need not be installed: a script prints what they would, by what the code does.
#[test]
fn go_and_pytest() {
    let project = Sandbox::branch(&[("answer.sh", "echo right\n"), ("flag.go", "")], &[("answer.sh", "echo wrong\n")]);
    let printing = |failure: &str, pass: &str| {
        let script = format!("[ $(sh answer.sh) = right ] && echo '{pass}' && exit\necho '{failure}'\nexit 1\n");
        attempt(&[("proof.sh", &script)], "sh proof.sh")
    };
    let go_fails = "--- FAIL: TestProof (0.00s)\n    proof_test.go:9: got 1";
    let go_passes = "ok  \tshop\t0.002s";
    let pytest = |place: &str| format!("E       AttributeError: no attribute x\n\n{place}:3: AttributeError\n1 failed");
    let cases = [
        (printing(go_fails, go_passes), Ok("base")),
        (printing("--- FAIL: TestProof (0.00s)\npanic: runtime error: index out of range", go_passes), Ok("base")),
        (printing(go_fails, "ok  \tshop\t0.002s [no tests to run]"), Err("runs no test")),
        (printing("./proof_test.go:6:2: undefined: Old\nFAIL\tshop [build failed]", go_passes), BROKEN),
        (printing("panic: test timed out after 1s", go_passes), Err("out of time")),
        (attempt(&[("proof.go", "package shop")], "go test"), Err("name it as a test")),
        (printing("E       assert 1 == 2\n1 failed", "1 passed"), Ok("base")),
        (printing("E       assert 1 == 2\n1 failed", "1 passed, 1 skipped"), Err("skips one")),
        (printing(&pytest("flag.go"), "1 passed"), Ok("base")),
        (printing(&pytest("proof.sh"), "1 passed"), BROKEN),
    ];
    check_in(project, ("answer.sh", "echo wrong"), &cases);
}
