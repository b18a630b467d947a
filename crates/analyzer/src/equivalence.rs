//! Whether two expressions compute the same thing although they were written differently.

use firesteel_plan::expr::{ColumnMap, Comparison};
use firesteel_plan::{Callee, Column, ColumnId, Expr, Node, Op, Plan, deep};

/// Ignores the order of commutative operands, which name of a function was used, and the ids that lambdas and
/// subqueries declare.
pub fn equivalent(a: &Expr, b: &Expr) -> bool {
    Matcher::default().exprs(a, b)
}

#[derive(Default)]
struct Matcher {
    /// From ids declared in the first expression to those in the second.
    declared: ColumnMap<ColumnId>,
}

impl Matcher {
    fn exprs(&mut self, a: &Expr, b: &Expr) -> bool {
        if a == b {
            return true;
        }
        if a.data_type() != b.data_type() || !a.is_deterministic() {
            return false;
        }
        deep(|| match (a.op(), b.op()) {
            (Op::Column(x), Op::Column(y)) | (Op::Outer(x), Op::Outer(y)) => self.declared.get(&x.id) == Some(&y.id),
            (Op::Compare(x), Op::Compare(y)) if !is_commutative(a) && *x == y.flipped() => {
                self.exprs(&a.args()[0], &b.args()[1]) && self.exprs(&a.args()[1], &b.args()[0])
            }
            (x, y) if !self.ops(x, y) => false,
            _ if is_commutative(a) => self.in_any_order(operands(a), operands(b)),
            _ => self.in_order(a.args().iter(), b.args().iter()),
        })
    }

    fn ops(&mut self, a: &Op, b: &Op) -> bool {
        match (a, b) {
            (Op::Call(a), Op::Call(b)) => Callee { name: b.name, ..(**a).clone() } == **b,
            (Op::Cast(a), Op::Cast(b)) => a.mode == b.mode,
            (Op::Lambda(a), Op::Lambda(b)) => self.declare(a, b),
            (Op::Subquery(a), Op::Subquery(b)) => {
                a.kind == b.kind && self.declare(&a.params, &b.params) && self.plans(&a.plan, &b.plan)
            }
            _ => a == b,
        }
    }

    fn declare(&mut self, a: &[Column], b: &[Column]) -> bool {
        self.declared.extend(a.iter().zip(b).map(|(a, b)| (a.id, b.id)));
        a.len() == b.len()
    }

    fn in_order<'e>(
        &mut self,
        a: impl ExactSizeIterator<Item = &'e Expr>,
        b: impl ExactSizeIterator<Item = &'e Expr>,
    ) -> bool {
        a.len() == b.len() && a.zip(b).all(|(a, b)| self.exprs(a, b))
    }

    fn in_any_order(&mut self, a: Vec<&Expr>, mut b: Vec<&Expr>) -> bool {
        a.len() == b.len() && a.iter().all(|a| b.iter().position(|b| self.exprs(a, b)).map(|at| b.remove(at)).is_some())
    }

    fn plans(&mut self, a: &Plan, b: &Plan) -> bool {
        a.inputs().len() == b.inputs().len()
            && deep(|| a.inputs().iter().zip(b.inputs()).all(|(a, b)| self.plans(a, b)))
            && same_operator(a.node(), b.node())
            && self.in_order(a.node().exprs().into_iter(), b.node().exprs().into_iter())
            && self.declare(a.output(), b.output())
    }
}

/// Compares all but expressions. An operator that is not listed never matches.
fn same_operator(a: &Node, b: &Node) -> bool {
    match (a, b) {
        (Node::Local(a), Node::Local(b)) => a.data().rows == b.data().rows && a.data().columns == b.data().columns,
        (Node::Relation { relation: a, .. }, Node::Relation { relation: b, .. }) => {
            (&a.format, &a.paths, &a.options, &a.fields) == (&b.format, &b.paths, &b.options, &b.fields)
        }
        (Node::Range(a), Node::Range(b)) => (a.start, a.end, a.step) == (b.start, b.end, b.step),
        (Node::CteRef { id: a, .. }, Node::CteRef { id: b, .. }) => a == b,
        (Node::Join(a), Node::Join(b)) => a.join_type == b.join_type,
        (Node::Aggregate { grouping: a, .. }, Node::Aggregate { grouping: b, .. }) => a.len() == b.len(),
        (Node::Sort { keys: a, global: x }, Node::Sort { keys: b, global: y }) => {
            x == y && a.iter().map(|key| key.direction).eq(b.iter().map(|key| key.direction))
        }
        (Node::GlobalLimit(a), Node::GlobalLimit(b))
        | (Node::LocalLimit(a), Node::LocalLimit(b))
        | (Node::Offset(a), Node::Offset(b)) => a == b,
        (Node::OneRow | Node::Project(_) | Node::Filter(_) | Node::Window(_) | Node::Union | Node::Distinct, _)
        | (Node::Alias(_) | Node::View(_), _) => std::mem::discriminant(a) == std::mem::discriminant(b),
        _ => false,
    }
}

fn is_commutative(expr: &Expr) -> bool {
    match expr.op() {
        Op::And | Op::Or | Op::Compare(Comparison::Equal | Comparison::NullSafeEqual) => true,
        Op::Call(callee) => callee.function.names.iter().any(|name| COMMUTATIVE.contains(name)),
        _ => false,
    }
}

const COMMUTATIVE: [&str; 7] = ["+", "*", "&", "|", "^", "greatest", "least"];

/// The operands of a chain such as `a + b + c`.
fn operands(chain: &Expr) -> Vec<&Expr> {
    let mut operands = Vec::new();
    let is_associative = !matches!(chain.op(), Op::Compare(_));
    chain.visit(&mut |expr| {
        let is_link =
            expr.is(chain) || (is_associative && expr.op() == chain.op() && expr.data_type() == chain.data_type());
        operands.extend((!is_link).then_some(expr));
        is_link
    });
    operands
}
