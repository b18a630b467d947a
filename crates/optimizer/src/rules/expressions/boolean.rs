//! AND, OR, NOT, comparisons and IN.

use firesteel_plan::expr::Comparison;
use firesteel_plan::{Expr, Op};
use foldhash::HashSet;

use crate::Optimizer;
use crate::predicates::{against_literal, as_bool};

/// Puts conditions in a form that can be split and pushed down.
///
/// NOT moves inwards, `a AND true` becomes `a`, and `(a AND b) OR (a AND c)` becomes `a AND (b OR c)`.
pub fn simplify(expr: &Expr, _: &Optimizer) -> Option<Expr> {
    match expr.parts() {
        (Op::Not, [inner]) => negation(inner),
        (Op::And, terms) => drop_needless_terms(expr, expr.conjuncts(), true).or_else(|| absorbed(terms)),
        (Op::Or, terms) => drop_needless_terms(expr, expr.disjuncts(), false).or_else(|| common_factors(terms)),
        _ => None,
    }
}

pub fn negation(expr: &Expr) -> Option<Expr> {
    match expr.parts() {
        (Op::Not, [inner]) => Some(inner.clone()),
        (Op::And, terms) => Expr::any(terms.iter().map(Expr::negated)),
        (Op::Or, terms) => Expr::all(terms.iter().map(Expr::negated)),
        (Op::IsNull, [value]) => Some(value.is_not_null()),
        (Op::IsNotNull, [value]) => Some(value.is_null()),
        // NaN is no exception: Spark orders it above every number.
        (Op::Compare(Comparison::Less), [a, b]) => Some(a.compare(Comparison::GreaterOrEqual, b)),
        (Op::Compare(Comparison::LessOrEqual), [a, b]) => Some(a.compare(Comparison::Greater, b)),
        (Op::Compare(Comparison::Greater), [a, b]) => Some(a.compare(Comparison::LessOrEqual, b)),
        (Op::Compare(Comparison::GreaterOrEqual), [a, b]) => Some(a.compare(Comparison::Less, b)),
        _ => None,
    }
}

/// `neutral` is the value that leaves the connective's result as it is. The other one decides it.
fn drop_needless_terms(expr: &Expr, mut terms: Vec<Expr>, neutral: bool) -> Option<Expr> {
    if terms.iter().any(|term| as_bool(term) == Some(!neutral)) {
        return Some(Expr::of(!neutral));
    }
    terms.retain(|term| as_bool(term).is_none());
    remove_repeats(&mut terms);
    match terms.len() {
        0 => Some(Expr::of(neutral)),
        1 => terms.pop(),
        _ => (terms != expr.args()).then(|| expr.with_args(terms)),
    }
}

/// Keeps the first of equal expressions. Two calls of `rand()` are not repeats.
pub fn remove_repeats(exprs: &mut Vec<Expr>) {
    if exprs.len() > 1 {
        let mut seen = HashSet::default();
        exprs.retain(|expr| !expr.is_deterministic() || seen.insert(expr.clone()));
    }
}

/// `a AND (a OR b)` is `a`.
fn absorbed(terms: &[Expr]) -> Option<Expr> {
    let is_implied = |term: &Expr| {
        *term.op() == Op::Or
            && term.is_deterministic()
            && term.args().iter().any(|alternative| terms.contains(alternative))
    };
    terms.iter().find(|term| is_implied(term))?;
    Expr::all(terms.iter().filter(|term| !is_implied(term)).cloned())
}

fn common_factors(alternatives: &[Expr]) -> Option<Expr> {
    let mut common = alternatives[0].conjuncts();
    for alternative in &alternatives[1..] {
        let terms = alternative.conjuncts();
        common.retain(|factor| factor.is_deterministic() && terms.contains(factor));
        common.first()?;
    }
    let rest =
        |alternative: &Expr| Expr::all(alternative.conjuncts().into_iter().filter(|term| !common.contains(term)));
    // An alternative with nothing left is true wherever the factors are, so the others add nothing.
    let rest = alternatives.iter().map(rest).collect::<Option<Vec<_>>>().and_then(Expr::any);
    Expr::all(common.into_iter().chain(rest))
}

/// Decides comparisons that need no values.
///
/// `a = a` is true if `a` cannot be NULL, and `p = true` becomes `p`.
pub fn simplify_comparison(expr: &Expr, _: &Optimizer) -> Option<Expr> {
    let (Op::Compare(comparison), [a, b]) = expr.parts() else { return None };
    if a == b && a.is_deterministic() && !expr.nullable() {
        return Some(Expr::of(!matches!(comparison, Comparison::Less | Comparison::Greater)));
    }
    let (value, comparison, literal) = against_literal(expr)?;
    let is_equality = comparison == Comparison::Equal || (comparison == Comparison::NullSafeEqual && !value.nullable());
    as_bool(literal).filter(|_| is_equality).map(|wanted| if wanted { value.clone() } else { value.negated() })
}

/// Shortens the list of IN.
///
/// `a IN (1, 2, 1)` becomes `a IN (1, 2)`, and `a IN (1)` becomes `a = 1`.
pub fn simplify_in(expr: &Expr, _: &Optimizer) -> Option<Expr> {
    let (Op::In, [value, list @ ..]) = expr.parts() else { return None };
    if let [only] = list {
        return Some(value.compare(Comparison::Equal, only));
    }
    let mut distinct = list.to_vec();
    remove_repeats(&mut distinct);
    (distinct.len() < list.len()).then(|| expr.with_args([vec![value.clone()], distinct].concat()))
}
