//! Searches for the cheapest tree of joins.

use std::rc::Rc;

use foldhash::HashMap;
use itertools::Itertools;

use super::cost::{JoinTree, Model};
use super::graph::{Set, members};

/// How many pairs of sets the exact search may weigh. It covers a star of ten tables, or a chain of thirty.
const BUDGET: usize = 6000;

/// Left-deep in the written order, except that a table waits until a condition links it to those before it.
pub(super) fn as_written(model: &Model) -> Rc<JoinTree> {
    let mut waiting = model.leaves.clone();
    let mut tree = waiting.remove(0);
    loop {
        let linked = model.around(tree.set);
        let joins = waiting.iter().enumerate().filter_map(|(at, next)| Some((at, model.join(&tree, next, None)?)));
        let Some((at, joined)) = joins.min_by_key(|(at, _)| waiting[*at].set & linked == 0) else { return tree };
        waiting.remove(at);
        tree = Rc::new(joined);
    }
}

pub(super) fn cheapest(model: &Model) -> Rc<JoinTree> {
    let best = model.leaves.iter().map(|leaf| (leaf.set, leaf.clone())).collect();
    let mut search = Exact { model, best, budget: BUDGET };
    if search.run().is_none() {
        return greedy(model, model.leaves.clone());
    }
    // Parts of the graph that no condition links are left for the greedy search to cross.
    let (mut parts, mut taken) = (Vec::new(), 0);
    let all = Set::MAX >> (Set::BITS as usize - model.leaves.len());
    while let Some(part) =
        search.best.values().filter(|tree| tree.set & taken == 0).max_by_key(|tree| (tree.set.count_ones(), tree.set))
    {
        taken |= part.set;
        parts.push(part.clone());
        if taken == all {
            break;
        }
    }
    greedy(model, parts)
}

/// Joins, again and again, the two linked trees that give the fewest rows for the rows that they take.
fn greedy(model: &Model, mut trees: Vec<Rc<JoinTree>>) -> Rc<JoinTree> {
    loop {
        let best_of = |only_linked: bool| {
            let pairs =
                trees.iter().array_combinations().filter(|[a, b]| !only_linked || model.around(a.set) & b.set != 0);
            let joins = pairs.filter_map(|[a, b]| Some((model.join(a, b, None)?, a.rows.max(b.rows))));
            let merit = |(joined, larger): &(JoinTree, f64)| {
                if only_linked { joined.rows * joined.rows / larger } else { joined.rows }
            };
            joins.min_by(|a, b| merit(a).total_cmp(&merit(b))).map(|(joined, _)| joined)
        };
        let Some(joined) = best_of(true).or_else(|| best_of(false)) else { return trees.swap_remove(0) };
        trees.retain(|tree| tree.set & joined.set == 0);
        trees.push(Rc::new(joined));
    }
}

/// Dynamic programming over pairs of connected sets, each met once and after its subsets. See Moerkotte and
/// Neumann, "Dynamic Programming Strikes Back". Every step gives `None` once the budget is spent.
struct Exact<'a> {
    model: &'a Model<'a>,
    best: HashMap<Set, Rc<JoinTree>>,
    budget: usize,
}

/// The table at `at` and all before it.
fn up_to(at: usize) -> Set {
    Set::MAX >> (Set::BITS as usize - 1 - at)
}

/// The subsets of `set` that are not empty, each after its own subsets.
fn subsets(set: Set) -> impl Iterator<Item = Set> {
    let next = move |subset: &Set| Some(subset.wrapping_sub(set) & set).filter(|next| *next != 0);
    std::iter::successors(next(&0), next)
}

impl Exact<'_> {
    fn run(&mut self) -> Option<()> {
        for at in (0..self.model.leaves.len()).rev() {
            self.pair_with_others(1 << at)?;
            self.grow(1 << at, up_to(at), &mut Self::pair_with_others)?;
        }
        Some(())
    }

    /// Visits each connected set that extends `set` by tables outside `barred`.
    fn grow(&mut self, set: Set, barred: Set, visit: &mut dyn FnMut(&mut Self, Set) -> Option<()>) -> Option<()> {
        let around = self.model.around(set) & !barred;
        for added in subsets(around) {
            self.budget = self.budget.checked_sub(1)?;
            visit(self, set | added)?;
        }
        subsets(around).try_for_each(|added| self.grow(set | added, barred | around, visit))
    }

    fn pair_with_others(&mut self, left: Set) -> Option<()> {
        let barred = left | up_to(left.trailing_zeros() as usize);
        let around = self.model.around(left) & !barred;
        for at in members(around) {
            self.weigh(left, 1 << at)?;
            self.grow(1 << at, barred | (around & up_to(at)), &mut |search, right| search.weigh(left, right))?;
        }
        Some(())
    }

    fn weigh(&mut self, left: Set, right: Set) -> Option<()> {
        self.budget = self.budget.checked_sub(1)?;
        let known = self.best.get(&(left | right));
        let inputs = self.best.get(&left).zip(self.best.get(&right));
        let joined = inputs.and_then(|(left, right)| self.model.join(left, right, known.map(|tree| tree.rows)));
        if let Some(joined) = joined.filter(|joined| known.is_none_or(|known| joined.cost < known.cost)) {
            self.best.insert(joined.set, Rc::new(joined));
        }
        Some(())
    }
}
