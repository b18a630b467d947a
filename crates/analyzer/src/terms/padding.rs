//! Comparisons of CHAR columns, which ignore trailing spaces by padding the shorter side.

use firesteel_plan::{Expr, Op, Result};

use crate::{Analyzer, DECLARED_TYPE};

/// The `n` of a column declared as `CHAR(n)`.
fn char_length(expr: &Expr) -> Option<usize> {
    let (Op::Column(column) | Op::Outer(column)) = expr.op() else { return None };
    column.metadata_text(DECLARED_TYPE)?.strip_prefix("char(")?.split(')').next()?.parse().ok()
}

impl Analyzer<'_> {
    pub(super) fn pad_comparison(&mut self, comparison: Expr) -> Result<Expr> {
        let (Op::Compare(_) | Op::In, operands) = comparison.parts() else { return Ok(comparison) };
        if !operands.iter().any(|operand| char_length(operand).is_some()) {
            return Ok(comparison);
        }
        let mut lengths = Vec::new();
        for operand in operands {
            lengths.push(match char_length(operand) {
                Some(length) => length,
                None if operand.is_constant() => {
                    self.evaluate(operand)?.as_str().map_or(0, |text| text.chars().count())
                }
                None => return Ok(comparison),
            });
        }
        let longest = lengths.iter().copied().max().unwrap_or_default();
        let padded = operands.iter().zip(lengths).map(|(operand, length)| match length == longest {
            true => Ok(operand.clone()),
            false => self.call("rpad", [operand.clone(), Expr::of(longest as i32)]),
        });
        let padded = comparison.with_args(padded.collect::<Result<_>>()?);
        Ok(self.labelled(&padded, self.name_of(&comparison)))
    }
}
