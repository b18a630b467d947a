//! `docs/functions.md` is generated from the declarations. `UPDATE_DOCS=1 cargo test -p firesteel-functions` rewrites it.

use firesteel_functions::Builtins;
use firesteel_plan::function::{Kernel, Param, Presence};
use firesteel_plan::{Function, Library};
use itertools::Itertools;

const INTRODUCTION: &str = "# Functions

Generated from the declarations in `crates/functions`. Each example is a test: it follows `SELECT`, and its value is
shown cast to STRING, in UTC. Brackets mark optional arguments. [Differences from Spark](differences.md) lists the limits.
";

const SECTIONS: [&str; 5] = ["Operators", "Scalar functions", "Aggregate functions", "Window functions", "Generators"];

fn section_of(function: &Function) -> &'static str {
    SECTIONS[match function.kernel {
        Kernel::Aggregate(_) => 2,
        Kernel::Window(_) => 3,
        Kernel::Generator(_) => 4,
        _ => usize::from(function.name().starts_with(char::is_alphabetic)),
    }]
}

fn parameter(param: &Param) -> String {
    match param.presence {
        Presence::Required => param.name.to_owned(),
        Presence::Optional | Presence::Default(_) => format!("[{}]", param.name),
        Presence::Repeated => format!("[{}...]", param.name),
    }
}

fn code(text: &str) -> String {
    match text {
        "" => "the empty string".to_owned(),
        _ if text.contains('`') => format!("`` {text} ``"),
        _ => format!("`{text}`"),
    }
}

fn table_row(function: &Function) -> String {
    let call = match function.params {
        [left, right] if section_of(function) == SECTIONS[0] => {
            format!("{} {} {}", left.name, function.name(), right.name)
        }
        params => format!("{}({})", function.name(), params.iter().map(parameter).join(", ")),
    };
    let aliases = function.names[1..].iter().filter(|name| !name.starts_with('$')).map(|name| code(name));
    let example = function.examples.first().map(|(sql, value)| format!("{} gives {}", code(sql), code(value)));
    let cells =
        [[code(&call)].into_iter().chain(aliases).join(", "), function.doc.to_owned(), example.unwrap_or_default()];
    format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|").replace('\n', "\\n")).join(" | "))
}

fn reference() -> String {
    let public = Builtins.functions().into_iter().filter(|function| !function.name().starts_with('$'));
    let sections = public.sorted_by_key(|function| function.name()).into_group_map_by(|function| section_of(function));
    let tables = SECTIONS.map(|title| {
        let rows = sections[title].iter().map(|function| table_row(function)).join("");
        format!("\n## {title}\n\n| Call and other names | Result | Example |\n|---|---|---|\n{rows}")
    });
    INTRODUCTION.to_owned() + &tables.concat()
}

#[test]
fn the_reference_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/functions.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, reference()).unwrap();
    }
    let is_current = std::fs::read_to_string(path).is_ok_and(|page| page == reference());
    assert!(is_current, "run `UPDATE_DOCS=1 cargo test -p firesteel-functions` to update docs/functions.md");
}
