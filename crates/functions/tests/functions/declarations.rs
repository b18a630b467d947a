use firesteel_functions::Builtins;
use firesteel_plan::function::Kernel;
use firesteel_plan::{Function, Library};
use itertools::Itertools;

use crate::{analyze, run, utc};

fn is_public(function: &&Function) -> bool {
    !function.name().starts_with('$')
}

#[test]
fn each_name_is_declared_once_and_documented() {
    let functions = Builtins.functions();
    let repeated = functions.iter().flat_map(|function| function.names).duplicates().collect_vec();
    assert!(repeated.is_empty(), "declared twice: {repeated:?}");
    let bare = functions.into_iter().filter(is_public).filter(|f| f.doc.is_empty()).collect_vec();
    assert!(bare.is_empty(), "without a doc: {bare:?}");
}

/// Such examples run in the `firesteel` crate.
fn needs_rows(example: &str) -> bool {
    [" FROM VALUES ", " FROM range(", " FROM (SELECT "].iter().any(|source| example.contains(source))
}

#[test]
fn examples_give_their_values() {
    let is_scalar =
        |f: &&Function| !matches!(f.kernel, Kernel::Aggregate(_) | Kernel::Window(_) | Kernel::Generator(_));
    let examples = Builtins.functions().into_iter().filter(is_scalar).flat_map(|function| function.examples);
    let mut failures = examples.filter(|(sql, _)| !needs_rows(sql)).filter_map(|(sql, expected)| {
        let values =
            analyze(&format!("CAST(({sql}) AS STRING)"), &[], &utc()).and_then(|expr| run(&expr, &[], &[vec![]]));
        let actual =
            values.map_or_else(|error| error.to_string(), |values| values[0].as_str().unwrap_or("NULL").to_owned());
        (actual != *expected).then(|| format!("{sql}: expected {expected}, got {actual}"))
    });
    let report = failures.join("\n");
    assert!(report.is_empty(), "\n{report}");
}
