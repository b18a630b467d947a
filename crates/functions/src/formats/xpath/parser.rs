//! The grammar of XPath 1.0, without variables.

use super::library::{Builtin, builtin};
use crate::records::xml::document::{Kind, is_name_part};

/// Bounds the depth of an expression, and so the stack that evaluating it takes.
const MAX_OPERATIONS: usize = 200;

pub enum Expression {
    Number(f64),
    Text(String),
    Root,
    Context,
    Binary(Operator, Box<Expression>, Box<Expression>),
    Call(Builtin, Vec<Expression>),
    /// A node set, and predicates on it.
    Filter(Box<Expression>, Vec<Expression>),
    Path(Box<Expression>, Vec<Step>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Union,
}

/// With their precedence.
const OPERATORS: [(&str, Operator, u8); 14] = [
    ("or", Operator::Or, 1),
    ("and", Operator::And, 2),
    ("=", Operator::Equal, 3),
    ("!=", Operator::NotEqual, 3),
    ("<=", Operator::LessOrEqual, 4),
    ("<", Operator::Less, 4),
    (">=", Operator::GreaterOrEqual, 4),
    (">", Operator::Greater, 4),
    ("+", Operator::Add, 5),
    ("-", Operator::Subtract, 5),
    ("*", Operator::Multiply, 6),
    ("div", Operator::Divide, 6),
    ("mod", Operator::Modulo, 6),
    ("|", Operator::Union, 7),
];

pub struct Step {
    pub axis: Axis,
    pub test: Test,
    pub predicates: Vec<Expression>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Axis {
    Ancestor,
    AncestorOrSelf,
    Attribute,
    Child,
    Descendant,
    DescendantOrSelf,
    Following,
    FollowingSibling,
    Parent,
    Preceding,
    PrecedingSibling,
    Itself,
}

const AXES: [(&str, Axis); 12] = [
    ("ancestor", Axis::Ancestor),
    ("ancestor-or-self", Axis::AncestorOrSelf),
    ("attribute", Axis::Attribute),
    ("child", Axis::Child),
    ("descendant", Axis::Descendant),
    ("descendant-or-self", Axis::DescendantOrSelf),
    ("following", Axis::Following),
    ("following-sibling", Axis::FollowingSibling),
    ("parent", Axis::Parent),
    ("preceding", Axis::Preceding),
    ("preceding-sibling", Axis::PrecedingSibling),
    ("self", Axis::Itself),
];

/// An absent part matches anything.
#[derive(Default)]
pub struct Test {
    pub kind: Option<Kind>,
    pub name: Option<String>,
}

impl Step {
    fn any_node(axis: Axis) -> Self {
        Self { axis, test: Test::default(), predicates: Vec::new() }
    }
}

pub fn parse(text: &str) -> Option<Expression> {
    let mut parser = Parser { rest: text, operations: 0 };
    parser.expression(0).filter(|_| parser.rest.trim_start().is_empty())
}

struct Parser<'a> {
    rest: &'a str,
    operations: usize,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(|c| !test(c)).unwrap_or(self.rest.len()));
        taken
    }

    /// Takes a name and `following` if both are next and `find` knows the name.
    fn name_before<T>(&mut self, following: &str, find: impl Fn(&str) -> Option<T>) -> Option<T> {
        let start = self.rest.trim_start();
        self.rest = start;
        let found = find(self.take_while(is_name_part)).filter(|_| self.eat(following));
        if found.is_none() {
            self.rest = start;
        }
        found
    }

    fn expression(&mut self, least_precedence: u8) -> Option<Expression> {
        self.operations = Some(self.operations + 1).filter(|count| *count <= MAX_OPERATIONS)?;
        let binary = |operator, left, right| Expression::Binary(operator, Box::new(left), Box::new(right));
        let mut left = if self.eat("-") {
            binary(Operator::Multiply, Expression::Number(-1.0), self.expression(7)?)
        } else {
            self.path()?
        };
        while let Some((_, operator, precedence)) =
            OPERATORS.into_iter().find(|(token, _, precedence)| *precedence >= least_precedence && self.eat(token))
        {
            left = binary(operator, left, self.expression(precedence + 1)?);
        }
        Some(left)
    }

    fn path(&mut self) -> Option<Expression> {
        let mut steps = Vec::new();
        let start = match self.primary()? {
            Some(primary) => match self.predicates()? {
                predicates if predicates.is_empty() => primary,
                predicates => Expression::Filter(primary.into(), predicates),
            },
            None if self.rest.starts_with('/') => {
                let starts_step = |c| is_name_part(c) || "/@*".contains(c);
                if !self.rest[1..].trim_start().starts_with(starts_step) {
                    return self.expect("/").map(|()| Expression::Root);
                }
                Expression::Root
            }
            None => {
                steps.push(self.step()?);
                Expression::Context
            }
        };
        while self.eat("/") {
            steps.extend(self.eat("/").then(|| Step::any_node(Axis::DescendantOrSelf)));
            steps.push(self.step()?);
        }
        Some(if steps.is_empty() { start } else { Expression::Path(start.into(), steps) })
    }

    /// The inner `None` means that a location path is next.
    fn primary(&mut self) -> Option<Option<Expression>> {
        if self.eat("(") {
            let inner = self.expression(0)?;
            return self.expect(")").map(|()| Some(inner));
        }
        if let Some(text) = self.quoted() {
            return Some(Some(Expression::Text(text)));
        }
        if self.rest.strip_prefix('.').unwrap_or(self.rest).starts_with(|c: char| c.is_ascii_digit()) {
            return Some(Some(Expression::Number(self.take_while(|c| c.is_ascii_digit() || c == '.').parse().ok()?)));
        }
        let Some((function, arity)) = self.name_before("(", builtin) else { return Some(None) };
        let mut args = Vec::new();
        while !self.eat(")") {
            (args.is_empty() || self.eat(",")).then_some(())?;
            args.push(self.expression(0)?);
        }
        arity.contains(&args.len()).then_some(Some(Expression::Call(function, args)))
    }

    fn quoted(&mut self) -> Option<String> {
        let quote = self.rest.chars().next().filter(|c| matches!(c, '\'' | '"'))?;
        let text;
        (text, self.rest) = self.rest[1..].split_once(quote)?;
        Some(text.to_owned())
    }

    fn predicates(&mut self) -> Option<Vec<Expression>> {
        let mut predicates = Vec::new();
        while self.eat("[") {
            predicates.push(self.expression(0)?);
            self.expect("]")?;
        }
        Some(predicates)
    }

    fn step(&mut self) -> Option<Step> {
        if self.eat(".") {
            return Some(Step::any_node(if self.eat(".") { Axis::Parent } else { Axis::Itself }));
        }
        let named_axis = |name: &str| AXES.into_iter().find(|(known, _)| *known == name).map(|(_, axis)| axis);
        let axis =
            if self.eat("@") { Axis::Attribute } else { self.name_before("::", named_axis).unwrap_or(Axis::Child) };
        Some(Step { axis, test: self.test(axis)?, predicates: self.predicates()? })
    }

    fn test(&mut self, axis: Axis) -> Option<Test> {
        let node_type = |name: &str| match name {
            "node" => Some(None),
            "text" => Some(Some(Kind::Text)),
            "comment" => Some(Some(Kind::Comment)),
            "processing-instruction" => Some(Some(Kind::Instruction)),
            _ => None,
        };
        if let Some(kind) = self.name_before("(", node_type) {
            let name = self.quoted();
            return self.expect(")").map(|()| Test { kind, name });
        }
        let kind = Some(if axis == Axis::Attribute { Kind::Attribute } else { Kind::Element });
        if self.eat("*") {
            return Some(Test { kind, name: None });
        }
        let name = self.take_while(|c| is_name_part(c) || c == ':');
        (!name.is_empty()).then(|| Test { kind, name: Some(name.to_owned()) })
    }
}
