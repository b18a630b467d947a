//! The parser's state, and the means of looking at and consuming tokens.
//!
//! A pattern is a list of tokens with spaces between them, in which `A|B` means either word.

use std::collections::BTreeMap;

use firesteel_plan::{Collation, Error, Result, Settings, Span, deep, error};

use super::{Context, DEFAULT_COLLATION, MAX_DEPTH};
use crate::lexer::{Token, TokenKind, tokenize};
use crate::tree::command::Written;

pub struct Parser<'a> {
    pub(super) sql: &'a str,
    pub(super) context: Context<'a>,
    pub(super) settings: &'a Settings,
    pub(super) tokens: Vec<Token<'a>>,
    pub(super) position: usize,
    depth: usize,
    pub(super) enforces_reserved: bool,
    pub(super) has_positional_markers: bool,
    pub(super) default_collation: Collation,
    pub(super) in_select_list: bool,
    /// A script's statements are only checked now, so their `IDENTIFIER()`s cannot be evaluated yet.
    pub(super) in_script: bool,
    /// An error of meaning, which a syntax error further on takes precedence over.
    deferred: Option<Error>,
    /// By the start of each parameter marker, its end and its value as SQL.
    pub(super) substitutions: BTreeMap<u32, (u32, String)>,
}

impl<'a> Parser<'a> {
    pub(super) fn new(sql: &'a str, context: Context<'a>) -> Result<Self> {
        let settings = context.settings;
        let mut tokens = tokenize(sql)?;
        let quotes_name = settings.ansi() && settings.flag("spark.sql.ansi.doubleQuotedIdentifiers", false);
        for token in tokens.iter_mut().filter(|token| token.kind == TokenKind::DoubleQuoted) {
            token.kind = if quotes_name { TokenKind::Backquoted } else { TokenKind::Text };
        }
        Ok(Self {
            sql,
            context,
            settings,
            has_positional_markers: tokens.iter().any(|token| token.is("?")),
            tokens,
            position: 0,
            depth: 0,
            enforces_reserved: settings.ansi() && settings.flag("spark.sql.ansi.enforceReservedKeywords", false),
            default_collation: settings.get(DEFAULT_COLLATION).map_or(Ok(Collation::BINARY), Collation::parse)?,
            in_select_list: false,
            in_script: false,
            deferred: None,
            substitutions: BTreeMap::new(),
        })
    }

    /// The token that lies `ahead` of the next one.
    pub(super) fn peek(&self, ahead: usize) -> Token<'a> {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    pub(super) fn previous(&self) -> Token<'a> {
        self.tokens[self.position.saturating_sub(1)]
    }

