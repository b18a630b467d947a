//! Moves the window expressions of a select list into `Window` operators.

use firesteel_plan::expr::{ColumnSet, Features};
use firesteel_plan::{Expr, Named, Node, Op, Plan};
use foldhash::HashMap;

use crate::checks::is_window;

/// A projection of `list` over `input`. With windows it takes Spark's shape: a projection of what the windows read,
/// a `Window` for each partitioning and order, a projection of the results, and one that puts the columns in order.
pub fn project_windows(input: &Plan, list: Vec<Named>) -> Plan {
    if !list.iter().any(|item| item.expr.has(Features::WINDOW)) {
        return input.project(list);
    }
    let (windowed, plain): (Vec<&Named>, Vec<&Named>) = list.iter().partition(|item| item.expr.has(Features::WINDOW));
    let mut operands = Operands::new(plain.into_iter().cloned().collect());
    let windowed: Vec<Named> = windowed.into_iter().map(|item| item.with_expr(operands.extract(&item.expr))).collect();
    let mut windows = Windows::default();
    let results: Vec<Named> = windowed.into_iter().map(|item| windows.extract(item)).collect();
    let plan = windows.build(project_windows(input, operands.list));
    let all = plan.output().iter().map(Named::from).chain(results).collect();
    plan.project(all).select(list.iter().map(|item| &item.column))
}

/// The projection beneath the windows.
struct Operands {
    list: Vec<Named>,
    present: ColumnSet,
    computed: HashMap<Expr, Expr>,
}

impl Operands {
    fn new(list: Vec<Named>) -> Self {
        let present = list.iter().map(|item| item.column.id).collect();
        Self { list, present, computed: HashMap::default() }
    }

    /// Rewrites `expr` so that its windows read only columns and constants.
    fn extract(&mut self, expr: &Expr) -> Expr {
        let expr = expr.replace(&mut |part| {
            let (Op::Window(_), [call, keys @ ..]) = part.parts() else { return None };
            let call = call.map_args(&mut |arg| self.operand(arg));
            Some(part.with_args([call].into_iter().chain(keys.iter().map(|key| self.operand(key))).collect()))
        });
        for column in expr.columns() {
            if self.present.insert(column.id) {
                self.list.push(column.into());
            }
        }
        expr
    }

    fn operand(&mut self, expr: &Expr) -> Expr {
        if let Some(column) = expr.as_column() {
            self.list.extend(self.present.insert(column.id).then(|| column.into()));
        }
        if expr.is_constant() || matches!(expr.op(), Op::Column(_) | Op::Outer(_)) {
            return expr.clone();
        }
        let name = format!("_w{}", self.computed.len());
        let reference = self.computed.entry(expr.clone()).or_insert_with(|| {
            let item = expr.alias(name);
            self.present.insert(item.column.id);
            self.list.push(item.clone());
            item.column.expr()
        });
        reference.clone()
    }
}

#[derive(Default)]
struct Windows {
    /// The windows of each group share their partition and order keys.
    groups: Vec<Vec<Named>>,
    unnamed: usize,
}

impl Windows {
    /// Takes the windows out of `item`, and returns what is left to compute above them.
    fn extract(&mut self, item: Named) -> Named {
        if is_window(&item.expr) {
            let result = Named::from(&item.column);
            self.add(item);
            return result;
        }
        item.with_expr(item.expr.replace(&mut |part| {
            let window = is_window(part).then(|| part.alias(format!("_we{}", self.unnamed)))?;
            self.unnamed += 1;
            let reference = window.column.expr();
            self.add(window);
            Some(reference)
        }))
    }

    fn add(&mut self, window: Named) {
        let keys = |item: &Named| item.expr.as_window().map(|(_, _, partition, order)| (partition.to_vec(), order));
        match self.groups.iter_mut().find(|group| keys(&group[0]) == keys(&window)) {
            Some(group) => group.push(window),
            None => self.groups.push(vec![window]),
        }
    }

    fn build(self, input: Plan) -> Plan {
        self.groups.into_iter().fold(input, |plan, group| plan.then(Node::Window(group)))
    }
}
