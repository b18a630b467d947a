//! What the recorded cases in `python/tests/cases` cannot show: limits, positions and hostile text.

use firesteel_plan::{Settings, Tree};

use crate::*;

fn parse(sql: &str) -> firesteel_plan::Result<Statement> {
    parse_statement(sql, &Settings::default())
}

#[test]
fn a_long_chain_of_conditions_is_flat() {
    let sql = vec!["a = 1 AND b"; 10_000].join(" OR ");
    let term = parse_expression(&sql, &Settings::default()).unwrap();
    assert_eq!((term.args().len(), term.args()[0].args().len()), (10_000, 2));
}

#[test]
fn a_long_sum_parses_prints_and_drops() {
    let term = parse_expression(&vec!["1"; 5_000].join("+"), &Settings::default()).unwrap();
    assert_eq!(term.to_string().matches('+').count(), 4_999);
}

#[test]
fn nesting_stops_at_the_limit() {
    let shapes = [
        ("SELECT ", "(", "1", ")", ""),
        ("SELECT ", "abs(", "1", ")", ""),
        ("SELECT ", "NOT ", "a", "", ""),
        ("SELECT ", "- ", "a", "", ""),
        ("SELECT ", "a[", "1", "]", ""),
        ("SELECT ", "CASE WHEN a THEN ", "1", " END", ""),
        ("SELECT CAST(a AS ", "ARRAY<", "INT", ">", ")"),
        ("", "SELECT * FROM (", "SELECT 1", ")", ""),
        ("SELECT * FROM ", "(", "t", ")", ""),
        ("", "EXPLAIN ", "SELECT 1", "", ""),
        ("", "BEGIN ", "SELECT 1", "; END", ""),
    ];
    for (before, open, inner, close, after) in shapes {
        let nested = |depth| parse(&format!("{before}{}{inner}{}{after}", open.repeat(depth), close.repeat(depth)));
        assert!(nested(90).is_ok(), "{open}");
        assert_eq!(nested(MAX_DEPTH + 1).unwrap_err().condition, "FAILED_TO_PARSE_TOO_COMPLEX", "{open}");
    }
}

#[test]
fn an_error_points_at_its_token() {
    let error = parse("SELECT 1\nFROM t WHERE é >* )").unwrap_err();
    assert_eq!((error.condition.as_str(), error.position()), ("INVALID_IDENTIFIER", Some((2, 13))));
    let error = parse("SELECT 'é',\n  1 2").unwrap_err();
    assert_eq!((error.parameters[0].1.as_str(), error.position()), ("'2'", Some((2, 4))));
}

#[test]
fn prints_the_parsed_plan_as_spark_does() {
    let sql = "SELECT a, -a, a IN (1, 2) FROM t WHERE a <> 1 ORDER BY 1 DESC LIMIT 1";
    let expected = "'GlobalLimit 1
+- 'LocalLimit 1
   +- 'Sort [unresolvedordinal(1) DESC NULLS LAST], true
      +- 'Project ['a, unresolvedalias(-'a), unresolvedalias('a IN (1,2))]
         +- 'Filter NOT ('a = 1)
            +- 'UnresolvedRelation [t], [], false
";
    assert_eq!(parse_query(sql, &Settings::default()).unwrap().tree_string(), expected);
}

#[test]
fn a_parameter_stays_a_value_in_stored_text() {
    let parameters = Parameters { positional: vec![Term::literal("' OR \\")], ..Default::default() };
    let settings = Settings::default();
    let context = Context { parameters: Some(&parameters), ..Context::from(&settings) };
    let Statement::Command(command) = parse_statement("CREATE VIEW v AS SELECT ?", context).unwrap() else { panic!() };
    let Command::CreateView(view) = *command else { panic!() };
    let stored = parse_query(&view.clauses.text.unwrap(), &settings).unwrap();
    assert_eq!(stored.step().terms()[0].as_literal(), parameters.positional[0].as_literal());
}

#[test]
fn splits_statements_but_not_scripts() {
    let script = "BEGIN IF a THEN BEGIN SELECT CASE WHEN a THEN 1 END; END; END IF; END";
    let sql = format!("SELECT ';' -- ;\n;; {script};\nSELECT begin");
    assert_eq!(split_statements(&sql).unwrap(), ["SELECT ';' -- ;", script, "SELECT begin"]);
}

/// Damages the recorded statements at random. Each result must parse or fail, and never panic or hang.
#[test]
fn damaged_statements_never_panic() {
    let files = [
        include_str!("../../../python/tests/cases/syntax.sql"),
        include_str!("../../../python/tests/cases/catalog.sql"),
        include_str!("../../../python/tests/cases/scripts.sql"),
    ];
    let statements = files.iter().flat_map(|file| file.lines()).filter(|line| !line.starts_with("--"));
    let pieces: Vec<Vec<&str>> =
        statements.map(|line| line.split_inclusive([' ', '(', ')', ',', '\'']).collect()).collect();
    let mut random = fastrand::Rng::with_seed(7);
    let mut parsed = 0;
    for _ in 0..20_000 {
        let [mut text, other] = [(); 2].map(|()| random.choice(&pieces).unwrap().clone());
        let at = random.usize(..=text.len());
        match random.u8(..3) {
            0 => text.truncate(at),
            1 => _ = text.drain(at..text.len().min(at + random.usize(1..3))),
            _ => text.insert(at, random.choice(other).unwrap_or("é\\")),
        }
        parsed += usize::from(parse(&text.concat()).is_ok());
    }
    assert!((2_000..18_000).contains(&parsed), "{parsed}");
}
