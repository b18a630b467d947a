//! The share of rows that pass a condition.

use firesteel_plan::expr::{ColumnMap, Comparison};
use firesteel_plan::{Expr, Op, deep};

use super::Estimate;
use super::tables::number;
use crate::predicates::{against_literal, as_bool, restricted_column};

// Shares for what nothing is known of.
const EQUALITY: f64 = 0.05;
const INEQUALITY: f64 = 0.33;
/// A threshold on a computed value, as in HAVING, is usually set to keep few rows.
const THRESHOLD: f64 = 0.08;
const OTHER: f64 = 0.25;

impl Estimate {
    pub(super) fn filtered(&self, conditions: &[Expr]) -> Self {
        let mut by_column = ColumnMap::<Vec<Expr>>::default();
        let mut share = 1.0;
        for condition in conditions {
            match restricted_column(condition) {
                Some(column) => by_column.entry(column.id).or_default().push(condition.clone()),
                None => share *= self.share(condition),
            }
        }
        let own: Vec<_> = by_column.iter().map(|(id, conditions)| (id, self.share_of_column(conditions))).collect();
        let mut result = self.thinned(own.iter().map(|(_, share)| share).product::<f64>() * share);
        for (id, share) in own {
            if let Some((before, after)) = self.columns.get(id).zip(result.columns.get_mut(id)) {
                after.distinct = after.distinct.min(before.distinct * share).max(1.0);
            }
        }
        result.rows = result.rows.max(self.rows.min(1.0));
        result
    }

    /// Conditions on one column tend to overlap, so the strictest decides.
    fn share_of_column(&self, conditions: &[Expr]) -> f64 {
        let (bounds, others): (Vec<Expr>, Vec<Expr>) =
            conditions.iter().cloned().partition(|term| self.interval(term).is_some());
        others.iter().map(|term| self.share(term)).fold(self.share_of_all(&bounds), f64::min)
    }

    /// Bounds on one column are not independent: together they leave one interval.
    fn share_of_all(&self, conditions: &[Expr]) -> f64 {
        let mut intervals = ColumnMap::<(f64, f64)>::default();
        let mut share = 1.0;
        for condition in conditions {
            match restricted_column(condition).zip(self.interval(condition)) {
                Some((column, (start, end))) => {
                    let known = intervals.entry(column.id).or_insert((0.0, 1.0));
                    *known = (known.0.max(start), known.1.min(end));
                }
                None => share *= deep(|| self.share(condition)),
            }
        }
        share * intervals.values().map(|(start, end)| (end - start).max(1e-6)).product::<f64>()
    }

    /// The part of a column's range, which runs from 0 to 1, that an inequality leaves.
    fn interval(&self, condition: &Expr) -> Option<(f64, f64)> {
        let (value, comparison, literal) = against_literal(condition)?;
        let (min, max) = self.known(value)?.range?;
        let step = if value.data_type().is_floating() { f64::MIN_POSITIVE } else { 1.0 };
        let at =
            |offset: f64| Some(((number(literal.as_literal()?)? + offset - min) / (max - min + step)).clamp(0.0, 1.0));
        match comparison {
            Comparison::Less => Some((0.0, at(0.0)?)),
            Comparison::LessOrEqual => Some((0.0, at(step)?)),
            Comparison::Greater => Some((at(step)?, 1.0)),
            Comparison::GreaterOrEqual => Some((at(0.0)?, 1.0)),
            Comparison::Equal | Comparison::NullSafeEqual => None,
        }
    }

    /// For a join's condition. Each table has been filtered by its own part of an OR already, so much of that passes.
    pub fn pair_share(&self, condition: &Expr) -> f64 {
        self.share(condition).max(if *condition.op() == Op::Or { OTHER } else { 0.0 })
    }

    fn share(&self, condition: &Expr) -> f64 {
        let one_value = |value: &Expr| self.known(value).map_or(EQUALITY, |values| 1.0 / values.distinct);
        let nulls = |value: &Expr| self.known(value).map_or(0.0, |values| values.null_share);
        match condition.parts() {
            (Op::Literal(_), _) => f64::from(as_bool(condition) == Some(true)),
            (Op::And, terms) => self.share_of_all(terms),
            (Op::Or, terms) => 1.0 - terms.iter().map(|term| 1.0 - deep(|| self.share(term))).product::<f64>(),
            (Op::Not, [inner]) => (1.0 - deep(|| self.share(inner))).max(EQUALITY),
            (Op::IsNotNull, [value]) => 1.0 - nulls(value),
            (Op::IsNull, [value]) => nulls(value).max(EQUALITY),
            (Op::In, [value, list @ ..]) => (one_value(value) * list.len() as f64).min(1.0),
            (Op::Compare(Comparison::Equal | Comparison::NullSafeEqual), [a, b]) => {
                let varying = [a, b].into_iter().filter(|side| !side.columns().is_empty());
                varying.map(one_value).fold(1.0, f64::min)
            }
            (Op::Compare(_), _) => match (self.interval(condition), against_literal(condition)) {
                (Some((start, end)), _) => end - start,
                // Comparing with zero is a check of sanity, which most rows pass.
                (_, Some((.., literal))) if literal.as_literal().and_then(number) == Some(0.0) => 1.0 - EQUALITY,
                (_, Some((value, ..))) if value.as_column().is_some() && value.data_type().is_numeric() => THRESHOLD,
                _ => INEQUALITY,
            },
            _ => OTHER,
        }
    }
}
