//! The decisions of the physical planner.

use firesteel_plan::physical::{FileScan, JoinExec};
use firesteel_plan::{Operator, PhysicalPlan, Tree};

use crate::support::plan;

fn scans(sql: &str, table: &str) -> Vec<FileScan> {
    let scan = |node: &PhysicalPlan| match &node.operator {
        Operator::FileScan(scan) if scan.relation.paths == [table] => Some(scan.clone()),
        _ => None,
    };
    plan(sql).physical.walk().into_iter().filter_map(scan).collect()
}

fn top_join(sql: &str) -> JoinExec {
    let join = |node: &PhysicalPlan| if let Operator::Join(join) = &node.operator { Some(join.clone()) } else { None };
    plan(sql).physical.walk().into_iter().find_map(join).unwrap()
}

fn is_filtered(sql: &str) -> bool {
    scans(sql, "sales").iter().all(|scan| !scan.runtime_filters.is_empty())
}

#[test]
fn the_smaller_side_is_built_unless_a_hint_says_otherwise() {
    assert!(top_join("SELECT * FROM item i LEFT JOIN sales s ON i.id = s.item").build_left);
    assert!(!top_join("SELECT * FROM sales s JOIN item i ON i.id = s.item").build_left);
    assert!(top_join("SELECT /*+ BROADCAST(s) */ * FROM sales s JOIN item i ON i.id = s.item").build_left);
}

#[test]
fn not_in_is_a_hash_join() {
    let join = top_join("SELECT * FROM item WHERE id NOT IN (SELECT item FROM sales)");
    assert!(join.null_aware && !join.build_left && join.keys.len() == 1);
}

#[test]
fn a_selective_build_side_filters_the_scans_that_carry_its_key() {
    assert!(is_filtered("SELECT * FROM sales s JOIN item i ON i.id = s.item WHERE brand = 1"));
    assert!(is_filtered(
        "SELECT * FROM sales s JOIN item i ON i.id = s.item
         WHERE brand = 1 AND amount < (SELECT avg(amount) FROM sales WHERE item = i.id)"
    ));
    assert!(is_filtered(
        "SELECT * FROM (SELECT item FROM sales UNION ALL SELECT item FROM sales) JOIN item ON id = item WHERE brand = 1"
    ));
}

#[test]
fn no_filter_goes_where_it_is_useless_or_wrong() {
    assert!(!is_filtered("SELECT * FROM sales s JOIN item i ON i.id = s.item"));
    assert!(!is_filtered("SELECT * FROM sales s LEFT JOIN item i ON i.id = s.item AND brand = 1"));
    assert!(!is_filtered("SELECT * FROM sales s JOIN item i ON i.id <=> s.item WHERE brand = 1"));
    assert!(!is_filtered(
        "SELECT * FROM (SELECT item FROM sales LIMIT 5000000) JOIN item ON id = item WHERE brand = 1"
    ));
    assert!(!is_filtered(
        "SELECT * FROM (SELECT item, rank() OVER (ORDER BY day) FROM sales) JOIN item ON id = item WHERE brand = 1"
    ));
}

#[test]
fn a_scan_keeps_its_order_only_where_that_shows() {
    assert!(scans("SELECT sum(amount) FROM sales", "sales")[0].any_order);
    assert!(!scans("SELECT first(amount) FROM sales", "sales")[0].any_order);
    assert!(!scans("SELECT sum(r) FROM (SELECT rand(1) AS r FROM sales)", "sales")[0].any_order);
    assert!(!scans("SELECT amount FROM sales", "sales")[0].any_order);
}

#[test]
fn only_large_data_is_split() {
    let widest = |sql: &str| plan(sql).physical.walk().iter().map(|node| node.partitions).max();
    assert_eq!(widest("SELECT dept, count(*) FROM emp JOIN range(100) r ON dept = r.id GROUP BY dept"), Some(1));
    assert_eq!(widest("SELECT item, count(*) FROM sales GROUP BY item"), Some(2));
}
