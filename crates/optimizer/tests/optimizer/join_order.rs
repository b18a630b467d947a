//! The order of joins follows from the data, not from the text.

use std::collections::BTreeSet;

use firesteel_plan::{Node, Plan, Tree};
use itertools::Itertools;

use crate::support::plan;

fn tables(plan: &Plan) -> BTreeSet<String> {
    let name =
        |node: &Plan| if let Node::Relation { relation, .. } = node.node() { relation.table.clone() } else { None };
    plan.walk().into_iter().filter_map(name).collect()
}

/// The tables under each join.
fn joins(plan: &Plan) -> BTreeSet<BTreeSet<String>> {
    plan.walk().into_iter().filter(|node| matches!(node.node(), Node::Join(_))).map(tables).collect()
}

fn has_cross_product(plan: &Plan) -> bool {
    plan.walk().iter().any(|node| matches!(node.node(), Node::Join(join) if join.condition.is_none()))
}

#[test]
fn every_from_list_gives_the_same_joins() {
    let orders = ["sales", "item", "buyer", "town", "day"].into_iter().permutations(5).step_by(7).map(|tables| {
        let sql = format!(
            "SELECT note FROM {} WHERE sales.item = item.id AND sales.buyer = buyer.id AND buyer.town = town.id
             AND sales.day = day.id AND brand = 7 AND region = 2 AND month < 20",
            tables.join(", ")
        );
        joins(&plan(&sql).optimized)
    });
    let chosen = orders.dedup().exactly_one().expect("one order");
    // One item in a thousand passes, so nothing shrinks the largest table sooner.
    assert!(chosen.contains(&BTreeSet::from(["item", "sales"].map(String::from))), "{chosen:?}");
}

#[test]
fn a_semi_join_filters_its_own_table_first() {
    let sql = "SELECT note FROM sales JOIN buyer ON sales.buyer = buyer.id WHERE town IN (SELECT id FROM town WHERE region = 1)";
    assert!(joins(&plan(sql).optimized).contains(&BTreeSet::from(["buyer", "town"].map(String::from))));
}

#[test]
fn random_graphs_of_up_to_forty_tables_need_no_cross_product() {
    let mut random = fastrand::Rng::with_seed(6);
    for count in [3, 6, 9, 14, 25, 40] {
        let mut tables =
            (0..count).map(|at| format!("{} t{at}", ["item", "buyer", "town", "day"][random.usize(..4)])).collect_vec();
        random.shuffle(&mut tables);
        let links = (1..count).map(|at| format!("t{at}.id = t{}.id + {at}", random.usize(..at))).join(" AND ");
        let optimized = plan(&format!("SELECT t0.id FROM {} WHERE {links}", tables.join(", "))).optimized;
        assert_eq!(optimized.walk().iter().filter(|node| matches!(node.node(), Node::Join(_))).count(), count - 1);
        assert!(!has_cross_product(&optimized), "{optimized:?}");
    }
}
