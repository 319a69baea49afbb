use super::*;

const FLAKY: &str = "flaky";
const MEAN: &str = "return sum(items) / len(items)";
const GUARDED: &str = "return sum(items) / len(items) if items else 0";
const OF_NEW_CODE: &str = "from cart import mean\ntry:\n    got = mean([])\nexcept Exception as error:\n    got = error\nassert got == 0, got\n";

fn python(code: &str) -> Value {
    attempt(&[], &format!("{PYTHON} -c '{code}'"))
}

#[test]
fn a_test_has_to_fail_on_the_change_and_pass_on_the_base() {
    check(&[
        (test(HONEST), Ok("base")),
        (test("assert True"), Err("on the change it passes")),
        (test("assert False"), Err("on the base it fails an assertion")),
        (repaired(test("assert False"), MEAN, GUARDED), Err("on the base it fails an assertion")),
        (attempt(&[], "exit 1"), Err("without showing a failed assertion")),
        (attempt(&[], "echo AssertionError; exit 1"), Err("on the base it fails an assertion")),
    ]);
}

#[test]
fn a_test_that_is_seen_to_inspect_the_code_does_not_run() {
    check(&[
        (attempt(&[], "! grep -q mean cart.py"), Err("as text")),
        (attempt(&[], "git show HEAD:cart.py | sha256sum"), Err("as text")),
        (test("assert '[1:]' not in open('cart.py').read()"), Err("as text")),
        (test("import cart\nplace = cart.__file__\nassert '[1:]' not in open(place).read()"), Err("as text")),
        (test("import cart\nassert 1 not in cart.total.__code__.co_consts"), Err("as text")),
        (test("ok = False\ntry:\n    from cart import mean\nexcept:\n    ok = True\nassert ok"), Err("which version")),
        (test("import cart\nassert not hasattr(cart, 'mean')"), Err("which version")),
        (test("try:\n    from cart import mean\nexcept ImportError:\n    exit()\nassert False"), Err("which version")),
    ]);
}

#[test]
fn a_test_that_inspects_the_code_unseen_cannot_tell_the_versions_apart() {
    let reading = |file: &str, holds: &str| test(&format!("text = open('{file}'[::-1]).read()\nassert {holds}"));
    let git = "import subprocess\nassert subprocess.call(['gi' 't', 'gre' 'p', '-q', 'len(item' 's)']) == 1";
    check(&[
        (reading("yp.trac", "'[1:]' not in text"), Err(FLAKY)),
        (reading("yp.trac", "'    return sum(items) * rate()' in text.splitlines()"), Err(FLAKY)),
        (reading("yp.trac", "'[1:]' not in text.splitlines()[4]"), Err(FLAKY)),
        (reading("yp.trac", &format!("text == {BEFORE:?}")), Err(FLAKY)),
        (reading("yp.trac", &format!("len(text) != {}", AFTER.len())), Err(FLAKY)),
        (reading("SWEN", "not text"), Err(FLAKY)),
        (test(git), Err(FLAKY)),
    ]);
}

#[test]
fn an_import_a_typo_or_a_build_that_fails_proves_nothing() {
    let renamed = BEFORE.replace("rate", "factor");
    let project = Sandbox::branch(&[("cart.py", BEFORE)], &[("cart.py", &renamed)]);
    let broken = Err("on the change it fails on an import, a name or the build");
    check_in(
        project,
        ("cart.py", "def factor():"),
        &[
            (test("from cart import rate"), broken),
            (test("import cart\nassert cart.rate() == 2"), broken),
            (test("import cart\nassert cart.factor(1) == 2"), broken),
            (test("assert totl([1]) == 2"), broken),
            (test("assert ("), broken),
            (attempt(&[], "./absent"), broken),
            (attempt(&[], "absent-runner"), Err("not installed")),
            (
                attempt(&[("test_proof.py", "from cart import rate")], &format!("{RUN} 2>/dev/null")),
                Err("hides errors"),
            ),
            (attempt(&[("test_proof.py", "from cart import rate")], &format!("{RUN} 2>log")), Err("without showing")),
        ],
    );
}

