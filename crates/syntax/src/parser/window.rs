//! OVER and the WINDOW clause.

use firesteel_plan::text::quote;
use firesteel_plan::{Result, error, fail};

use super::Parser;
use crate::tree::{Bound, Frame, Window};
use crate::{Ident, Kind, Term};

/// A window and its keys.
type Specification = (Window, Vec<Term>);

enum Definition {
    Specified(Specification),
    Named(Ident),
}

impl Parser<'_> {
    /// Applies the OVER clause, if one follows `call`.
    pub(super) fn over(&mut self, call: Term) -> Result<Term> {
        if !self.at("OVER") || self.ends_item(1) {
            return Ok(call);
        }
        self.advance();
        let (window, keys) = match self.window_definition()? {
            Definition::Specified(specification) => specification,
            Definition::Named(name) => self.find_window(&name)?,
        };
        Ok(Term::new(Kind::Window(window), [vec![call], keys].concat()))
    }

    pub(super) fn at_window_clause(&self, ahead: usize) -> bool {
        let is_computed = self.matches(ahead + 1, "IDENTIFIER (");
        self.peek(ahead).is("WINDOW") && (is_computed || self.peek(ahead + 2).is("AS"))
    }

    /// Reads ahead to the WINDOW clause of the enclosing SELECT.
    fn find_window(&mut self, name: &Ident) -> Result<Specification> {
        let ends_select = |ahead: &usize| self.peek(*ahead).is("|>") || self.peek(*ahead).is("SELECT");
        let clause = self.same_level(0).take_while(|ahead| !ends_select(ahead)).find(|at| self.at_window_clause(*at));
        let resume = self.position;
        self.position += clause.unwrap_or(0);
        let windows = self.window_clause()?;
        self.position = resume;
        let found = windows.into_iter().find(|(defined, _)| defined == name).map(|(_, found)| found);
        if found.is_none() {
            let error = error!(
                Analysis,
                "MISSING_WINDOW_SPECIFICATION",
                "No WINDOW clause defines {windowName}.",
                windowName = name
            );
            self.defer(error);
        }
        Ok(found.unwrap_or((Window { partition_keys: 0, frame: None }, Vec::new())))
    }

    /// Nothing if no WINDOW clause comes next.
    pub(super) fn window_clause(&mut self) -> Result<Vec<(Ident, Specification)>> {
        if !self.at_window_clause(0) {
            return Ok(Vec::new());
        }
        self.advance();
        let definitions = self.list(|parser| {
            let name = parser.new_identifier()?;
            parser.expect("AS")?;
            Ok((name, parser.window_definition()?))
        })?;
        let invalid = |problem: &str, name: &str| {
            let condition = format!("INVALID_SQL_SYNTAX.{problem}");
            error!(
                Parse,
                &condition,
                "The window {windowName} must have exactly one definition.",
                windowName = quote(name)
            )
        };
        let resolve = |name: &Ident| {
            let mut found = definitions.iter().filter(|(defined, _)| defined == name);
            match (found.next(), found.next()) {
                (Some((_, definition)), None) => Ok(definition),
                (None, _) => Err(invalid("UNRESOLVED_WINDOW_REFERENCE", name)),
                _ => Err(invalid("REPETITIVE_WINDOW_DEFINITION", name)),
            }
        };
        let specification = |name: &Ident| match resolve(name)? {
            Definition::Specified(specification) => Ok(specification.clone()),
            Definition::Named(other) => match resolve(other)? {
                Definition::Specified(specification) => Ok(specification.clone()),
                Definition::Named(_) => Err(invalid("INVALID_WINDOW_REFERENCE", other)),
            },
        };
        definitions.iter().map(|(name, _)| Ok((name.clone(), specification(name)?))).collect()
    }

    fn window_definition(&mut self) -> Result<Definition> {
        if !self.at("(") {
            return self.new_identifier().map(Definition::Named);
        }
        self.parenthesized(|parser| {
            if parser.is_identifier(0) && parser.peek(1).is(")") {
                return parser.identifier().map(Definition::Named);
            }
            let clustered = parser.after("CLUSTER BY", |parser| parser.list(Self::expression))?;
            let partition = parser.after("PARTITION|DISTRIBUTE BY", |parser| parser.list(Self::expression))?;
            let mut keys = clustered.or(partition).unwrap_or_default();
            let partition_keys = keys.len();
            keys.extend(parser.after("ORDER|SORT BY", |parser| parser.list(Self::sort_item))?.unwrap_or_default());
            Ok(Definition::Specified((Window { partition_keys, frame: parser.frame()? }, keys)))
        })
    }

    fn frame(&mut self) -> Result<Option<Frame>> {
        let Some(by_range) = self.choose(&[("RANGE", true), ("ROWS", false)]) else { return Ok(None) };
        let has_end = self.eat("BETWEEN");
        let start = self.frame_bound()?;
        let end = if has_end { self.expect("AND").and_then(|()| self.frame_bound())? } else { Bound::CurrentRow };
        Ok(Some(Frame { by_range, start, end }))
    }

    fn frame_bound(&mut self) -> Result<Bound> {
        let fixed = [
            ("UNBOUNDED PRECEDING", Bound::UnboundedPreceding),
            ("UNBOUNDED FOLLOWING", Bound::UnboundedFollowing),
            ("CURRENT ROW", Bound::CurrentRow),
        ];
        if let Some(bound) = self.choose(&fixed) {
            return Ok(bound);
        }
        let offset = self.expression()?;
        let is_constant = |term: &Term| match term.kind() {
            Kind::Function(call) => call.is_operator,
            kind => matches!(kind, Kind::Literal(..) | Kind::Resolved(_) | Kind::Cast { .. }),
        };
        if !offset.walk().all(is_constant) {
            fail!(Parse, "INVALID_SQL_SYNTAX.INVALID_WINDOW_FRAME_BOUND", "A frame's bound must be a literal.");
        }
        self.expect("PRECEDING|FOLLOWING")?;
        Ok(Bound::Offset(if self.previous().is("PRECEDING") { Term::operator("-", vec![offset]) } else { offset }))
    }
}
