//! Test files that do not compile, and those that name other files.

use super::{REVIEW, USUAL, project, review, test};
use crate::support::Sandbox;

#[test]
fn a_mistake_has_a_place_and_a_hint() {
    for (body, message) in [
        ("outptu x", "did you mean `output`?"),
        ("calls raed 0", "did you mean `read`?"),
        ("calls read 0 by=critik", "did you mean `critic`?"),
        ("agent read by=critik", "did you mean `critic`?"),
        ("agent verdict", "matches no agent or voter"),
        ("answer pots #true", "did you mean `post`?"),
        ("effect forge.comment bdy=x", "did you mean `body`?"),
        ("use postng", "did you mean `posting`?"),
        ("status fine", "there is no status `fine`"),
        ("expect \"verdikt\"", "did you mean `verdict`?"),
        ("output", "needs a text"),
        ("output matches=\"(\"", "no regular expression"),
        ("head \"../a\" x", "not a path in the repository"),
        ("head a lines=99999999", "the limit of 1000000 lines"),
        ("run \"'open\"", "not closed"),
    ] {
        review(body).exits(2).prints_error("it.test.kdl:7:").prints_error(message);
    }
}

#[test]
fn a_workflow_that_does_not_compile_is_reported() {
    test("workflow it { print $nothing }", "test it").exits(2).prints_error("it.kdl:1:");
    Sandbox::new()
        .write("a.test.kdl", "test it")
        .moot(&["test", "a.test.kdl"])
        .exits(2)
        .prints_error("cannot read `a.kdl`");
}

#[test]
fn a_file_names_its_workflow_and_imports_set_up() {
    let sandbox = project(REVIEW, USUAL);
    let tests =
        "\u{feff}workflow \"../it.kdl\"\r\nimport \"../it.test.kdl\"\r\ntest it {\r\n\tuse posting; effect posted\r\n}";
    sandbox.write(".moot/it/more.test.kdl", tests).moot(&["test"]).exits(0).prints("1 test passed");
}
