//! UNION, INTERSECT, EXCEPT and DISTINCT.

use firesteel_plan::{Column, DataType, Error, Field, Named, Node, Plan, Result, error, fail};
use firesteel_syntax::{Ident, Query, Step};
use itertools::Itertools;

use super::reshape::not_among;
use crate::Analyzer;
use crate::checks::check_comparable;
use crate::memo::hides_frames;
use crate::resolved::Resolved;
use crate::terms::renamed;

impl Analyzer<'_> {
    pub(super) fn set_operation(&mut self, query: &Query) -> Result<Resolved> {
        let (node, name) = match *query.step() {
            Step::Intersect { all } => (Node::Intersect { all }, if all { "INTERSECT ALL" } else { "INTERSECT" }),
            Step::Except { all } => (Node::Except { all }, if all { "EXCEPT ALL" } else { "EXCEPT" }),
            _ => (Node::Union, "UNION"),
        };
        let mut inputs = Vec::<Resolved>::new();
        for input in query.inputs() {
            if let [anchor] = &inputs[..] {
                self.note_anchor(query, anchor);
            }
            let frames = hides_frames(query).then(|| std::mem::take(&mut self.context.frames));
            let input = self.operator(input);
            self.context.frames = frames.unwrap_or_else(|| std::mem::take(&mut self.context.frames));
            inputs.push(input?.without_repeats());
        }
        if let Some(plan) = self.union_loop(query, &inputs)? {
            return Ok(inputs[0].replaced(plan));
        }
        if let Step::Union { by_name: true, allow_missing } = *query.step() {
            inputs = self.align_by_name(&inputs, allow_missing)?;
        }
        let first = inputs.first().ok_or_else(|| Error::internal("a set operation has no inputs"))?;
        let types = self.common_types(name, &inputs)?;
        if !matches!(node, Node::Union) {
            first.plan.output().iter().zip(&types).try_for_each(|(it, to)| check_comparable(&it.name, to))?;
        }
        let plans = inputs.iter().map(|input| self.coerce_output(&input.plan, &types)).try_collect()?;
        Ok(first.replaced(Plan::new(node, plans)))
    }

    pub(super) fn common_types(&self, operator: &str, inputs: &[Resolved]) -> Result<Vec<DataType>> {
        let width = inputs[0].plan.output().len();
        if let Some((at, other)) = inputs.iter().find_position(|input| input.plan.output().len() != width) {
            fail!(
                Analysis,
                "NUM_COLUMNS_MISMATCH",
                "The first input of {operator} has {firstNumColumns} columns, but the {invalidOrdinalNum} has \
                 {invalidNumColumns}.",
                operator = operator,
                firstNumColumns = width,
                invalidOrdinalNum = ordinal(at),
                invalidNumColumns = other.plan.output().len()
            );
        }
        let common = (0..width).map(|position| {
            let types = inputs.iter().map(|input| &input.plan.output()[position].data_type).collect_vec();
            self.common_type_by_position(&types).ok_or_else(|| {
                let at = types.iter().position(|other| !other.is_same(types[0])).unwrap_or_default();
                error!(
                    Analysis,
                    "INCOMPATIBLE_COLUMN_TYPE",
                    "In {operator}, the {columnOrdinalNumber} column is {dataType2} in the first input but \
                     {dataType1} in the {tableOrdinalNumber}, and these have no common type.",
                    operator = operator,
                    columnOrdinalNumber = ordinal(position),
                    dataType2 = types[0].quoted(),
                    dataType1 = types[at].quoted(),
                    tableOrdinalNumber = ordinal(at)
                )
                .with("hint", "")
            })
        });
        common.collect()
    }

    /// Structs that differ only in the names of their fields also have a common type, with the first one's names.
    pub(crate) fn common_type_by_position(&self, types: &[&DataType]) -> Option<DataType> {
        self.library.common_type(types, self.settings()).or_else(|| {
            let alike = types.iter().map(|other| with_names_of(other, types[0])).collect_vec();
            let common = self.library.common_type(&alike.iter().collect_vec(), self.settings());
            common.filter(|common| alike.iter().all(|other| other.is_same(common)))
        })
    }

    /// Casts the columns of `plan` that do not have their type in `types`.
    pub(crate) fn coerce_output(&self, plan: &Plan, types: &[DataType]) -> Result<Plan> {
        if plan.output().iter().map(|column| &column.data_type).eq(types) {
            return Ok(plan.clone());
        }
        let item = |(column, to): (&Column, &DataType)| match column.data_type == *to {
            true => Ok(Named::from(column)),
            false => Ok(renamed(self.coerce(column.expr(), to)?, column.name.clone())),
        };
        Ok(plan.project(plan.output().iter().zip(types).map(item).collect::<Result<_>>()?))
    }

    pub(super) fn distinct(&self, input: &Resolved) -> Result<Resolved> {
        input.plan.output().iter().try_for_each(|column| check_comparable(&column.name, &column.data_type))?;
        Ok(input.sealed(input.plan.then(Node::Distinct)))
    }

    pub(super) fn deduplicate(&self, names: Option<&[Ident]>, input: &Resolved) -> Result<Resolved> {
        let mut keys = if names.is_some() { Vec::new() } else { input.names.visible.iter().collect() };
        for name in names.into_iter().flatten().unique() {
            let found = input.names.called(name, self.settings());
            if found.is_empty() {
                return Err(not_among(name, input.plan.output().iter().map(|column| &column.name)));
            }
            keys.extend(found);
        }
        keys.iter().try_for_each(|key| check_comparable(&key.column.name, &key.column.data_type))?;
        Ok(input.passing(input.plan.then(Node::Deduplicate(keys.iter().map(|key| key.expr.clone()).collect()))))
    }
}

fn with_names_of(data_type: &DataType, model: &DataType) -> DataType {
    match (data_type, model) {
        (DataType::Array(element, nullable), DataType::Array(model, _)) => {
            DataType::array(with_names_of(element, model), *nullable)
        }
        (DataType::Map(key, value, nullable), DataType::Map(model_key, model_value, _)) => {
            DataType::map(with_names_of(key, model_key), with_names_of(value, model_value), *nullable)
        }
        (DataType::Struct(fields), DataType::Struct(models)) if fields.len() == models.len() => {
            DataType::structure(fields.iter().zip(&**models).map(|(field, model)| {
                Field::new(model.name.clone(), with_names_of(&field.data_type, &model.data_type), field.nullable)
            }))
        }
        _ => data_type.clone(),
    }
}

fn ordinal(position: usize) -> String {
    ["first", "second", "third"].get(position).map_or_else(|| format!("{}th", position + 1), |word| word.to_string())
}
