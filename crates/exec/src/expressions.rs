//! Evaluating lists of expressions, and the operators that do only that: Project, Filter and Expand.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray};
use firesteel_plan::backend::Cancel;
use firesteel_plan::function::Kernel;
use firesteel_plan::library::{Program, Scope};
use firesteel_plan::{Batch, Column, ColumnId, Expr, Named, Op, Result, Vector};
use foldhash::{HashMap, HashSet};

use crate::context::Context;
use crate::node::{self, Node};
use crate::python;

/// Evaluates several expressions over each batch, and what they have in common only once.
pub struct Projector {
    /// Each appends a column to the batch, for later programs to read.
    common: Vec<Box<dyn Program>>,
    programs: Vec<Output>,
    cancel: Cancel,
}

enum Output {
    Column(usize),
    Computed(Box<dyn Program>),
}

impl Projector {
    pub fn new(exprs: &[Expr], input: &Node, partition: usize) -> Result<Self> {
        Self::over(exprs, input.ids(), &input.context, partition)
    }

    pub fn over(exprs: &[Expr], mut columns: Vec<ColumnId>, context: &Arc<Context>, partition: usize) -> Result<Self> {
        let task = context.task(partition);
        let mut computed: HashMap<Expr, Expr> = HashMap::default();
        let reusing = |expr: &Expr, computed: &HashMap<Expr, Expr>| match computed.is_empty() {
            true => expr.clone(),
            false => expr.replace(&mut |part| computed.get(part).cloned()),
        };
        let mut common = Vec::new();
        for expr in python::calls_in(exprs).into_iter().chain(common_parts(exprs)) {
            let reusing = expr.map_args(&mut |arg| reusing(arg, &computed));
            common.push(match expr.op() {
                Op::Python(function) => {
                    let args = Self::over(reusing.args(), columns.clone(), context, partition)?;
                    python::scalar(python::Call::new(function, expr.args(), context, partition), args)
                }
                _ => context.library.compile(&reusing, &Scope { columns: &columns, task })?,
            });
            let column = expr.alias("common").column;
            columns.push(column.id);
            computed.insert(expr, column.expr());
        }
        let places: HashMap<ColumnId, usize> = columns.iter().copied().zip(0..).collect();
        let compile = |expr: &Expr| {
            let expr = reusing(expr, &computed);
            Ok(match expr.as_column().and_then(|column| places.get(&column.id)) {
                Some(position) => Output::Column(*position),
                None => Output::Computed(context.library.compile(&expr, &Scope { columns: &columns, task })?),
            })
        };
        Ok(Self {
            cancel: context.cancel().clone(),
            common,
            programs: exprs.iter().map(compile).collect::<Result<_>>()?,
        })
    }

    pub fn vectors(&mut self, batch: &Batch) -> Result<Vec<Vector>> {
        self.cancel.clone().watch(|| self.evaluate(batch))
    }

    fn evaluate(&mut self, batch: &Batch) -> Result<Vec<Vector>> {
        let mut batch = std::borrow::Cow::Borrowed(batch);
        for program in &mut self.common {
            let column = program.run(&batch)?.to_array(batch.rows)?;
            batch.to_mut().columns.push(column);
        }
        let run = |output: &mut Output| match output {
            Output::Column(position) => Ok(batch.columns[*position].clone().into()),
            Output::Computed(program) => program.run(&batch),
        };
        self.programs.iter_mut().map(run).collect()
    }

    pub fn arrays(&mut self, batch: &Batch) -> Result<Vec<ArrayRef>> {
        self.vectors(batch)?.iter().map(|vector| vector.to_array(batch.rows)).collect()
    }

    pub fn project(&mut self, batch: &Batch) -> Result<Batch> {
        Ok(Batch::new(self.arrays(batch)?, batch.rows))
    }

    /// The value of a single BOOLEAN expression.
    pub fn test(&mut self, batch: &Batch) -> Result<BooleanArray> {
        Ok(self.arrays(batch)?[0].as_boolean().clone())
    }
}

/// The parts that are evaluated more than once for every row, inner ones first. A part that only a branch reaches
/// is left alone: computing it for every row could fail where the query does not.
fn common_parts(exprs: &[Expr]) -> Vec<Expr> {
    fn visit(expr: &Expr, finished: &mut Vec<Expr>, seen: &mut HashSet<Expr>, repeated: &mut HashSet<Expr>) {
        if expr.args().is_empty() || expr.is_constant() || matches!(expr.op(), Op::Python(_)) {
            return;
        }
        if !seen.insert(expr.clone()) && expr.is_deterministic() {
            repeated.insert(expr.clone());
            return;
        }
        let always_evaluated = match expr.op() {
            Op::Cast(cast) if cast.mode == firesteel_plan::expr::CastMode::Try => 0,
            Op::Cast(_) | Op::Not | Op::Compare(_) | Op::IsNull | Op::IsNotNull | Op::GetField(_) => usize::MAX,
            Op::Call(callee) if matches!(callee.function.kernel, Kernel::Scalar(_)) => usize::MAX,
            Op::And | Op::Or | Op::Case | Op::In => 1,
            _ => 0,
        };
        for arg in expr.args().iter().take(always_evaluated) {
            firesteel_plan::deep(|| visit(arg, finished, seen, repeated));
        }
        finished.push(expr.clone());
    }
    let (mut finished, mut seen, mut repeated) = Default::default();
    for expr in exprs {
        visit(expr, &mut finished, &mut seen, &mut repeated);
    }
    finished.retain(|expr| repeated.contains(expr));
    finished
}

/// The position of `expr` in `list`, to which it is added if need be.
pub fn place(list: &mut Vec<Named>, expr: &Expr) -> usize {
    list.iter().position(|item| item.expr == *expr && expr.is_deterministic()).unwrap_or_else(|| {
        list.push(expr.alias("key"));
        list.len() - 1
    })
}

pub fn project(input: Node, exprs: Vec<Expr>, output: &[Column]) -> Node {
    input.then(output, move |input, partition| {
        let mut projector = Projector::new(&exprs, input, partition)?;
        Ok(Box::new(node::in_parts(input.open(partition)?, move |batch| projector.project(batch))))
    })
}

pub fn filter(input: Node, condition: Expr, output: &[Column]) -> Result<Node> {
    let kept: Arc<[usize]> = node::positions(&input.output, output)?.into();
    Ok(input.then(output, move |input, partition| {
        let (mut condition, kept) = (Projector::new(std::slice::from_ref(&condition), input, partition)?, kept.clone());
        Ok(Box::new(node::in_parts(input.open(partition)?, move |batch| {
            batch.select(&kept).filter(&condition.test(batch)?)
        })))
    }))
}

pub fn expand(input: Node, projections: Vec<Vec<Expr>>, output: &[Column]) -> Node {
    input.then(output, move |input, partition| {
        let projectors = projections.iter().map(|exprs| Projector::new(exprs, input, partition));
        let mut projectors = projectors.collect::<Result<Vec<_>>>()?;
        let (mut batches, mut current, mut next) = (input.open(partition)?, None, 0);
        Ok(node::stream(move || {
            if next == 0 {
                current = batches.next().transpose()?;
            }
            let at = next;
            next = (next + 1) % projectors.len().max(1);
            current.as_ref().zip(projectors.get_mut(at)).map(|(batch, projector)| projector.project(batch)).transpose()
        }))
    })
}
