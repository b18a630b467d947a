//! Generators: functions that make several rows from one.

use std::sync::Arc;

use firesteel_plan::expr::Features;
use firesteel_plan::logical::Generate;
use firesteel_plan::{Column, DataType, Expr, Field, Node, Result, fail};
use firesteel_syntax::{Ident, Kind, tree};

use super::python::as_table;

use crate::Analyzer;
use crate::checks::{check_row_wise, check_subqueries, is_generator, nested_generator};
use crate::names::{Attribute, Names};
use crate::resolved::Resolved;
use crate::scope::Scope;

impl Analyzer<'_> {
    pub(super) fn lateral_view(&mut self, view: &tree::Generate, input: &Resolved) -> Result<Resolved> {
        if let (Kind::Python(function), args) = view.generator.parts()
            && args.iter().any(|arg| as_table(arg).is_some())
        {
            return self.python_table_function(function, args, &view.names);
        }
        let scope = Scope { without_sql_functions: Some("Generate"), ..Scope::over(input) };
        let generator = self.term(&view.generator, &scope)?;
        if !is_generator(&generator) {
            fail!(
                Analysis,
                "UNSUPPORTED_GENERATOR.NOT_GENERATOR",
                "LATERAL VIEW needs a generator, and {functionName} is not one.",
                functionName = generator.quoted()
            );
        }
        let node = Generate { qualifier: view.qualifier.clone(), ..generate(generator, view.outer, &view.names)? };
        for arg in node.generator.args() {
            check_row_wise("Generate", arg)?;
            check_subqueries("Generate", arg, false)?;
        }
        let qualifier = view.qualifier.clone().map(|name| Arc::from([name]));
        let made =
            node.output.iter().map(|column| Attribute { qualifier: qualifier.clone(), ..Attribute::new(column) });
        let names = Names::new(input.names.visible.iter().cloned().chain(made).collect(), input.names.hidden.clone());
        let plan = self.supply(&scope, &input.plan)?.then(Node::Generate(node));
        Ok(Resolved::trimmed(plan, names))
    }
}

/// The columns take `names`, or the generator's own if there are none.
pub fn generate(generator: Expr, outer: bool, names: &[Ident]) -> Result<Generate> {
    if !is_generator(&generator) || generator.args().iter().any(|arg| arg.has(Features::GENERATOR)) {
        return Err(nested_generator(&generator));
    }
    let outer = outer || generator.as_call().is_some_and(|call| call.name.ends_with("_outer"));
    let fields = if let DataType::Struct(fields) = generator.data_type() { &fields[..] } else { &[] };
    if !names.is_empty() && names.len() != fields.len() {
        fail!(
            Analysis,
            "UDTF_ALIAS_NUMBER_MISMATCH",
            "The generator makes {aliasesSize} columns, but the names given are {aliasesNames}.",
            aliasesSize = fields.len(),
            aliasesNames = names.join(",")
        );
    }
    let output = fields.iter().enumerate().map(|(at, field)| {
        let name = names.get(at).unwrap_or(&field.name).clone();
        Column::from(Field { name, nullable: field.nullable || outer, ..field.clone() })
    });
    Ok(Generate { output: output.collect(), generator, outer, qualifier: None, unrequired: Vec::new() })
}
