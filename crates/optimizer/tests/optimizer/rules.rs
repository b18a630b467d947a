//! Each rule fires where it should and leaves alone what it must. The cases are in `rules.txt`.

use std::collections::BTreeSet;

use firesteel_optimizer::{Optimizer, Rule, rule_names};
use firesteel_plan::{Expr, Settings, Tree};

use crate::support::{analyze, optimizer, outline, plan, try_plan};

struct Case {
    rule: String,
    fires: bool,
    sql: String,
    /// Part of the outline of the optimized plan, or of the physical one.
    expected: String,
}

fn cases() -> Vec<Case> {
    let text = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/optimizer/rules.txt")).unwrap();
    let mut lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let (mut rule, mut cases) = ("", Vec::new());
    while let Some(line) = lines.next() {
        match line.split_once(' ').unwrap() {
            ("rule", name) => rule = name,
            (verb, sql) => {
                let expected = lines.next().unwrap().trim().to_owned();
                cases.push(Case { rule: rule.to_owned(), fires: verb == "fires", sql: sql.to_owned(), expected });
            }
        }
    }
    cases
}

fn has_fired(trace: &str, rule: &str) -> bool {
    trace.lines().any(|line| line.ends_with(&format!(": {rule}")))
}

#[test]
fn rules_do_what_their_cases_say() {
    let fault = |case: Case| {
        let planned = plan(&case.sql);
        let shown = [planned.optimized.tree_string(), planned.physical.tree_string()].map(|tree| outline(&tree));
        let is_right = shown.iter().any(|shown| shown.contains(&case.expected));
        let is_silent = case.fires && !has_fired(&planned.rules, &case.rule);
        (!is_right || is_silent)
            .then(|| format!("{}: {}\n  wanted {}\n  got {}", case.rule, case.sql, case.expected, shown[0]))
    };
    let faults: Vec<String> = cases().into_iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_rule_has_a_case_of_each_kind() {
    let covered: BTreeSet<(String, bool)> = cases().into_iter().map(|case| (case.rule, case.fires)).collect();
    let wanted = rule_names().flat_map(|(name, _)| [true, false].map(|fires| (name.to_owned(), fires)));
    assert_eq!(covered, wanted.collect());
}

#[test]
fn a_rule_is_excluded_by_sparks_name_unless_it_is_required() {
    for case in cases().into_iter().filter(|case| case.fires) {
        let name = format!("other, org.apache.spark.sql.catalyst.optimizer.{}", case.rule);
        let settings = Settings::default().with("spark.sql.optimizer.excludedRules", Some(&name)).unwrap();
        let is_required = rule_names().any(|(name, can_be_excluded)| name == case.rule && !can_be_excluded);
        let trace = try_plan(&case.sql, &settings, &[]).unwrap().rules;
        assert_eq!(has_fired(&trace, &case.rule), is_required, "{}", case.rule);
    }
}

#[test]
fn a_users_rule_runs_with_the_built_in_ones() {
    fn times_one(expr: &Expr, _: &Optimizer) -> Option<Expr> {
        let [value, factor] = expr.args_of("*")? else { return None };
        (*factor == Expr::of(1)).then(|| value.clone())
    }
    let sql = "SELECT id * (3 - 2) AS n FROM emp";
    let planned = try_plan(sql, &Settings::default(), &[Rule::expr("TimesOne", times_one)]).unwrap();
    assert_eq!(outline(&planned.optimized.tree_string()), "Project [id AS n] / Relation emp");
}

#[test]
fn a_failing_constant_outside_any_branch_fails_the_query() {
    let error = try_plan("SELECT 1 / 0 FROM emp", &Settings::default(), &[]).err().unwrap();
    assert_eq!(error.condition, "DIVIDE_BY_ZERO");
}

#[test]
fn a_long_chain_of_projections_and_filters_stays_linear() {
    let settings = Settings::default();
    let optimizer = optimizer(&settings);
    let mut plan = analyze("SELECT budget FROM dept", &settings).unwrap();
    for _ in 0..2000 {
        let value = plan.output()[0].expr();
        // Inlining this everywhere would double the expression at each step.
        plan = plan.project(vec![optimizer.call("+", vec![value.clone(), value]).unwrap().alias("n")]);
    }
    let plan = plan.filter(plan.output()[0].expr().is_null());
    assert_eq!(optimizer.physical(&optimizer.optimize(&plan).unwrap()).unwrap().walk().len(), 2002);
}