    pub(super) fn advance(&mut self) -> Token<'a> {
        let token = self.peek(0);
        self.position += usize::from(token.kind != TokenKind::End);
        token
    }

    /// How far ahead the token lies that follows the group whose `(` is `ahead`.
    pub(super) fn after_group(&self, ahead: usize) -> usize {
        self.peek(ahead).link as usize + 1 - self.position
    }

    /// How far ahead each token lies from `ahead` to the statement's end, without those in groups that open on the way.
    pub(super) fn same_level(&self, ahead: usize) -> impl Iterator<Item = usize> {
        let next = |ahead: &usize| Some(if self.peek(*ahead).is("(") { self.after_group(*ahead) } else { ahead + 1 });
        std::iter::successors(Some(ahead), next).take_while(|ahead| !self.ends_statement(*ahead))
    }

    pub(super) fn matches(&self, ahead: usize, pattern: &str) -> bool {
        pattern.split(' ').zip(ahead..).all(|(choices, ahead)| self.peek(ahead).is(choices))
    }

    pub(super) fn at(&self, pattern: &str) -> bool {
        self.matches(0, pattern)
    }

    pub(super) fn at_end(&self) -> bool {
        self.peek(0).kind == TokenKind::End
    }

    /// Whether a statement can go no further than `ahead`.
    pub(super) fn ends_statement(&self, ahead: usize) -> bool {
        self.peek(ahead).kind == TokenKind::End || self.peek(ahead).is(";")
    }

    /// Whether an item of a select list can go no further than `ahead`, which makes a keyword before it a name.
    pub(super) fn ends_item(&self, ahead: usize) -> bool {
        let token = self.peek(ahead);
        self.ends_statement(ahead)
            || token.is(",")
            || token.is(")")
            || (token.is("FROM") && self.is_relation(ahead + 1))
    }

    fn is_relation(&self, ahead: usize) -> bool {
        self.peek(ahead).is("(") || (self.is_identifier(ahead) && !self.peek(ahead).is("FROM|AND|OR|AS|IS"))
    }

    /// Consumes `word` unless it can only be an alias.
    pub(super) fn eat_operator(&mut self, word: &str) -> bool {
        self.at(word) && !self.ends_item(1) && self.eat(word)
    }

    pub(super) fn eat(&mut self, pattern: &str) -> bool {
        let found = self.at(pattern);
        if found {
            self.position += pattern.split(' ').count();
        }
        found
    }

    /// Consumes the first of the patterns that matches, and returns the value beside it.
    pub(super) fn choose<T: Clone>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(pattern, _)| self.eat(pattern)).map(|(_, value)| value.clone())
    }

    pub(super) fn expect(&mut self, pattern: &str) -> Result<()> {
        match pattern.split(' ').find(|choices| !self.eat(choices)) {
            Some(missing) => Err(self.syntax_error(&format!(": expected {}", missing.replace('|', " or ")))),
            None => Ok(()),
        }
    }

    pub(super) fn expect_end(&self) -> Result<()> {
        if self.at_end() { self.deferred.clone().map_or(Ok(()), Err) } else { Err(self.unexpected()) }
    }

    /// Fails only once the rest of the text has been found free of syntax errors.
    pub(super) fn defer(&mut self, error: Error) {
        let span = self.previous().span();
        self.deferred.get_or_insert(error.at(span));
    }

    pub(super) fn unexpected(&self) -> Error {
        self.syntax_error("")
    }

    fn syntax_error(&self, hint: &str) -> Error {
        let token = self.peek(0);
        let near = if self.at_end() { "end of input".to_owned() } else { format!("'{}'", token.text) };
        error!(Parse, "PARSE_SYNTAX_ERROR", "Syntax error at or near {error}{hint}.", error = near, hint = hint)
            .at(token.span())
    }

    /// From the token at `start` to the last one consumed.
    pub(super) fn span_from(&self, start: usize) -> Span {
        let start = self.tokens[start].start;
        Span { start, end: self.previous().span().end.max(start) }
    }

    /// The text of [`Self::span_from`], with values in place of parameter markers.
    pub(super) fn text_from(&self, start: usize) -> String {
        let span = self.span_from(start);
        let (mut text, mut copied) = (String::new(), span.start);
        for (start, (end, value)) in self.substitutions.range(span.start..span.end) {
            text.extend([&self.sql[copied as usize..*start as usize], value]);
            copied = *end;
        }
        text + &self.sql[copied as usize..span.end as usize]
    }

    pub(super) fn written<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<Written<T>> {
        let start = self.position;
        Ok(Written { parsed: rule(self)?, text: self.text_from(start) })
    }

    /// Applies a rule that can contain itself.
    pub(super) fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.nested_by(1, rule)
    }

    pub(super) fn nested_by<T>(&mut self, levels: usize, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth + levels > MAX_DEPTH {
            return Err(error!(Parse, "FAILED_TO_PARSE_TOO_COMPLEX", "The text nests too deep."));
        }
        self.depth += levels;
        let parsed = deep(|| rule(self));
        self.depth -= levels;
        parsed
    }

    /// Applies `rule` if `pattern` comes first.
    pub(super) fn after<T>(&mut self, pattern: &str, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.eat(pattern).then(|| rule(self)).transpose()
    }

    /// One or more, with `separator` between them.
    pub(super) fn separated<T>(
        &mut self,
        separator: &str,
        mut rule: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = vec![rule(self)?];
        while self.eat(separator) {
            items.push(rule(self)?);
        }
        Ok(items)
    }

    pub(super) fn list<T>(&mut self, rule: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.separated(",", rule)
    }

    pub(super) fn parenthesized<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let parsed = rule(self)?;
        self.expect(")").map(|()| parsed)
    }

    /// A list in parentheses.
    pub(super) fn group<T>(&mut self, rule: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.parenthesized(|parser| parser.list(rule))
    }

    /// A list in parentheses that may be empty.
    pub(super) fn group_or_empty<T>(&mut self, rule: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.eat("( )") { Ok(Vec::new()) } else { self.group(rule) }
    }

    /// A list in parentheses, if one comes next.
    pub(super) fn optional_group<T>(&mut self, rule: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.at("(") { self.group(rule) } else { Ok(Vec::new()) }
    }

    /// A list that may or may not be in parentheses.
    pub(super) fn list_or_group<T>(&mut self, rule: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.at("(") { self.group(rule) } else { self.list(rule) }
    }
}

/// Fills a clause that may be given only once.
pub(super) fn set_once<T>(slot: &mut Option<T>, value: T, clause: &str) -> Result<()> {
    match slot.replace(value) {
        Some(_) => Err(duplicate_clause(clause)),
        None => Ok(()),
    }
}

pub(super) fn duplicate_clause(clause: &str) -> Error {
    error!(Parse, "DUPLICATE_CLAUSES", "The clause {clauseName} is given twice.", clauseName = clause)
}

pub(super) fn not_allowed(what: &str) -> Error {
    error!(Parse, "_LEGACY_ERROR_TEMP_0035", "Not allowed: {message}.", message = what)
}

pub(super) fn invalid_statement(operation: &str) -> Error {
    error!(Parse, "INVALID_STATEMENT_OR_CLAUSE", "Spark SQL has no {operation}.", operation = operation)
}