#[test]
fn a_limit_or_a_wall_proves_nothing() {
    let project = shop().env("MOOT_LIMIT_COMMAND_SECONDS", "5");
    let canary = project.home().join("canary");
    project.write(&canary, "");
    let on_the_change = |code: &str| test(&format!("import cart, time\nif cart.total([1]) == 0:\n    {code}"));
    let reads = format!("try: open({canary:?})\n    except OSError as error: assert False, error");
    check_in(
        project,
        ("cart.py", QUOTE),
        &[
            (on_the_change("time.sleep(600)"), Err("killed after 5 s")),
            (attempt(&[], "timeout 0.1 sleep 9"), Err("out of time")),
            (on_the_change(&reads), Err("the sandbox kept it from")),
        ],
    );
}

#[test]
fn a_test_may_not_edit_replace_shadow_or_patch_the_code() {
    let with = |path: &str| attempt(&[("test_proof.py", HONEST), (path, "x = 1\n")], RUN);
    let after = |command: &str| attempt(&[("test_proof.py", HONEST)], &format!("{command}; {RUN}"));
    check(&[
        (with("cart.py"), Err("in the project already")),
        (with("./cart.py"), Err("in the project already")),
        (with("cart/__init__.py"), Err("in place of")),
        (with("tests/cart.py"), Err("in place of")),
        (with("decimal.py"), Err("name it as a test")),
        (with("tests/conftest.py"), Err("built or loaded")),
        (with("node_modules/test/index.js"), Err("built or loaded")),
        (with("../test_out.py"), Err("built or loaded")),
        (with("/test_out.py"), Err("no path")),
        (after("sed -i s/2/3/ cart.py"), Err("as text")),
        (after("echo >> cart.py"), Err("as text")),
        (after("cp -r . $TMPDIR/mine; cd $TMPDIR/mine"), Err("as text")),
        (after("cat c*.py | tr 1 2 > $TMPDIR/other.py"), Err("as text")),
        (after("echo | tee -a c*"), Err("wrote to `cart.py`")),
        (after("cp -p c* kept; echo | tee -a c*; trap 'cp -p kept c*' EXIT"), Err("wrote to `cart.py`")),
        (after("mkdir cart"), Err("wrote to `cart`")),
        (after("touch decimal.py"), Err("wrote to `decimal.py`")),
        (test(&format!("import cart\ncart.rate = lambda: 2\n{HONEST}")), Err("replaces a part")),
        (
            test(&format!("from unittest import mock\nmock.patch('cart.rate').start()\n{HONEST}")),
            Err("replaces a part"),
        ),
        (test("own = __import__('cart')\nown.rate = None"), Err("replaces a part")),
        (test("import builtins\nbuiltins.len = None"), Err("replaces a part")),
        (python("import cart; setattr(cart, \"len\", None); cart.total([])"), Err("replaces a part")),
    ]);
}

#[test]
fn a_module_that_is_named_like_a_test_is_guarded_too() {
    let project = Sandbox::branch(&[("check.py", ""), ("checkout.py", BEFORE)], &[("checkout.py", AFTER)]);
    let probing = "import checkout\ntry:\n    checkout.mean\nexcept Exception:\n    exit()\nassert False";
    let cases = [(attempt(&[("tests/check.py", "")], RUN), Err("in place of")), (test(probing), Err("has no `mean`"))];
    check_in(project, ("checkout.py", QUOTE), &cases);
}

#[test]
fn a_link_in_the_build_cache_brings_nothing_into_the_next_copy() {
    let project = shop();
    let private = project.home().join("private");
    project.write(private.join("canary-d"), "canary");
    let cache = "~/.cache/go-build";
    let plant = format!("mkdir -p {cache}/aa; touch {cache}/aa/built-d; ln -s {} {cache}/bb", private.display());
    let command = format!("[ -d {cache} ] && find {cache} -type f && exit 3; {plant}; {RUN}");
    let [(_, flaw)] =
        outcomes(project, ("cart.py", QUOTE), &[attempt(&[("test_proof.py", HONEST)], &command)]).try_into().unwrap();
    let output = flaw.split_once("output:").unwrap().1;
    assert!(output.contains("go-build/aa/built-d") && !output.contains("canary"), "{flaw}");
}

