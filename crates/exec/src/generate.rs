//! Generate: `explode` and its kin.

use std::sync::Arc;

use arrow::array::UInt32Array;
use firesteel_plan::function::Kernel;
use firesteel_plan::library::Task;
use firesteel_plan::limits::BATCH_ITEMS;
use firesteel_plan::logical::Generate;
use firesteel_plan::{Batch, Column, Error, Expr, Library, Op, Result};

use crate::expressions::Projector;
use crate::node::{self, Node};
use crate::python;

/// The call with its constant arguments as literals, which is how kernels expect them.
pub fn with_constants_folded(call: &Expr, library: &dyn Library, task: Task) -> Result<Expr> {
    call.try_map_args(&mut |arg| match arg.is_constant() && arg.as_literal().is_none() {
        true => Ok(Expr::literal(library.evaluate(arg, task)?, arg.data_type().clone())),
        false => Ok(arg.clone()),
    })
}

pub fn generate(input: Node, generate: Generate, output: &[Column]) -> Result<Node> {
    let kept: Vec<Column> = input.output.iter().filter(|column| output.contains(column)).cloned().collect();
    let positions: Arc<[usize]> = node::positions(&input.output, &kept)?.into();
    let all = [kept, generate.output.clone()].concat();
    let node = input.then(&all, move |input, partition| {
        let context = &input.context;
        if let Op::Python(function) = generate.generator.op() {
            let call = python::Call::new(function, generate.generator.args(), context, partition).outer(generate.outer);
            let (args, nothing) =
                (Projector::new(generate.generator.args(), input, partition)?, Batch::empty(&input.output));
            return Ok(python::generate(call, args, input.open(partition)?, nothing, positions.clone()));
        }
        let generator = with_constants_folded(&generate.generator, &*context.library, context.task(partition))?;
        let Some((call, Kernel::Generator(prepare))) = generator.as_call().map(|call| (call, call.function.kernel))
        else {
            return Err(Error::internal(format!("{generator} is not a generator")));
        };
        let (mut kernel, mut args) = (prepare(&call)?, Projector::new(call.args, input, partition)?);
        let (positions, outer, batch_rows) = (positions.clone(), generate.outer, context.batch_rows);
        let results = node::in_parts(input.open(partition)?, move |batch| {
            Ok((kernel(&args.vectors(batch)?, batch.rows)?, batch.clone()))
        });
        Ok(node::chain(results, move |result| {
            let ((mut generated, mut sources), batch) = result?;
            if outer {
                let picks;
                (picks, sources) = with_empty_rows(&sources, batch.rows);
                generated = generated.take(&picks)?;
            }
            let (kept, sources) = (batch.select(&positions), UInt32Array::from(sources));
            // Each generated row carries a copy of its input row's arrays.
            let batch_rows =
                batch_rows.min(BATCH_ITEMS / 16 / (node::items_of(&kept) / kept.rows.max(1)).max(1)).max(1);
            Ok(Box::new((0..generated.rows).step_by(batch_rows).map(move |start| {
                let rows = batch_rows.min(generated.rows - start);
                let columns = [kept.take(&sources.slice(start, rows))?.columns, generated.slice(start, rows).columns];
                Ok(Batch::new(columns.concat(), rows))
            })))
        }))
    });
    node.narrowed(output)
}

/// The generated row, or NULL, and the input row for each output row, when every input row must appear.
fn with_empty_rows(sources: &[u32], input_rows: usize) -> (UInt32Array, Vec<u32>) {
    let (mut picks, mut padded, mut next) = (Vec::new(), Vec::new(), 0);
    for row in 0..input_rows as u32 {
        let count = sources[next..].iter().take_while(|source| **source == row).count();
        picks.extend((next..next + count).map(|at| Some(at as u32)).chain((count == 0).then_some(None)));
        padded.resize(picks.len(), row);
        next += count;
    }
    (picks.into(), padded)
}
