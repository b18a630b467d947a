//! Exchanging rows for columns, and putting columns side by side.

use firesteel_plan::{Batch, Column, DataType, LocalRelation, Named, Node, Plan, Result, Value, error, fail};
use firesteel_syntax::Term;

use super::schema::column;
use crate::DataFrame;
use crate::cache::fingerprint;

const INDEX: &str = "__index";

impl DataFrame {
    /// Makes a column of each row, named by its value of `index` or of the first column, and a row of each other column.
    pub fn transpose(&self, index: &[Term]) -> Result<Self> {
        let index = match (index, self.schema()?) {
            ([index], _) => index.clone(),
            ([], [first, ..]) => column(&first.name),
            _ => fail!(Analysis, "TRANSPOSE_INVALID_INDEX_COLUMN", "Transposing needs exactly one index column."),
        };
        let indexed = self.select([index.alias(INDEX), Term::star()]).order_by([column(INDEX)]);
        let plan = indexed.analyzed()?;
        let (key, others) = (&plan.output()[0], &plan.output()[1..]);
        if key.data_type.is_nested() {
            fail!(Analysis, "TRANSPOSE_INVALID_INDEX_COLUMN", "The index cannot be an array, a map or a struct.");
        }
        let source = plan.inputs()[0].node().exprs().first().and_then(|expr| expr.as_column()).cloned();
        let others: Vec<&Column> = others.iter().filter(|column| Some(*column) != source.as_ref()).collect();
        let (rows, data_type) = self.transposed_rows(plan, &others)?;
        let names = rows.iter().map(|row| Column::fresh(row[0].as_str().unwrap_or_default(), data_type.clone(), true));
        let output: Vec<Column> = std::iter::once(Column::fresh("key", DataType::STRING, false)).chain(names).collect();
        let row = |(at, column): (usize, &&Column)| {
            std::iter::once(Value::Text(column.name.clone()))
                .chain(rows.iter().map(|row| row[at + 1].clone()))
                .collect()
        };
        let data = Batch::from_rows(&output, &others.iter().enumerate().map(row).collect::<Vec<_>>());
        Ok(self.session().create_data_frame(LocalRelation::new(output, data)))
    }

    /// For each row, the first column of `plan` as text, and then `values` in their common type.
    fn transposed_rows(&self, plan: &Plan, values: &[&Column]) -> Result<(Vec<Vec<Value>>, DataType)> {
        let (library, settings) = (&self.session().engine().library, self.session().settings());
        let types: Vec<&DataType> = values.iter().map(|column| &column.data_type).collect();
        let common = if types.is_empty() { Some(DataType::STRING) } else { library.common_type(&types, &settings) };
        let common = common
            .ok_or_else(|| error!(Analysis, "TRANSPOSE_NO_LEAST_COMMON_TYPE", "The columns have no common type."))?;
        let key = &plan.output()[0];
        let cells = std::iter::once((key, &DataType::STRING)).chain(values.iter().map(|column| (*column, &common)));
        let cells =
            cells.map(|(column, to)| Ok(library.coerce(column.expr(), to, &settings)?.alias(column.name.clone())));
        let most: u64 = settings.number("spark.sql.transposeMaxValues").unwrap_or(500);
        let plan = plan.filter(key.expr().is_not_null()).project(cells.collect::<Result<_>>()?).limit(most + 1);
        let batch = self.session().collect(&plan)?;
        if batch.rows as u64 > most {
            let condition = "TRANSPOSE_EXCEED_ROW_LIMIT";
            fail!(Analysis, condition, "spark.sql.transposeMaxValues allows {maxValues} rows.", maxValues = most);
        }
        Ok(((0..batch.rows).map(|row| batch.row(plan.output(), row)).collect(), common))
    }

    /// The columns of both, which must be projections of the same rows.
    pub fn zip(&self, right: &Self) -> Result<Self> {
        let (left, right) = (self.analyzed()?, &right.analyzed()?.with_fresh_ids());
        let ((left_steps, base), (right_steps, right_base)) = (projections(left), projections(right));
        if fingerprint(base) != fingerprint(right_base) {
            fail!(Analysis, "ZIP_PLANS_NOT_MERGEABLE", "Only projections of the same DataFrame can be zipped.");
        }
        let copies = base.output().iter().zip(right_base.output());
        let copies: Vec<Named> = copies.map(|(from, to)| Named { expr: from.expr(), column: to.clone() }).collect();
        let mut plan = base.clone();
        for list in std::iter::once(&copies[..]).chain(left_steps).chain(right_steps) {
            let computed = list.iter().filter(|item| item.is_alias()).cloned();
            plan = plan.project(plan.output().iter().map(Named::from).chain(computed).collect());
        }
        Ok(self.session().frame(plan.select(left.output().iter().chain(right.output())).into()))
    }
}

/// The select lists on top of a plan, from the bottom up, and what lies beneath them.
fn projections(mut plan: &Plan) -> (Vec<&[Named]>, &Plan) {
    let mut lists = Vec::new();
    while let (node @ (Node::Project(_) | Node::Alias(_)), [input]) = plan.parts() {
        if let Node::Project(list) = node {
            lists.push(&list[..]);
        }
        plan = input;
    }
    lists.reverse();
    (lists, plan)
}
