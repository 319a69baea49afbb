//! Damaged bundles, through the binary: reading one is importing and replaying it.

#[path = "../../engine/util/fuzz.rs"]
#[allow(dead_code, reason = "the unit tests use the rest")]
mod fuzzer;

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use serde_json::Value;

use super::project;

const WORKFLOW: &str = r#"
workflow w {
    arg name string
    action change change.load target=local
    confirm go ask="Go on with {{ change.files | length }} files, {{ args.name }}?" { print "Done" }
}"#;

#[test]
fn a_damaged_bundle_is_resumed_or_refused() {
    let sandbox = project();
    sandbox.write("f0.py", "edited\n").run(WORKFLOW, &["you"]).exits(3);
    let bundle = sandbox.moot(&["export", "last"]).exits(0).stdout;
    fuzzer::run("bundles", 40, [bundle], move |input, rng| {
        // Damage to Base64 seldom gets as far as what it holds.
        let inner = serde_json::from_slice::<Value>(input).ok().filter(|_| rng.bool()).and_then(|mut bundle| {
            let blobs = bundle.pointer_mut("/content/run/blobs")?.as_object_mut()?;
            let at = rng.choice(0..blobs.len())?;
            let blob = blobs.values_mut().nth(at)?;
            let bytes = BASE64.decode(blob.as_str()?).ok()?;
            *blob = BASE64.encode(fuzzer::mutate(&bytes, &bytes, rng)).into();
            Some(bundle.to_string())
        });
        sandbox.write("../run.json", inner.as_ref().map_or(input, String::as_bytes));
        let ran = sandbox.moot(&["resume", "../run.json", "--approve", "go"]);
        assert!(matches!(ran.code, Some(0..=4)) && !ran.stderr.contains("panicked"), "{}", ran.stderr);
        assert!(ran.code == Some(0) || !ran.stderr.is_empty(), "it ended without a word");
        ran.code == Some(0)
    });
}
