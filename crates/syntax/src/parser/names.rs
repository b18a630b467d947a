//! Identifiers, dotted names, aliases and the `IDENTIFIER()` clause.

use firesteel_plan::text::quote_parts;
use firesteel_plan::{Error, Result, fail};

use super::{Parser, parse_name};
use crate::keywords::is_reserved;
use crate::lexer::{TokenKind, unquote};
use crate::{Ident, Name};

/// Words that can be any identifier but a table's alias.
const NEVER_TABLE_ALIAS: &str =
    "ANTI|CROSS|EXCEPT|FULL|INNER|INTERSECT|JOIN|LATERAL|LEFT|MINUS|NATURAL|ON|RIGHT|SEMI|UNION|USING";

/// Words that start a clause, and so are an alias only if no clause can follow.
const CLAUSE_WORDS: &str = "FROM|WHERE|HAVING|QUALIFY|LIMIT|OFFSET|UNION|EXCEPT|MINUS|INTERSECT|SELECT|INSERT|FOR|DO";

impl Parser<'_> {
    pub(super) fn is_identifier(&self, ahead: usize) -> bool {
        let token = self.peek(ahead);
        match token.kind {
            TokenKind::Word => !(self.enforces_reserved && is_reserved(token.text)),
            kind => kind == TokenKind::Backquoted,
        }
    }

    /// Whether `IDENTIFIER('text')` comes next. It can stand wherever an identifier can.
    pub(super) fn at_identifier_literal(&self) -> bool {
        self.at("IDENTIFIER (")
            && !self.settings.flag("spark.sql.legacy.identifierClause", false)
            && self.string_length(2) > 0
            && self.peek(2 + self.string_length(2)).is(")")
    }

    /// One identifier, or the parts that an `IDENTIFIER('text')` spells.
    pub(super) fn name_parts(&mut self) -> Result<Name> {
        if self.at_identifier_literal() {
            self.advance();
            let text = self.parenthesized(Self::string)?;
            return parse_name(&text, self.settings);
        }
        if !self.is_identifier(0) {
            return Err(self.unexpected());
        }
        let token = self.advance();
        match token.kind {
            TokenKind::Word if token.text.is_ascii() => Ok(vec![token.text.into()]),
            TokenKind::Word => Err(needs_quotes(token.text)),
            _ => Ok(vec![unquote(token.text).into()]),
        }
    }

    pub(super) fn identifier(&mut self) -> Result<Ident> {
        match self.name_parts()?.as_slice() {
            [only] => Ok(only.clone()),
            parts => fail!(
                Parse,
                "IDENTIFIER_TOO_MANY_NAME_PARTS",
                "{identifier} cannot have more than {limit} part here.",
                identifier = quote_parts(parts),
                limit = 1
            ),
        }
    }

    /// Explains a name such as `my-table`, in places where a minus cannot be an operator.
    fn reject_hyphen(&mut self, start: usize) -> Result<()> {
        let end = self.position;
        while self.at("-") && self.is_identifier(1) {
            self.position += 2;
        }
        if self.position == end { Ok(()) } else { Err(needs_quotes(&self.text_from(start))) }
    }

    /// An identifier that is being given to something.
    pub(super) fn new_identifier(&mut self) -> Result<Ident> {
        let start = self.position;
        let identifier = self.identifier()?;
        self.reject_hyphen(start).map(|()| identifier)
    }

    pub(super) fn identifiers(&mut self) -> Result<Vec<Ident>> {
        self.group(Self::new_identifier)
    }

    pub(super) fn name(&mut self) -> Result<Name> {
        let parts = self.separated(".", |parser| {
            let start = parser.position;
            let parts = parser.name_parts()?;
            parser.reject_hyphen(start).map(|()| parts)
        })?;
        Ok(parts.concat())
    }

    /// The name of a table, function or the like, which an `IDENTIFIER(expression)` may compute.
    pub(super) fn reference(&mut self) -> Result<Name> {
        if self.at("IDENTIFIER (") && !self.at_identifier_literal() { self.computed_name() } else { self.name() }
    }

    pub(super) fn computed_name(&mut self) -> Result<Name> {
        self.expect("IDENTIFIER")?;
        let argument = self.parenthesized(Self::expression)?;
        let text = match (argument.as_literal().and_then(|value| value.as_str()), self.context.identifier) {
            (Some(text), _) => text.to_owned(),
            _ if self.in_script => return Ok(vec!["unknown".into()]),
            (_, Some(evaluate)) => evaluate(&argument)?,
            _ => return Err(Error::not_built("a computed IDENTIFIER() in this place")),
        };
        parse_name(&text, self.settings)
    }

    /// Whether the next token is an alias without AS, rather than the start of the next clause.
    pub(super) fn at_bare_alias(&self) -> bool {
        let (word, next) = (self.peek(0), self.peek(1));
        if word.is(CLAUSE_WORDS) {
            let ends_item = self.ends_statement(1) || next.is(",") || next.is(")");
            return self.is_identifier(0) && (ends_item || (next.is("FROM") && !word.is("UNION|EXCEPT|INTERSECT")));
        }
        let starts_clause = next.is("BY") || self.at("LATERAL VIEW") || self.at_window_clause(0);
        self.is_identifier(0) && !starts_clause
    }

    /// `[AS] name [(columns)]`.
    pub(super) fn table_alias(&mut self) -> Result<Option<(Ident, Vec<Ident>)>> {
        let continues_relation = self.at(NEVER_TABLE_ALIAS)
            || self.at("PIVOT|UNPIVOT|TABLESAMPLE (")
            || self.at("UNPIVOT INCLUDE|EXCLUDE")
            || self.at("ASOF JOIN")
            || self.at("APPROX|EXACT NEAREST")
            || (self.at("SET") && self.is_identifier(1) && !self.peek(1).is(CLAUSE_WORDS));
        // Spark reads `AS (a, b)` as a table named `as`.
        if !self.at("AS (") && !self.eat("AS") && (continues_relation || !self.at_bare_alias()) {
            return Ok(None);
        }
        if self.at(NEVER_TABLE_ALIAS) && !self.enforces_reserved {
            return Err(self.unexpected());
        }
        Ok(Some((self.identifier()?, self.optional_group(Self::new_identifier)?)))
    }
}

fn needs_quotes(name: &str) -> Error {
    firesteel_plan::error!(
        Parse,
        "INVALID_IDENTIFIER",
        "Write {ident} in backquotes. Without them, a name may have only ASCII letters, digits and underscores.",
        ident = name
    )
}
