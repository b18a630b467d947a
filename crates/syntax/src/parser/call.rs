//! Function calls, and the built-in functions that have a syntax of their own.

use firesteel_plan::{Result, fail};

use super::Parser;
use crate::tree::{FunctionCall, TableArgument};
use crate::{Kind, Name, Query, Term};

const DATETIME_UNITS: &str = "YEAR|QUARTER|MONTH|WEEK|DAY|DAYOFYEAR|HOUR|MINUTE|SECOND|MILLISECOND|MICROSECOND";

impl Parser<'_> {
    /// What follows a function's name.
    pub(super) fn call(&mut self, name: Name) -> Result<Term> {
        let mut call = FunctionCall { name, ..Default::default() };
        self.expect("(")?;
        if !self.ends_item(1) {
            call.distinct = self.choose(&[("DISTINCT", true), ("ALL", false)]) == Some(true);
        }
        let mut args = if self.at(")") { Vec::new() } else { self.list(Self::argument)? };
        let is_named =
            |names: &[&str]| matches!(&call.name[..], [name] if names.iter().any(|n| n.eq_ignore_ascii_case(name)));
        if let [star] = &mut args[..]
            && matches!(star.kind(), Kind::Star(star) if star.target.is_empty() && star.except.is_empty())
            && is_named(&["count"])
            && !call.distinct
        {
            *star = Term::literal(1);
        }
        let ignores_inside = is_named(&["first", "last", "any_value"]) && self.eat("IGNORE NULLS");
        self.expect(")")?;
        if self.eat("WITHIN GROUP") {
            let order =
                self.parenthesized(|parser| parser.expect("ORDER BY").and_then(|()| parser.list(Self::sort_item)))?;
            call.within_group = order.len();
            args.extend(order);
        }
        if self.eat("FILTER ( WHERE") {
            call.has_filter = true;
            args.push(self.expression()?);
            self.expect(")")?;
        }
        let outside = self.choose(&[("IGNORE NULLS", true), ("RESPECT NULLS", false)]);
        call.ignore_nulls = ignores_inside.then_some(true).or(outside);
        self.over(Term::new(Kind::Function(call), args))
    }

    pub(super) fn argument(&mut self) -> Result<Term> {
        if !self.peek(1).is("=>") {
            return self.argument_value();
        }
        let name = self.identifier()?;
        self.expect("=>")?;
        Ok(self.argument_value()?.then(Kind::NamedArgument(name)))
    }

    fn argument_value(&mut self) -> Result<Term> {
        if self.at("TABLE") && self.is_identifier(1) {
            fail!(
                Parse,
                "INVALID_SQL_SYNTAX.INVALID_TABLE_FUNCTION_IDENTIFIER_ARGUMENT_MISSING_PARENTHESES",
                "A table argument is written TABLE({argumentName}).",
                argumentName = self.peek(1).text
            );
        }
        if self.at("TABLE (") { self.table_argument() } else { self.expression() }
    }

    fn table_argument(&mut self) -> Result<Term> {
        self.expect("TABLE")?;
        let query =
            self.parenthesized(
                |parser| {
                    if parser.is_query(0) { parser.query() } else { parser.reference().map(Query::table) }
                },
            )?;
        let single_partition = self.eat("WITH SINGLE PARTITION");
        let mut keys = Vec::new();
        if !single_partition && self.eat("PARTITION|DISTRIBUTE BY") {
            keys = if self.at("(") { self.group(Self::expression)? } else { vec![self.expression()?] };
        }
        let partition_keys = keys.len();
        if (single_partition || partition_keys > 0) && self.eat("ORDER|SORT BY") {
            keys.extend(if self.at("(") { self.group(Self::sort_item)? } else { vec![self.sort_item()?] });
        }
        Ok(Term::new(Kind::Table(TableArgument { query, partition_keys, single_partition }), keys))
    }

    /// How often one of `words` stands directly in the parentheses that follow the next token.
    fn count_in_arguments(&self, words: &str) -> usize {
        let end = self.after_group(1);
        self.same_level(2).take_while(|ahead| *ahead < end).filter(|ahead| self.peek(*ahead).is(words)).count()
    }

    fn arguments_contain(&self, words: &str) -> bool {
        self.count_in_arguments(words) > 0
    }

    /// A call with keywords between its arguments, or with no parentheses.
    pub(super) fn special_call(&mut self) -> Result<Option<Term>> {
        if !self.peek(1).is("(") {
            let niladic = "CURRENT_DATE|CURRENT_TIMESTAMP|CURRENT_TIME|CURRENT_USER|USER|SESSION_USER|CURRENT_SCHEMA";
            let is_call = self.enforces_reserved && self.at(niladic);
            return Ok(is_call.then(|| Term::operator(&self.advance().text.to_ascii_lowercase(), Vec::new())));
        }
        let has_unit = self.peek(3).is(",") && (self.peek(2).is(DATETIME_UNITS) || self.string_length(2) > 0);
        let name = self.peek(0).text.to_ascii_lowercase();
        let rule: fn(&mut Self, &str) -> Result<Term> = match name.as_str() {
            "struct" => Self::struct_arguments,
            "extract" if self.arguments_contain("FROM") => Self::extract_arguments,
            "substr" | "substring" if self.arguments_contain("FROM|FOR") => Self::substring_arguments,
            "trim" if self.arguments_contain("FROM") => Self::trim_arguments,
            "position" if self.arguments_contain("IN") && !self.arguments_contain(",") => Self::position_arguments,
            "overlay" if self.arguments_contain("PLACING") => Self::overlay_arguments,
            "timestampadd" | "timestampdiff" | "timediff" if has_unit => Self::unit_arguments,
            "dateadd" | "date_add" | "datediff" | "date_diff" if has_unit && self.count_in_arguments(",") == 2 => {
                Self::unit_arguments
            }
            _ => return Ok(None),
        };
        self.advance();
        self.parenthesized(|parser| parser.nested(|parser| rule(parser, &name))).map(Some)
    }

    fn struct_arguments(&mut self, name: &str) -> Result<Term> {
        Ok(Term::call(name, if self.at(")") { Vec::new() } else { self.list(Self::named_expression)? }))
    }

    fn extract_arguments(&mut self, name: &str) -> Result<Term> {
        let field = Term::literal(&*self.identifier()?);
        self.expect("FROM")?;
        Ok(Term::operator(name, vec![field, self.value_expression()?]))
    }

    fn substring_arguments(&mut self, _: &str) -> Result<Term> {
        let mut args = vec![self.value_expression()?];
        if !self.eat(",") {
            self.expect("FROM")?;
        }
        args.push(self.value_expression()?);
        if self.eat("FOR") || self.eat(",") {
            args.push(self.value_expression()?);
        }
        Ok(Term::operator("substring", args))
    }

    fn trim_arguments(&mut self, name: &str) -> Result<Term> {
        let name = self.choose(&[("BOTH", name), ("LEADING", "ltrim"), ("TRAILING", "rtrim")]).unwrap_or(name);
        let characters = (!self.at("FROM")).then(|| self.value_expression()).transpose()?;
        self.expect("FROM")?;
        Ok(Term::operator(name, characters.into_iter().chain([self.value_expression()?]).collect()))
    }

    fn position_arguments(&mut self, _: &str) -> Result<Term> {
        let sought = self.value_expression()?;
        self.expect("IN")?;
        Ok(Term::operator("locate", vec![sought, self.value_expression()?]))
    }

    fn overlay_arguments(&mut self, name: &str) -> Result<Term> {
        let mut args = vec![self.value_expression()?];
        for keyword in ["PLACING", "FROM"] {
            self.expect(keyword)?;
            args.push(self.value_expression()?);
        }
        args.extend(self.after("FOR", Self::value_expression)?);
        Ok(Term::operator(name, args))
    }

    fn unit_arguments(&mut self, name: &str) -> Result<Term> {
        if self.at_string() {
            fail!(
                Parse,
                "INVALID_PARAMETER_VALUE.DATETIME_UNIT",
                "The {parameter} of {functionName} is written without quotes, unlike {invalidValue}.",
                parameter = "`unit`",
                functionName = format!("`{name}`"),
                invalidValue = self.peek(0).text
            );
        }
        let mut args = vec![Term::literal(self.advance().text)];
        for _ in 0..2 {
            self.expect(",")?;
            args.push(self.value_expression()?);
        }
        Ok(Term::operator(if name.ends_with("add") { "timestampadd" } else { "timestampdiff" }, args))
    }
}
