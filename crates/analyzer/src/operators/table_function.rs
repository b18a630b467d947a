//! Functions in a FROM clause.

use firesteel_plan::function::Kernel;
use firesteel_plan::logical::Range;
use firesteel_plan::text::{quote, quote_parts};
use firesteel_plan::{Column, DataType, Expr, Node, Plan, Result, fail};
use firesteel_syntax::{Ident, Term};
use itertools::Itertools;

use super::generate::generate;
use super::listings::{collations, sql_keywords};
use crate::resolved::Resolved;
use crate::scope::Scope;
use crate::terms::{builtin_name, check_arity};
use crate::{Analyzer, Routine};

impl Analyzer<'_> {
    pub(super) fn table_function(&mut self, name: &[Ident], args: &[Term]) -> Result<Resolved> {
        let scope = Scope::default();
        let builtin = builtin_name(name).unwrap_or_default();
        match &*builtin {
            "range" => return self.range(args, &scope).map(Resolved::leaf),
            "sql_keywords" | "collations" => {
                check_arity(&builtin, args.len(), 0..=0)?;
                let rows = if builtin == "collations" { collations() } else { sql_keywords(self.settings()) };
                return Ok(Resolved::leaf(rows?.into()));
            }
            _ => {}
        }
        let callee = self.library.find(&builtin, self.settings());
        if callee.as_ref().is_some_and(|callee| matches!(callee.function.kernel, Kernel::Generator(_))) {
            let generator = self.term(&Term::call(&builtin, args.to_vec()), &scope)?;
            let node = Node::Generate(generate(generator, false, &[])?);
            return Ok(Resolved::leaf(Plan::leaf(Node::OneRow).then(node)));
        }
        match self.environment.function(name, &self.context.origin)? {
            Some(Routine::Sql(function)) => {
                let plan = self.sql_table_call(&function, args, &scope)?;
                Ok(Resolved::leaf(plan).aliased(&name[name.len() - 1..]))
            }
            Some(Routine::Python(function)) if function.is_generator() => {
                self.python_table_function(&function, args, &[])
            }
            routine if routine.is_some() || callee.is_some() => fail!(
                Analysis,
                "NOT_A_TABLE_FUNCTION",
                "{functionName} returns a value, so it does not belong in a FROM clause.",
                functionName = quote_parts(name)
            ),
            _ => fail!(
                Analysis,
                "UNRESOLVABLE_TABLE_VALUED_FUNCTION",
                "There is no table function named {name}.",
                name = quote_parts(name)
            ),
        }
    }

    fn range(&mut self, args: &[Term], scope: &Scope) -> Result<Plan> {
        let args = self.terms(args, scope)?;
        check_arity("range", args.len(), 1..=4)?;
        let names = if args.len() == 1 { &["end"][..] } else { &["start", "end", "step", "numSlices"] };
        let numbers: Vec<i64> =
            args.into_iter().zip(names).map(|(arg, name)| self.range_argument(arg, name)).try_collect()?;
        let (start, end) = if let [end] = numbers[..] { (0, end) } else { (numbers[0], numbers[1]) };
        let (step, partitions) = (numbers.get(2).copied().unwrap_or(1), numbers.get(3));
        if step == 0 || partitions.is_some_and(|count| *count <= 0) {
            fail!(
                Analysis,
                "FAILED_FUNCTION_CALL",
                "{funcName} needs a step that is not zero, and at least one partition.",
                funcName = "`range`"
            );
        }
        let (partitions, column) =
            (partitions.map(|count| *count as usize), Column::fresh("id", DataType::Long, false));
        Ok(Plan::leaf(Node::Range(Range { start, end, step, partitions, column })))
    }

    fn range_argument(&self, arg: Expr, name: &str) -> Result<i64> {
        let data_type = arg.data_type();
        let value = match data_type.is_numeric() || data_type.is_string() {
            true if !arg.is_constant() => fail!(
                Analysis,
                "NON_FOLDABLE_ARGUMENT",
                "{funcName} needs a constant {paramType} as its {paramName}.",
                funcName = "`range`",
                paramType = "\"BIGINT\"",
                paramName = quote(name)
            ),
            true => self.evaluate(&self.coerce(arg.clone(), &DataType::Long)?)?.as_i64(),
            false => None,
        };
        let Some(value) = value else {
            fail!(
                Analysis,
                "UNEXPECTED_INPUT_TYPE",
                "{functionName} needs a {requiredType} as its {name}, but was given {inputSql} of type {inputType}.",
                functionName = "`range`",
                requiredType = "\"BIGINT\"",
                inputSql = arg.quoted(),
                inputType = data_type.quoted()
            );
        };
        Ok(value)
    }
}
