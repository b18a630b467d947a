//! The bounds of a window frame.

use firesteel_plan::expr::{Bound, Frame};
use firesteel_plan::types::IntervalUnit;
use firesteel_plan::{DataType, Error, Expr, Result, SortKey};
use firesteel_syntax::tree;

use crate::Analyzer;
use crate::checks::mismatch;
use crate::scope::Scope;

fn invalid(kind: &str, problem: impl std::fmt::Display) -> Error {
    mismatch(kind, "The window frame", problem)
}

impl Analyzer<'_> {
    pub(super) fn frame(&mut self, frame: &tree::Frame, order: &[SortKey], scope: &Scope) -> Result<Frame> {
        let key = if let ([key], true) = (order, frame.by_range) { Some(key.expr.data_type()) } else { None };
        let (start, end) = (self.bound(&frame.start, key, scope)?, self.bound(&frame.end, key, scope)?);
        let frame = Frame { by_range: frame.by_range, start, end };
        let offsets =
            [&frame.start, &frame.end].map(|bound| if let Bound::Offset(it) = bound { Some(it) } else { None });
        for (offset, location) in offsets.iter().zip(["lower", "upper"]) {
            offset
                .map_or(Ok(()), |offset| check_offset(offset, frame.by_range))
                .map_err(|error| error.with("location", location))?;
        }
        if frame.start == Bound::UnboundedFollowing || frame.end == Bound::UnboundedPreceding {
            return Err(invalid("SPECIFIED_WINDOW_FRAME_INVALID_BOUND", "it ends before it starts"));
        }
        if let [Some(start), Some(end)] = offsets {
            self.check_offsets(start, end)?;
        }
        if frame.by_range {
            check_range_order(offsets.into_iter().flatten().next(), order)?;
        }
        Ok(frame)
    }

    /// A RANGE offset takes the type of the sort key, unless that is a point in time.
    fn bound(&mut self, bound: &tree::Bound, key: Option<&DataType>, scope: &Scope) -> Result<Bound> {
        Ok(match bound {
            tree::Bound::UnboundedPreceding => Bound::UnboundedPreceding,
            tree::Bound::CurrentRow => Bound::CurrentRow,
            tree::Bound::UnboundedFollowing => Bound::UnboundedFollowing,
            tree::Bound::Offset(offset) => {
                let offset = self.term(offset, scope)?;
                let to = key.filter(|key| **key != DataType::Date && !key.is_timestamp());
                match to.filter(|to| self.cast(offset.clone(), to, None).is_ok()) {
                    Some(to) => Bound::Offset(self.coerce(offset, to)?),
                    None => Bound::Offset(offset),
                }
            }
        })
    }

    fn check_offsets(&self, start: &Expr, end: &Expr) -> Result<()> {
        if start.data_type() != end.data_type() {
            return Err(invalid("SPECIFIED_WINDOW_FRAME_DIFF_TYPES", "its bounds have different types")
                .with("lowerType", start.data_type().quoted())
                .with("upperType", end.data_type().quoted()));
        }
        let is_reversed = start.data_type().is_orderable()
            && self.evaluate(&self.call(">", [start.clone(), end.clone()])?)?.as_bool() == Some(true);
        if is_reversed {
            return Err(invalid("SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON", "it ends before it starts")
                .with("comparison", "less than or equal"));
        }
        Ok(())
    }
}

fn check_offset(offset: &Expr, by_range: bool) -> Result<()> {
    let data_type = offset.data_type();
    let is_amount = data_type.is_numeric() || data_type.is_ansi_interval() || *data_type == DataType::CalendarInterval;
    if !offset.is_constant() {
        Err(invalid("SPECIFIED_WINDOW_FRAME_WITHOUT_FOLDABLE", format_args!("{} is not constant", offset.quoted()))
            .with("expression", offset.quoted()))
    } else if if by_range { is_amount } else { *data_type == DataType::Int } {
        Ok(())
    } else {
        Err(invalid("SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE", format_args!("a bound cannot be {}", data_type.quoted()))
            .with("exprType", data_type.quoted()))
    }
}

fn check_range_order(offset: Option<&Expr>, order: &[SortKey]) -> Result<()> {
    let (key, offset) = match (order, offset) {
        ([], _) => return Err(invalid("RANGE_FRAME_WITHOUT_ORDER", "RANGE needs an ORDER BY")),
        (_, None) => return Ok(()),
        ([key], Some(offset)) => (key.expr.data_type(), offset.data_type()),
        _ => return Err(invalid("RANGE_FRAME_MULTI_ORDER", "a RANGE offset needs exactly one sort key")),
    };
    let fits = match key {
        DataType::Date => matches!(
            offset,
            DataType::Int | DataType::YearMonth(..) | DataType::DayTime(IntervalUnit::Day, IntervalUnit::Day)
        ),
        _ if key.is_timestamp() => !offset.is_numeric(),
        _ => key == offset,
    };
    if fits {
        return Ok(());
    }
    let (key, offset) = (key.quoted(), offset.quoted());
    let error = invalid("RANGE_FRAME_INVALID_TYPE", format_args!("{offset} cannot be added to the sort key's {key}"));
    Err(error.with("orderSpecType", &key).with("valueBoundaryType", &offset))
}
