//! Calls with an OVER clause.

use std::sync::Arc;

use firesteel_plan::expr::{Bound, Frame, WindowSpec};
use firesteel_plan::function::Kernel;
use firesteel_plan::text::quote;
use firesteel_plan::{Call, Expr, Op, Result, SortKey, fail};
use firesteel_syntax::Term;
use firesteel_syntax::tree::Window;
use itertools::Itertools;

use super::is_grouping_call;
use crate::Analyzer;
use crate::scope::Scope;

const WHOLE_PARTITION: Frame =
    Frame { by_range: false, start: Bound::UnboundedPreceding, end: Bound::UnboundedFollowing };

fn running(by_range: bool) -> Frame {
    Frame { by_range, start: Bound::UnboundedPreceding, end: Bound::CurrentRow }
}

impl Analyzer<'_> {
    pub(super) fn window(&mut self, window: &Window, call: &Term, keys: &[Term], scope: &Scope) -> Result<Expr> {
        let call = self.function_call(call, scope, true).map_err(|error| error.at(call.span()))?;
        let (partition, order) = keys.split_at(window.partition_keys.min(keys.len()));
        let partition = self.terms(partition, scope)?;
        if let Some(key) = partition.iter().find(|key| !key.data_type().is_orderable()) {
            fail!(
                Analysis,
                "EXPRESSION_TYPE_IS_NOT_ORDERABLE",
                "Rows cannot be partitioned by {expr}, since values of {exprType} have no order.",
                expr = key.quoted(),
                exprType = key.data_type().quoted()
            );
        }
        let order: Vec<SortKey> = order.iter().map(|key| self.sort_key(key, scope)).try_collect()?;
        let written = window.frame.as_ref().map(|frame| self.frame(frame, &order, scope)).transpose()?;
        let frame = match call.as_call().filter(|call| matches!(call.function.kernel, Kernel::Window(_))) {
            Some(function) => self.window_function_frame(&function, written, &order)?,
            None => aggregate_frame(&call, written, &order)?,
        };
        Ok(self.windowed(call, partition, order, frame))
    }

    pub(crate) fn windowed(&self, call: Expr, partition: Vec<Expr>, order: Vec<SortKey>, frame: Frame) -> Expr {
        let (keys, order): (Vec<_>, _) = order.into_iter().map(|key| (key.expr, key.direction)).unzip();
        let spec = WindowSpec { partition_keys: partition.len(), order, frame, settings: self.settings().clone() };
        let (data_type, nullable) = (call.data_type().clone(), call.nullable());
        Expr::new(Op::Window(Arc::new(spec)), [vec![call], partition, keys].concat(), data_type, nullable)
    }

    /// Every window function but `nth_value` has a frame of its own.
    fn window_function_frame(&self, call: &Call, written: Option<Frame>, order: &[SortKey]) -> Result<Frame> {
        let name = call.function.name();
        if order.is_empty() {
            fail!(
                Analysis,
                "WINDOW_FUNCTION_FRAME_NOT_ORDERED",
                "{wf_name} needs an ordered window, as in {wf_expr} OVER (ORDER BY ...).",
                wf_name = name,
                wf_expr = self.call_label(name, call.args)
            );
        }
        let required = match (name, call.args.get(1)) {
            ("nth_value", _) => return Ok(written.unwrap_or(running(true))),

            ("lag" | "lead", offset) => {
                let rows = offset.map_or(Ok(Some(1)), |offset| self.evaluate(offset).map(|value| value.as_i64()))?;
                let rows = rows.unwrap_or_default() as i32;
                let bound = Bound::Offset(Expr::of(if name == "lag" { rows.wrapping_neg() } else { rows }));
                Frame { by_range: false, start: bound.clone(), end: bound }
            }
            _ => running(name == "cume_dist"),
        };
        if written.is_some_and(|written| written != required) {
            let condition =
                if let "lag" | "lead" = name { "_LEGACY_ERROR_TEMP_1035" } else { "_LEGACY_ERROR_TEMP_1036" };
            fail!(Analysis, condition, "{name} cannot be given this window frame.");
        }
        Ok(required)
    }
}

fn aggregate_frame(call: &Expr, written: Option<Frame>, order: &[SortKey]) -> Result<Frame> {
    if !call.is_aggregate() || is_grouping_call(call) {
        fail!(
            Analysis,
            "UNSUPPORTED_EXPR_FOR_WINDOW",
            "{sqlExpr} is neither an aggregate nor a window function, so it cannot have an OVER clause.",
            sqlExpr = call.quoted()
        );
    }
    let frame = written.unwrap_or(if order.is_empty() { WHOLE_PARTITION } else { running(true) });
    let Some(function) = call.as_call() else { return Ok(frame) };
    if function.distinct {
        fail!(
            Analysis,
            "DISTINCT_WINDOW_FUNCTION_UNSUPPORTED",
            "DISTINCT cannot be used over a window, as in {windowExpr}.",
            windowExpr = call.quoted()
        );
    }
    let sorts_its_input = (!function.order.is_empty() && function.name != "mode") || function.name == "median";
    if sorts_its_input && (!order.is_empty() || frame != WHOLE_PARTITION) {
        fail!(
            Analysis,
            "INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC",
            "The window of {aggFunc} can have neither an ORDER BY nor a frame.",
            aggFunc = quote(function.name)
        );
    }
    Ok(frame)
}
