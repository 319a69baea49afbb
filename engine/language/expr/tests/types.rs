//! Tests of types, conversions and digests.

use super::*;

record! {
    #[derive(Debug, PartialEq)]
    struct Listing {
        /// Where to look,
        /// from the root.
        paths: Vec<String>,
        r#as: Option<usize>,
    }
}

#[test]
fn a_struct_crosses_both_ways() {
    let listing = || Listing { paths: vec!["a".into()], r#as: None };
    assert_eq!(Listing::from_value(&listing().into_value()).unwrap(), listing());
    assert_eq!(Listing::ty().to_string(), "{paths, as}");
    assert_eq!(Listing::ty().fields().unwrap().fields["paths"].about.as_deref(), Some("Where to look, from the root."));
    let wrong = Listing::from_value(&Serde(json!({"paths": ["a", 1]})).into());
    assert_eq!(wrong.unwrap_err().to_string(), "expected string for `paths.1`, found 1");
}

#[test]
fn types_fit_by_structure() {
    let finding = Type::Record(Record::finding().into());
    for (narrow, wide) in [
        (Type::Int, Type::Number),
        (Type::one_of(["a"]), Type::String),
        (Type::String, Type::String.optional()),
        (personas().ty(), Type::list(Type::Member(personas()))),
        (Type::list(row()), Type::list(finding.clone())),
        (finding, Type::Record(Record::citation().into())),
    ] {
        assert!(narrow.fits(&wide) && !wide.fits(&narrow), "{narrow} and {wide}");
        assert!(narrow.fits(&narrow.join(&wide)) && wide.fits(&wide.join(&narrow)), "{narrow} and {wide}");
    }
    assert_eq!(Type::Int.join(&Type::String), Type::Any);
    let joined = Type::record([("a", Type::Int)]).join(&Type::record([("b", Type::Int)]));
    assert_eq!(joined.field("a"), Some(Type::Int.optional()));
}

#[test]
fn a_wrong_name_gets_a_hint_at_run_time() {
    let wrong = Type::list(Type::Member(personas())).conform(Serde(["shadow", "hermt"]).into());
    assert_eq!(
        wrong.unwrap_err().to_string(),
        "expected persona for `1`, found the text \"hermt\"; did you mean `hermit`?"
    );
}

#[test]
fn a_digest_tells_values_apart_whatever_the_order_of_fields() {
    let digest = |json: serde_json::Value| value::digest(&Serde(json).into());
    assert_eq!(digest(json!({"a": 1, "b": 2})), digest(json!({"b": 2, "a": 1})));
    assert_ne!(digest(json!(["1"])), digest(json!([1])));
    assert_ne!(digest(json!([[1], 2])), digest(json!([[1, 2]])));
}
