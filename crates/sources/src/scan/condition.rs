//! What a column's least and greatest values tell about a filter.

use std::cmp::Ordering;

use firesteel_plan::expr::Comparison;
use firesteel_plan::{Collation, ColumnId, Expr, Op, Value, deep};

/// Longer IN lists cost more to check against every page than they save.
const LONGEST_LIST: usize = 256;

/// The part of a filter that statistics can decide. Columns are the reader's.
#[derive(Clone, Debug)]
pub enum Condition {
    Unknown,
    All(Vec<Condition>),
    Any(Vec<Condition>),
    IsNull(usize),
    IsNotNull(usize),
    Compare(usize, Comparison, Value),
}

/// For which of some rows a condition is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Never,
    Maybe,
    Always,
}

/// Bounds are compared only with those of the same kind.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Bound<'a> {
    Integer(i128),
    Real(f64),
    Bytes(&'a [u8]),
}

/// What is known of one column in some rows. The bounds need not be tight.
#[derive(Clone, Copy, Default)]
pub struct Summary<'a> {
    pub min: Option<Bound<'a>>,
    pub max: Option<Bound<'a>>,
    pub has_no_null: bool,
    pub has_only_nulls: bool,
}

impl Condition {
    pub fn of(filter: &Expr, position: &dyn Fn(ColumnId) -> Option<usize>) -> Self {
        deep(|| Self::try_of(filter, position)).unwrap_or(Self::Unknown)
    }

    pub fn between(column: usize, (least, greatest): (i64, i64)) -> Self {
        let from = Self::Compare(column, Comparison::GreaterOrEqual, Value::Long(least));
        Self::All(vec![from, Self::Compare(column, Comparison::LessOrEqual, Value::Long(greatest)), Self::Unknown])
    }

    fn try_of(filter: &Expr, position: &dyn Fn(ColumnId) -> Option<usize>) -> Option<Self> {
        let column = |expr: &Expr| position(expr.as_column()?.id);
        let ordered = |expr: &Expr| {
            column(expr).filter(|_| expr.data_type().collation().is_none_or(|order| order == Collation::BINARY))
        };
        let compare = |left: &Expr, comparison, right: &Expr| {
            Some(Self::Compare(
                ordered(left)?,
                comparison,
                right.as_literal().filter(|value| !value.is_null())?.clone(),
            ))
        };
        let each = |terms: &[Expr]| terms.iter().map(|term| Self::of(term, position)).collect();
        if let Some([text, prefix]) = filter.args_of("startswith") {
            return Self::starts_with(ordered(text)?, prefix.as_literal()?.as_str()?);
        }
        Some(match filter.parts() {
            (Op::And, terms) => Self::All(each(terms)),
            (Op::Or, terms) => Self::Any(each(terms)),
            (Op::IsNull, [input]) => Self::IsNull(column(input)?),
            (Op::IsNotNull, [input]) => Self::IsNotNull(column(input)?),
            (Op::Compare(comparison), [left, right]) => {
                compare(left, *comparison, right).or_else(|| compare(right, comparison.flipped(), left))?
            }
            (Op::In, [input, list @ ..]) if list.len() <= LONGEST_LIST => {
                Self::Any(list.iter().map(|item| compare(input, Comparison::Equal, item)).collect::<Option<_>>()?)
            }
            (Op::Not, [inner]) => match inner.parts() {
                (Op::Compare(Comparison::Equal), [left, right]) => {
                    Self::Any(vec![compare(left, Comparison::Less, right)?, compare(left, Comparison::Greater, right)?])
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    fn starts_with(column: usize, prefix: &str) -> Option<Self> {
        // No byte of UTF-8 is 0xFF, so the increment cannot overflow.
        let mut after = prefix.as_bytes().to_vec();
        *after.last_mut()? += 1;
        let from = Self::Compare(column, Comparison::GreaterOrEqual, prefix.into());
        Some(Self::All(vec![from, Self::Compare(column, Comparison::Less, after.into())]))
    }

    /// Adds the columns that it compares with constants.
    pub fn compared_columns(&self, columns: &mut Vec<usize>) {
        match self {
            Self::All(terms) | Self::Any(terms) => {
                terms.iter().for_each(|term| deep(|| term.compared_columns(columns)))
            }
            Self::Compare(column, ..) if !columns.contains(column) => columns.push(*column),
            _ => {}
        }
    }

    pub fn judge<'a>(&self, summary: &dyn Fn(usize) -> Summary<'a>) -> Verdict {
        let verdict = |always, never| match (always, never) {
            (_, true) => Verdict::Never,
            (true, _) => Verdict::Always,
            _ => Verdict::Maybe,
        };
        let judge = |term: &Self| deep(|| term.judge(summary));
        match self {
            Self::Unknown => Verdict::Maybe,
            Self::All(terms) => terms.iter().map(judge).min().unwrap_or(Verdict::Maybe),
            Self::Any(terms) => terms.iter().map(judge).max().unwrap_or(Verdict::Maybe),
            Self::IsNull(column) => verdict(summary(*column).has_only_nulls, summary(*column).has_no_null),
            Self::IsNotNull(column) => verdict(summary(*column).has_no_null, summary(*column).has_only_nulls),
            Self::Compare(column, comparison, value) => {
                let summary = summary(*column);
                let (always, never) = compare(&summary, *comparison, value);
                verdict(always && summary.has_no_null, never || summary.has_only_nulls)
            }
        }
    }
}

/// Whether the comparison holds for all values within the bounds, and whether it holds for none.
fn compare(summary: &Summary, comparison: Comparison, value: &Value) -> (bool, bool) {
    let order = |bound: Option<Bound>| match bound? {
        Bound::Integer(bound) => Some(bound.cmp(&value.as_i128()?)),
        Bound::Real(bound) => bound.partial_cmp(&value.as_f64()?),
        Bound::Bytes(bound) => Some(bound.cmp(value.as_bytes()?)),
    };
    let min_is = |test: fn(Ordering) -> bool| order(summary.min).is_some_and(test);
    // NaN is greater than every number, but statistics leave it out.
    let may_hide_nan = matches!(summary.max, Some(Bound::Real(_)));
    let max_is = |test: fn(Ordering) -> bool| !may_hide_nan && order(summary.max).is_some_and(test);
    match comparison {
        Comparison::Equal | Comparison::NullSafeEqual => (
            min_is(Ordering::is_eq) && max_is(Ordering::is_eq),
            min_is(Ordering::is_gt) || order(summary.max).is_some_and(Ordering::is_lt),
        ),
        Comparison::Less => (max_is(Ordering::is_lt), min_is(Ordering::is_ge)),
        Comparison::LessOrEqual => (max_is(Ordering::is_le), min_is(Ordering::is_gt)),
        Comparison::Greater => (min_is(Ordering::is_gt), max_is(Ordering::is_le)),
        Comparison::GreaterOrEqual => (min_is(Ordering::is_ge), max_is(Ordering::is_lt)),
    }
}
