//! Arguments that name a type, as the schema of `from_json` does.

use firesteel_plan::function::Accepts;
use firesteel_plan::{Callee, DataType, Expr, Result, Value, fail};
use firesteel_syntax::{parse_data_type, parse_schema};

use crate::Analyzer;

impl Analyzer<'_> {
    /// Replaces each by a NULL of the type that it names.
    pub(super) fn read_schema_arguments(&self, callee: &Callee, args: &mut [Expr]) -> Result<()> {
        for (arg, param) in args.iter_mut().zip(callee.function.params) {
            if matches!(param.accepts, Accepts::Schema) {
                *arg = Expr::null(self.named_type(arg)?);
            }
        }
        Ok(())
    }

    /// The text is a list of columns, a SQL type, or a type in JSON.
    fn named_type(&self, arg: &Expr) -> Result<DataType> {
        let Some(Value::Text(text)) = arg.is_constant().then(|| self.evaluate(arg)).transpose()? else {
            fail!(
                Analysis,
                "INVALID_SCHEMA.NON_STRING_LITERAL",
                "A schema must be a constant string, and {inputSchema} is not one.",
                inputSchema = arg.quoted()
            );
        };
        let named = match (parse_schema(&text, self.settings()), parse_data_type(&text, self.settings())) {
            (Ok(fields), _) => DataType::structure(fields),
            (_, Ok(data_type)) => data_type,
            _ if text.trim_start().starts_with(['{', '"']) => DataType::parse_json(&text)?,
            (Err(mut error), _) if error.condition == "UNSUPPORTED_DATATYPE" => {
                error.condition = "PARSE_SYNTAX_ERROR".to_owned();
                return Err(error);
            }
            (_, Err(error)) => return Err(error),
        };
        if named != named.without_char() && !self.settings().flag("spark.sql.legacy.charVarcharAsString", false) {
            fail!(
                Analysis,
                "UNSUPPORTED_CHAR_OR_VARCHAR_AS_STRING",
                "CHAR and VARCHAR are only for tables. Use STRING here."
            );
        }
        Ok(named.without_char())
    }
}