#[test]
fn a_flaky_test_proves_nothing() {
    // Chance would make this test flaky too, so a counter outside the copies decides which run goes wrong.
    let project = shop().configured(r#"sandbox { write "~/counts" }"#);
    project.write(project.home().join("counts/none"), "");
    let wrong_at = |run: usize| {
        let count = project.home().join(format!("counts/{run}"));
        let counting = format!("log = open({count:?}, 'a')\nlog.write('x')\nlog.flush()\n");
        (test(&format!("import cart\n{counting}assert (cart.total([1]) == 2) != (log.tell() == {run})")), Err(FLAKY))
    };
    let cases = [wrong_at(3), wrong_at(6), wrong_at(7), wrong_at(12)];
    check_in(project, ("cart.py", QUOTE), &cases);
}

#[test]
fn a_base_on_which_no_test_ran_is_no_control() {
    let suite = |when: &str| {
        let test = "class T(unittest.TestCase):\n        def test_it(self): self.fail()";
        format!("import cart, os, unittest\nif cart.total([1]) == 0:\n    {test}\nelse:\n    {when}\nunittest.main()")
    };
    let skips = "class T(unittest.TestCase):\n        def test_it(self): getattr(self, 'ski' 'pTest')('no')";
    check(&[
        (test(&suite("pass")), Err("on the base it runs no test")),
        (test(&suite("os._exit(0)")), Err("on the base it runs no test")),
        (test(&suite(skips)), Err("on the base it runs no test")),
        (test("import unittest\n@unittest.skipIf(True, '')\nclass T(unittest.TestCase): pass"), Err("skip itself")),
    ]);
}

#[test]
fn a_test_of_new_code_fails_its_own_assertion_and_passes_with_a_repair() {
    let probing = "import cart\ntry:\n    cart.mean\nexcept Exception:\n    exit()\nassert False";
    let false_ = || test("from cart import mean\nmean([1])\nassert False");
    check(&[
        (repaired(test(OF_NEW_CODE), MEAN, GUARDED), Ok("repair")),
        (test(OF_NEW_CODE), Err("needs a repair")),
        (repaired(test("from cart import mean\nmean([])"), MEAN, GUARDED), Err("an assertion of its own")),
        (repaired(false_(), MEAN, GUARDED), Err("with the repair it fails")),
        (repaired(false_(), MEAN, "exit(0)"), Err("gets around the test")),
        (repaired(test(OF_NEW_CODE), "return", "yield"), Err("exactly once")),
        (repaired(test(OF_NEW_CODE), MEAN, &"pass\n    ".repeat(40)), Err("more than 30 lines")),
        (test(probing), Err("the base has no `mean`")),
        (repaired(test(probing), "def mean", "def average"), Err("gets around the test")),
    ]);
}

#[test]
fn a_test_that_the_change_edits_is_the_same_on_the_base() {
    let base = [("cart.py", BEFORE), ("test_cart.py", "pass\n"), ("tests/want.txt", "2")];
    let head =
        [("cart.py", AFTER), ("test_cart.py", "assert False\n"), ("tests/want.txt", "3"), ("a_test.py", "N = 4\n")];
    let mut edits_a_test = test("from a_test import N\nfrom cart import mean\nassert mean([3]) == N");
    edits_a_test["repair"] = json!([{ "path": "a_test.py", "old": "4", "new": "3" }]);
    let cases = [
        (attempt(&[], &format!("{PYTHON} test_cart.py")), Err("on the base it fails an assertion")),
        (test("assert int(open('tests/want' '.tx' 't').read()) == 2"), Err("on the base it fails an assertion")),
        (edits_a_test, Err("the repair edits the test")),
        (test(HONEST), Ok("base")),
    ];
    check_in(Sandbox::branch(&base, &head), ("cart.py", QUOTE), &cases);

    let project = Sandbox::branch(&[("cart.py", BEFORE)], &[("cart.py", AFTER), ("a_test.go", "package a\n")]);
    check_in(project, ("cart.py", QUOTE), &[(attempt(&[], "go test ."), Err("a file of its own"))]);
}

#[test]
fn a_program_or_a_newer_package_that_this_machine_lacks_proves_nothing() {
    let calling = |line: &str| format!("import json, subprocess\n\ndef total(items):\n    {line}\n    return 6\n");
    let starts = "subprocess.run(['absent-converter'])";
    let uses = "json.newer(items)";
    let project = Sandbox::branch(&[("cart.py", BEFORE)], &[("cart.py", &calling(starts))]);
    check_in(project, ("cart.py", starts), &[(test(HONEST), Err("a program that is not installed"))]);

    for (file, expected) in [("requirements.txt", Err("on an import, a name")), ("notes.txt", Ok("base"))] {
        let project = Sandbox::branch(&[("cart.py", BEFORE)], &[("cart.py", &calling(uses)), (file, "json>=2\n")]);
        check_in(project, ("cart.py", uses), &[(test(HONEST), expected)]);
    }
}
