//! Operators, predicates and the expressions that are not calls.

use firesteel_plan::expr::{CastMode, Direction, SubqueryKind};
use firesteel_plan::{DataType, Result, Value, fail};

use super::Parser;
use crate::lexer::TokenKind;
use crate::tree::Star;
use crate::{Kind, Name, Term};

fn not(term: Term) -> Term {
    Term::operator("not", vec![term])
}

/// One term for any number of conditions, so that a long chain does not make a deep tree.
fn connect(name: &str, mut terms: Vec<Term>) -> Term {
    if terms.len() == 1 { terms.remove(0) } else { Term::operator(name, terms) }
}

/// The items of `(a, b)` or `struct(a, b)`, or else just `term`.
pub(super) fn row_items(term: Term) -> Vec<Term> {
    let is_row = term.as_call().is_some_and(
        |(call, ..)| matches!(&call.name[..], [name] if &**name == "struct" || (call.is_operator && &**name == "row")),
    );
    if is_row { term.args().to_vec() } else { vec![term] }
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Result<Term> {
        self.nested(|parser| parser.chain("or", |parser| parser.chain("and", Self::negation)))
    }

    fn chain(&mut self, operator: &str, operand: fn(&mut Self) -> Result<Term>) -> Result<Term> {
        let mut terms = vec![operand(self)?];
        while self.eat_operator(operator) {
            terms.push(operand(self)?);
        }
        Ok(connect(operator, terms))
    }

    fn negation(&mut self) -> Result<Term> {
        let start = self.position;
        let term = if self.eat_operator("NOT") || self.eat("!") {
            not(self.nested(Self::negation)?)
        } else if self.at("EXISTS (") && self.is_query(2) {
            self.advance();
            self.subquery(SubqueryKind::Exists, Vec::new())?
        } else {
            let value = self.value_expression()?;
            match self.predicate(&value)? {
                Some(predicate) => predicate,
                None => return Ok(value),
            }
        };
        Ok(term.at(self.span_from(start)))
    }

    pub(super) fn named_expression(&mut self) -> Result<Term> {
        let outer = std::mem::replace(&mut self.in_select_list, true);
        let term = self.expression()?;
        self.in_select_list = outer;
        let has_as = self.eat("AS");
        Ok(if self.at("(") {
            term.then(Kind::MultiAlias(self.identifiers()?))
        } else if has_as || self.at_bare_alias() {
            term.alias(self.new_identifier()?)
        } else {
            term
        })
    }

    pub(super) fn direction(&mut self) -> Option<Direction> {
        let direction = self.choose(&[("ASC", Direction::ASCENDING), ("DESC", Direction::DESCENDING)]);
        match self.choose(&[("NULLS FIRST", true), ("NULLS LAST", false)]) {
            Some(nulls_first) => Some(Direction { nulls_first, ..direction.unwrap_or(Direction::ASCENDING) }),
            None => direction,
        }
    }

    pub(super) fn sort_item(&mut self) -> Result<Term> {
        Ok(self.expression()?.sorted(self.direction().unwrap_or(Direction::ASCENDING)))
    }

    fn subquery(&mut self, kind: SubqueryKind, tested: Vec<Term>) -> Result<Term> {
        Ok(Term::new(Kind::Subquery(kind, self.parenthesized(Self::query)?), tested))
    }

    fn eat_not(&mut self) -> Result<bool> {
        if self.at("!") && !self.settings.flag("spark.sql.legacy.bangEqualsNot", false) {
            fail!(Parse, "SYNTAX_DISCONTINUED.BANG_EQUALS_NOT", "Write NOT here, and not {clause}.", clause = "!");
        }
        Ok(self.eat("NOT") || self.eat("!"))
    }

    fn predicate(&mut self, value: &Term) -> Result<Option<Term>> {
        if self.eat_operator("IS") {
            return self.is_predicate(value.clone()).map(Some);
        }
        let ahead = usize::from(self.at("NOT") || self.at("!"));
        if !self.peek(ahead).is("BETWEEN|IN|LIKE|ILIKE|RLIKE|REGEXP") || self.ends_item(ahead + 1) {
            return Ok(None);
        }
        // In `position(a IN b)`, IN is not an operator.
        if self.at("IN") && !self.at("IN (") {
            return Ok(None);
        }
        let (negated, value) = (self.eat_not()?, value.clone());
        let predicate = match self.advance().text.to_ascii_lowercase().as_str() {
            "between" => {
                let lower = self.value_expression()?;
                self.expect("AND")?;
                Term::operator("between", vec![value, lower, self.value_expression()?])
            }
            "in" => self.in_predicate(value)?,
            "rlike" | "regexp" => Term::operator("rlike", vec![value, self.value_expression()?]),
            name if self.at("ANY|SOME|ALL (") => return self.like_several(name, value, negated).map(Some),
            name => self.like(name, value)?,
        };
        Ok(Some(if negated { not(predicate) } else { predicate }))
    }

    fn is_predicate(&mut self, value: Term) -> Result<Term> {
        let negated = self.eat_not()?;
        if self.eat("NULL|UNKNOWN") {
            return Ok(Term::operator(if negated { "isnotnull" } else { "isnull" }, vec![value]));
        }
        let (other, negated) = match self.choose(&[("TRUE", true), ("FALSE", false)]) {
            Some(truth) => (Term::literal(truth), negated),
            None => (self.expect("DISTINCT FROM").and_then(|()| self.value_expression())?, !negated),
        };
        let same = Term::operator("<=>", vec![value, other]);
        Ok(if negated { not(same) } else { same })
    }

    fn in_predicate(&mut self, value: Term) -> Result<Term> {
        if self.is_query(1) {
            return self.subquery(SubqueryKind::In, row_items(value));
        }
        if self.at("( )") {
            fail!(Parse, "INVALID_SQL_SYNTAX.EMPTY_IN_PREDICATE", "IN needs at least one value.");
        }
        Ok(Term::operator("in", [vec![value], self.group(Self::expression)?].concat()))
    }

    fn like(&mut self, name: &str, value: Term) -> Result<Term> {
        let mut args = vec![value, self.value_expression()?];
        if let Some(escape) = self.after("ESCAPE", Self::string)? {
            if escape.chars().count() != 1 {
                let escape = format!("'{escape}'");
                fail!(
                    Parse,
                    "INVALID_ESC",
                    "The escape {invalidEscape} must be one character.",
                    invalidEscape = escape
                );
            }
            args.push(Term::literal(escape));
        }
        Ok(Term::operator(name, args))
    }

    /// `LIKE ANY (...)` and `LIKE ALL (...)`.
    fn like_several(&mut self, name: &str, value: Term, negated: bool) -> Result<Term> {
        let is_all = self.advance().is("ALL");
        let patterns = self.group_or_empty(Self::expression)?;
        if patterns.is_empty() {
            fail!(Parse, "INVALID_SQL_SYNTAX.EMPTY_QUANTIFIED_PATTERN", "LIKE ANY and LIKE ALL need a pattern.");
        }
        let texts: Option<Vec<_>> = patterns.iter().map(|pattern| pattern.as_literal()?.as_str()).collect();
        let Some(texts) = texts else {
            let tests = patterns.into_iter().map(|pattern| Term::operator(name, vec![value.clone(), pattern]));
            let tests = tests.map(|test| if negated { not(test) } else { test });
            return Ok(connect(if is_all { "and" } else { "or" }, tests.collect()));
        };
        let args = if name == "ilike" {
            let lowered = texts.iter().map(|text| Term::literal(text.to_lowercase()));
            [Term::operator("lower", vec![value])].into_iter().chain(lowered).collect()
        } else {
            [vec![value], patterns].concat()
        };
        let name = format!("${}like{}", if negated { "not" } else { "" }, if is_all { "all" } else { "any" });
        Ok(Term::operator(&name, args))
    }

    /// Comparisons and everything that binds tighter.
    pub(super) fn value_expression(&mut self) -> Result<Term> {
        self.binary(0)
    }

    /// The operator that comes next: its name, its precedence and its number of tokens.
    fn binary_operator(&self) -> Option<(&'static str, u8, usize)> {
        let token = self.peek(0);
        let (name, precedence) = match token.text {
            "=" | "==" => ("=", 1),
            "<>" | "!=" => ("<>", 1),
            "<=>" => ("<=>", 1),
            "<" => ("<", 1),
            "<=" | "!>" => ("<=", 1),
            ">=" | "!<" => (">=", 1),
            ">" => match &self.sql[token.start as usize..] {
                rest if rest.starts_with(">>>") => return Some((">>>", 5, 3)),
                rest if rest.starts_with(">>") => return Some((">>", 5, 2)),
                _ => (">", 1),
            },
            "|" if !self.at_pipe() => ("|", 2),
            "^" => ("^", 3),
            "&" => ("&", 4),
            "<<" => ("<<", 5),
            "+" => ("+", 6),
            "-" => ("-", 6),
            "||" => ("concat", 6),
            "*" => ("*", 7),
            "/" => ("/", 7),
            "%" => ("%", 7),
            _ if token.is("DIV") && !self.ends_item(1) => ("div", 7),
            _ => return None,
        };
        Some((name, precedence, 1))
    }

    /// Takes the operators whose precedence is above `floor`.
    fn binary(&mut self, floor: u8) -> Result<Term> {
        let start = self.position;
        let mut left = self.unary()?;
        while let Some((name, precedence, length)) = self.binary_operator().filter(|operator| operator.1 > floor) {
            self.position += length;
            let args = vec![left, self.binary(precedence)?];
            let term = if name == "<>" { not(Term::operator("=", args)) } else { Term::operator(name, args) };
            left = term.at(self.span_from(start));
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Term> {
        let start = self.position;
        if !matches!(self.peek(0).text, "-" | "+" | "~") || self.at_number() {
            return self.postfix();
        }
        let name = self.advance().text;
        Ok(Term::operator(name, vec![self.nested(Self::unary)?]).at(self.span_from(start)))
    }

    fn postfix(&mut self) -> Result<Term> {
        let start = self.position;
        let mut term = self.primary()?;
        loop {
            term = term.at(self.span_from(start));
            term = match self.peek(0).text {
                "[" => {
                    self.advance();
                    let key = self.nested(Self::value_expression)?;
                    self.expect("]")?;
                    Term::new(Kind::Extract, vec![term, key])
                }
                "." => {
                    self.advance();
                    let is_computed = self.tokens[start].is("IDENTIFIER");
                    self.name_parts()?.into_iter().fold(term, |base, field| match base.as_attribute() {
                        Some(name) if !is_computed => Term::attribute([name, &[field]].concat()),
                        _ => Term::new(Kind::Extract, vec![base, Term::literal(&*field)]),
                    })
                }
                "::" => {
                    self.advance();
                    term.cast(self.data_type()?)
                }
                ":" if self.is_identifier(1) || self.peek(1).is("[") => self.variant_path(term)?,
                _ if self.at("COLLATE") && self.is_identifier(1) => {
                    self.advance();
                    Term::operator("collate", vec![term, Term::literal(self.name()?.join("."))])
                }
                _ => return Ok(term),
            };
        }
    }

    /// `value:a.b[0]`, which is named after its last field.
    fn variant_path(&mut self, value: Term) -> Result<Term> {
        self.expect(":")?;
        let (mut path, mut last) = ("$".to_owned(), None);
        loop {
            if self.eat("[") {
                if self.at_string() {
                    path += &format!("['{}']", last.insert(self.string()?.into()));
                } else {
                    path += &format!("[{}]", self.integer::<u32>()?);
                }
                self.expect("]")?;
            } else if path == "$" || self.eat(".") {
                // As in Spark, a dot parts two steps even inside backquotes.
                let name = self.identifier()?;
                path += &format!(".{name}");
                last = name.rsplit('.').next().map(crate::Ident::from);
            } else {
                let extracted = Term::operator("$variant_extract", vec![value, Term::literal(path)]);
                return Ok(match last {
                    Some(name) => extracted.alias(name),
                    None => extracted,
                });
            }
        }
    }

    fn primary(&mut self) -> Result<Term> {
        let token = self.peek(0);
        match token.kind {
            TokenKind::Word | TokenKind::Backquoted => self.word_expression(),
            _ if self.at_string() => self.string_literal(),
            _ if self.at_number() => self.number(),
            _ if self.marker_length(0) > 0 => self.marker(),
            _ if token.is("*") => self.star(Name::new()),
            _ if token.is("(") => self.parenthesized_expression(),
            _ => Err(self.unexpected()),
        }
    }

    fn parenthesized_expression(&mut self) -> Result<Term> {
        if self.peek(self.after_group(0)).is("->") {
            return self.lambda();
        }
        if self.is_query(1) {
            return self.subquery(SubqueryKind::Scalar, Vec::new());
        }
        let mut items = self.group(Self::row_item)?;
        Ok(if items.len() == 1 { items.remove(0) } else { Term::operator("row", items) })
    }

    /// An item in parentheses, which may have an alias only if it is not alone.
    fn row_item(&mut self) -> Result<Term> {
        let is_first = self.previous().is("(");
        let term = self.expression()?;
        let length = usize::from(self.at("AS")) + 1;
        if !self.is_identifier(length - 1) || (is_first && !self.peek(length).is(",")) {
            return Ok(term);
        }
        self.eat("AS");
        Ok(term.alias(self.new_identifier()?))
    }

    fn lambda(&mut self) -> Result<Term> {
        let parameters = if self.at("(") { self.group(Self::identifier)? } else { vec![self.identifier()?] };
        self.expect("->")?;
        Ok(self.expression()?.then(Kind::Lambda(parameters)))
    }

    fn star(&mut self, target: Name) -> Result<Term> {
        self.expect("*")?;
        let has_list = self.at("EXCEPT (") && !self.is_query(2) && self.eat("EXCEPT");
        let except = if has_list { self.group(Self::name)? } else { Vec::new() };
        Ok(Term::leaf(Kind::Star(Star { target, except, plan_id: None })))
    }

    fn word_expression(&mut self) -> Result<Term> {
        let next = self.peek(1);
        if next.is("->") {
            return self.lambda();
        }
        if let Some(value) = self.choose(&[("NULL", None), ("TRUE", Some(true)), ("FALSE", Some(false))]) {
            return Ok(value.map_or_else(Term::null, Term::literal));
        }
        if self.at("CASE") && !self.ends_item(1) && !matches!(next.text, "." | "=") {
            return self.case();
        }
        if self.at("INTERVAL") && self.is_interval_part(1) {
            self.advance();
            return self.interval();
        }
        if next.kind == TokenKind::Text {
            return self.typed_literal();
        }
        if self.at("CAST|TRY_CAST (") {
            return self.cast();
        }
        if let Some(special) = self.special_call()? {
            return Ok(special);
        }
        self.named_thing()
    }

    /// A column, a qualified star or a call.
    fn named_thing(&mut self) -> Result<Term> {
        let is_computed = self.at("IDENTIFIER (") && !(self.at_identifier_literal() && self.qualifies_call_or_star());
        let mut name = if is_computed {
            self.computed_name()?
        } else if self.at("FILTER|LEFT|RIGHT|ANY|SOME|COLLATE|COLLATION|USER|CURRENT_DATE|CURRENT_TIMESTAMP (") {
            vec![self.advance().text.into()]
        } else {
            self.name_parts()?
        };
        while !is_computed && self.eat(".") {
            if self.at("*") {
                return self.star(name);
            }
            name.extend(self.name_parts()?);
        }
        if self.at("(") {
            return self.call(name);
        }
        Ok(self.regex_column(&name).unwrap_or_else(|| Term::attribute(name)))
    }

    /// Whether the `IDENTIFIER(...)` that comes next starts the dotted name of a function or a star.
    fn qualifies_call_or_star(&self) -> bool {
        let mut ahead = self.after_group(1);
        while self.peek(ahead).is(".") && self.is_identifier(ahead + 1) {
            ahead = if self.matches(ahead + 1, "IDENTIFIER (") { self.after_group(ahead + 2) } else { ahead + 2 };
        }
        self.peek(ahead).is("(") || self.matches(ahead, ". *")
    }

    fn regex_column(&self, name: &Name) -> Option<Term> {
        let (pattern, table) = name.split_last()?;
        let is_regex = self.previous().kind == TokenKind::Backquoted
            && self.in_select_list
            && self.settings.flag("spark.sql.parser.quotedRegexColumnNames", false)
            && pattern.contains(|c: char| !c.is_alphanumeric() && c != '_');
        let table = (!table.is_empty()).then(|| table.join(".").into());
        is_regex.then(|| Term::leaf(Kind::Regex { pattern: pattern.clone(), table, plan_id: None }))
    }

    fn case(&mut self) -> Result<Term> {
        self.expect("CASE")?;
        let subject = (!self.at("WHEN")).then(|| self.expression()).transpose()?;
        self.expect("WHEN")?;
        let branches = self.separated("WHEN", |parser| {
            let mut when = parser.expression()?;
            if let Some(subject) = &subject {
                when = Term::operator("=", vec![subject.clone(), when]);
            }
            parser.expect("THEN")?;
            Ok([when, parser.expression()?])
        })?;
        let otherwise = self.after("ELSE", Self::expression)?;
        self.expect("END")?;
        Ok(Term::new(Kind::Case, branches.into_iter().flatten().chain(otherwise).collect()))
    }

    fn cast(&mut self) -> Result<Term> {
        let mode = self.advance().is("TRY_CAST").then_some(CastMode::Try);
        self.parenthesized(|parser| {
            let input = parser.expression()?;
            parser.expect("AS")?;
            Ok(input.then(Kind::Cast { to: parser.data_type()?, mode }))
        })
    }

    /// Makes an integer literal a position in the select list, if `setting` allows.
    pub(super) fn ordinal(&self, term: &Term, setting: &str) -> Term {
        match term.parts() {
            (Kind::Literal(Value::Int(position), DataType::Int), _) if self.settings.flag(setting, true) => {
                Term::leaf(Kind::Ordinal(*position)).at(term.span())
            }
            (Kind::SortOrder(_) | Kind::Grouping(_) | Kind::GroupingSet, args) => {
                term.with_args(args.iter().map(|arg| self.ordinal(arg, setting)).collect())
            }
            _ => term.clone(),
        }
    }
}
