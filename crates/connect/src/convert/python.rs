//! Python functions.

use std::sync::Arc;

use bytes::Bytes;
use firesteel_plan::logical::JoinType;
use firesteel_plan::python::PythonFunction;
use firesteel_plan::{DataType, Error, Result};
use firesteel_proto::common_inline_user_defined_function::Function;
use firesteel_proto::common_inline_user_defined_table_function::Function as TableFunction;
use firesteel_proto::{
    CoGroupMap, CommonInlineUserDefinedFunction, CommonInlineUserDefinedTableFunction, GroupMap, MapPartitions,
};
use firesteel_session::DataFrame;
use firesteel_syntax::tree::Generate;
use firesteel_syntax::{Kind, Query, Step, Term};

use super::Converter;
use crate::failure::required;

impl Converter<'_> {
    fn python_function(&self, function: &CommonInlineUserDefinedFunction) -> Result<PythonFunction> {
        let Function::PythonUdf(python) = required(function.function.as_ref(), "function")? else {
            return Err(Error::not_built("Java and Scala functions"));
        };
        let (name, returns) = (&function.function_name, self.data_type(&python.output_type)?);
        Ok(python_function(name, python.eval_type, &python.command, returns, function.deterministic))
    }

    pub(super) fn python_call(&mut self, call: &CommonInlineUserDefinedFunction) -> Result<Term> {
        Ok(Term::new(Kind::Python(Arc::new(self.python_function(call)?)), self.terms(&call.arguments)?))
    }

    pub fn register_function(&self, function: &CommonInlineUserDefinedFunction) -> Result<()> {
        self.spark.register_python_function(&function.function_name, Arc::new(self.python_function(function)?));
        Ok(())
    }

    pub fn register_table_function(&self, function: &CommonInlineUserDefinedTableFunction) -> Result<()> {
        self.spark.register_python_function(&function.function_name, Arc::new(self.table_function(function)?));
        Ok(())
    }

    pub(super) fn python_table_function(&mut self, call: &CommonInlineUserDefinedTableFunction) -> Result<Query> {
        let generator = Term::new(Kind::Python(Arc::new(self.table_function(call)?)), self.terms(&call.arguments)?);
        let generate = Generate { generator, outer: false, qualifier: None, names: Vec::new() };
        Ok(Query::leaf(Step::OneRow).then(Step::Generate(generate)))
    }

    fn table_function(&self, function: &CommonInlineUserDefinedTableFunction) -> Result<PythonFunction> {
        let TableFunction::PythonUdtf(python) = required(function.function.as_ref(), "function")?;
        let columns = python.return_type.as_ref().map_or(Ok(DataType::Null), |columns| self.data_type(columns))?;
        let name = &function.function_name;
        Ok(python_function(name, python.eval_type, &python.command, columns, function.deterministic))
    }

    /// The rows that a function makes of `args`, for each row of `input`.
    fn generate(
        &self,
        input: &DataFrame,
        function: &Option<CommonInlineUserDefinedFunction>,
        args: Vec<Term>,
    ) -> Result<Query> {
        // It may keep state from row to row, so nothing may be moved across it.
        let function =
            PythonFunction { deterministic: false, ..self.python_function(required(function.as_ref(), "function")?)? };
        Ok(input.select([Term::new(Kind::Python(Arc::new(function)), args)]).query())
    }

    pub(super) fn map_partitions(&mut self, map: &MapPartitions) -> Result<Query> {
        let input = self.frame(&map.input)?;
        self.generate(&input, &map.func, vec![Term::star()])
    }

    pub(super) fn map_groups(&mut self, map: &GroupMap) -> Result<Query> {
        if map.transform_with_state_info.is_some() {
            return Err(Error::not_built("streaming"));
        }
        let groups = self.groups(&map.input, &map.grouping_expressions, ["key", "rows"])?;
        self.generate(&groups, &map.func, vec![column("key"), column("rows")])
    }

    pub(super) fn map_cogroups(&mut self, map: &CoGroupMap) -> Result<Query> {
        let left = self.groups(&map.input, &map.input_grouping_expressions, ["left_key", "left_rows"])?;
        let right = self.groups(&map.other, &map.other_grouping_expressions, ["right_key", "right_rows"])?;
        let keys = vec![column("left_key"), column("right_key")];
        let pairs = left.join(&right, Term::operator("<=>", keys.clone()), JoinType::FullOuter);
        self.generate(&pairs, &map.func, vec![Term::call("coalesce", keys), column("left_rows"), column("right_rows")])
    }

    /// For each group, a struct of its keys and an array of its rows.
    fn groups(&mut self, input: &Bytes, keys: &[Bytes], [key_name, rows_name]: [&str; 2]) -> Result<DataFrame> {
        let (input, keys) = (self.frame(input)?, self.terms(keys)?);
        let fields = keys.into_iter().enumerate().map(|(at, key)| key.alias(format!("_{at}")));
        let (key, row) = (Term::call("struct", fields.collect()), Term::call("struct", vec![Term::star()]));
        let list = vec![column(key_name), Term::call("collect_list", vec![column(rows_name)]).alias(rows_name)];
        let keyed = input.select([key.alias(key_name), row.alias(rows_name)]);
        Ok(keyed.then(Step::Aggregate { grouping: vec![column(key_name)], list }))
    }
}

fn column(name: &str) -> Term {
    Term::attribute(vec![name.into()])
}

fn python_function(
    name: &str,
    eval_type: i32,
    command: &[u8],
    return_type: DataType,
    deterministic: bool,
) -> PythonFunction {
    let (name, command, keywords) = (name.to_owned(), command.into(), Vec::new());
    PythonFunction {
        name,
        eval_type,
        command,
        return_type,
        deterministic,
        keywords,
        partition_keys: 0,
        takes_collected_rows: false,
    }
}
