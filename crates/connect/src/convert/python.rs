//! Python functions.

use std::sync::Arc;

use firesteel_plan::python::PythonFunction;
use firesteel_plan::{Error, Result};
use firesteel_proto::common_inline_user_defined_function::Function;
use firesteel_proto::{
    CoGroupMap, CommonInlineUserDefinedFunction, CommonInlineUserDefinedTableFunction, GroupMap, MapPartitions,
};
use firesteel_syntax::{Kind, Query, Term};

use super::Converter;
use crate::failure::required;

impl Converter<'_> {
    fn python_function(&self, function: &CommonInlineUserDefinedFunction) -> Result<PythonFunction> {
        let Function::PythonUdf(python) = required(function.function.as_ref(), "function")? else {
            return Err(Error::not_built("Java and Scala functions"));
        };
        Ok(PythonFunction {
            name: function.function_name.clone(),
            eval_type: python.eval_type,
            command: python.command[..].into(),
            return_type: self.data_type(&python.output_type)?,
            deterministic: function.deterministic,
            keywords: Vec::new(),
            partition_keys: 0,
            takes_collected_rows: false,
        })
    }

    pub(super) fn python_call(&mut self, call: &CommonInlineUserDefinedFunction) -> Result<Term> {
        Ok(Term::new(Kind::Python(Arc::new(self.python_function(call)?)), self.terms(&call.arguments)?))
    }

    pub fn register_function(&self, _function: &CommonInlineUserDefinedFunction) -> Result<()> {
        Err(Error::not_built("registering Python functions"))
    }

    pub fn register_table_function(&self, _function: &CommonInlineUserDefinedTableFunction) -> Result<()> {
        Err(Error::not_built("Python table functions"))
    }

    pub(super) fn python_table_function(&mut self, _call: &CommonInlineUserDefinedTableFunction) -> Result<Query> {
        Err(Error::not_built("Python table functions"))
    }

    pub(super) fn map_partitions(&mut self, _map: &MapPartitions) -> Result<Query> {
        Err(Error::not_built("mapInPandas and mapInArrow"))
    }

    pub(super) fn map_groups(&mut self, _map: &GroupMap) -> Result<Query> {
        Err(Error::not_built("applyInPandas and applyInArrow"))
    }

    pub(super) fn map_cogroups(&mut self, _map: &CoGroupMap) -> Result<Query> {
        Err(Error::not_built("cogroup"))
    }
}
