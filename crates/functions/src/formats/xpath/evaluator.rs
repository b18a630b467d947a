//! What an XPath expression means. `None` stands for a type error: something other than nodes where they are needed.

use std::borrow::Cow;

use super::parser::{Axis, Expression, Operator, Step};
use crate::records::xml::document::{Document, Kind, NodeId};

#[derive(Clone)]
pub enum Outcome<'a> {
    /// In document order.
    Nodes(Vec<NodeId>),
    Boolean(bool),
    Number(f64),
    Text(Cow<'a, str>),
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub document: &'a Document,
    pub node: NodeId,
    /// From 1.
    pub position: usize,
    pub size: usize,
}

impl Outcome<'_> {
    pub fn nodes(&self) -> Option<&[NodeId]> {
        if let Self::Nodes(nodes) = self { Some(nodes) } else { None }
    }

    pub fn is_true(&self) -> bool {
        match self {
            Self::Nodes(nodes) => !nodes.is_empty(),
            Self::Boolean(value) => *value,
            Self::Number(number) => *number != 0.0 && !number.is_nan(),
            Self::Text(text) => !text.is_empty(),
        }
    }
}

impl<'a> Context<'a> {
    pub fn root(document: &'a Document) -> Self {
        Self { document, node: Document::ROOT, position: 1, size: 1 }
    }

    pub fn text(&self, outcome: &Outcome<'a>) -> Cow<'a, str> {
        match outcome {
            Outcome::Nodes(nodes) => nodes.first().map(|first| self.document.text(*first)).unwrap_or_default(),
            Outcome::Boolean(value) => value.to_string().into(),
            Outcome::Number(number) => (number + 0.0).to_string().replace("inf", "Infinity").into(),
            Outcome::Text(text) => text.clone(),
        }
    }

    pub fn number(&self, outcome: &Outcome<'a>) -> f64 {
        match outcome {
            Outcome::Number(number) => *number,
            Outcome::Boolean(value) => f64::from(*value),
            _ => {
                let text = self.text(outcome);
                let is_plain =
                    |text: &&str| text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.' || byte == b'-');
                Some(text.trim()).filter(is_plain).and_then(|text| text.parse().ok()).unwrap_or(f64::NAN)
            }
        }
    }

    pub fn evaluate(&self, expression: &'a Expression) -> Option<Outcome<'a>> {
        Some(match expression {
            Expression::Number(number) => Outcome::Number(*number),
            Expression::Text(text) => Outcome::Text(text.into()),
            Expression::Root => Outcome::Nodes(vec![Document::ROOT]),
            Expression::Context => Outcome::Nodes(vec![self.node]),
            Expression::Binary(operator, left, right) => {
                self.binary(*operator, self.evaluate(left)?, self.evaluate(right)?)?
            }
            Expression::Call(function, args) => {
                function(self, &args.iter().map(|arg| self.evaluate(arg)).collect::<Option<Vec<_>>>()?)?
            }
            Expression::Filter(nodes, predicates) => Outcome::Nodes(self.filter(self.node_set(nodes)?, predicates)?),
            Expression::Path(start, steps) => {
                Outcome::Nodes(steps.iter().try_fold(self.node_set(start)?, |nodes, step| self.step(&nodes, step))?)
            }
        })
    }

    fn node_set(&self, expression: &'a Expression) -> Option<Vec<NodeId>> {
        if let Outcome::Nodes(nodes) = self.evaluate(expression)? { Some(nodes) } else { None }
    }

    fn binary(&self, operator: Operator, left: Outcome<'a>, right: Outcome<'a>) -> Option<Outcome<'a>> {
        let arithmetic = |apply: fn(f64, f64) -> f64| Outcome::Number(apply(self.number(&left), self.number(&right)));
        Some(match operator {
            Operator::Or => Outcome::Boolean(left.is_true() || right.is_true()),
            Operator::And => Outcome::Boolean(left.is_true() && right.is_true()),
            Operator::Add => arithmetic(|a, b| a + b),
            Operator::Subtract => arithmetic(|a, b| a - b),
            Operator::Multiply => arithmetic(|a, b| a * b),
            Operator::Divide => arithmetic(|a, b| a / b),
            Operator::Modulo => arithmetic(|a, b| a % b),
            Operator::Union => Outcome::Nodes(in_document_order([left.nodes()?, right.nodes()?].concat())),
            _ => Outcome::Boolean(self.compare(operator, &left, &right)),
        })
    }

    /// A comparison with nodes holds if it holds for the text of any of them.
    fn compare(&self, operator: Operator, left: &Outcome<'a>, right: &Outcome<'a>) -> bool {
        use Outcome::{Boolean, Nodes, Text};
        let (text, is_equality) =
            (|node: &NodeId| Text(self.document.text(*node)), matches!(operator, Operator::Equal | Operator::NotEqual));
        let order = match (left, right) {
            (Boolean(_), other) | (other, Boolean(_)) if is_equality || other.nodes().is_some() => {
                left.is_true().partial_cmp(&right.is_true())
            }
            (Nodes(nodes), _) => return nodes.iter().any(|node| self.compare(operator, &text(node), right)),
            (_, Nodes(nodes)) => return nodes.iter().any(|node| self.compare(operator, left, &text(node))),
            (Text(a), Text(b)) if is_equality => a.partial_cmp(b),
            _ => self.number(left).partial_cmp(&self.number(right)),
        };
        order.map_or(operator == Operator::NotEqual, |order| match operator {
            Operator::Less => order.is_lt(),
            Operator::LessOrEqual => order.is_le(),
            Operator::Greater => order.is_gt(),
            Operator::GreaterOrEqual => order.is_ge(),
            _ => order.is_eq() == (operator == Operator::Equal),
        })
    }

    fn filter(&self, nodes: Vec<NodeId>, predicates: &'a [Expression]) -> Option<Vec<NodeId>> {
        predicates.iter().try_fold(nodes, |nodes, predicate| {
            let mut kept = Vec::new();
            for (position, node) in (1..).zip(&nodes) {
                let holds = match (Self { node: *node, position, size: nodes.len(), ..*self }).evaluate(predicate)? {
                    Outcome::Number(wanted) => wanted == position as f64,
                    other => other.is_true(),
                };
                kept.extend(holds.then_some(*node));
            }
            Some(kept)
        })
    }

    fn step(&self, nodes: &[NodeId], step: &'a Step) -> Option<Vec<NodeId>> {
        let (document, mut found) = (self.document, Vec::new());
        for node in nodes {
            let mut candidates = along(document, step.axis, *node);
            candidates.retain(|candidate| {
                step.test.kind.is_none_or(|kind| document[*candidate].kind == kind)
                    && step.test.name.as_ref().is_none_or(|name| document.local_name(*candidate) == name)
            });
            found.extend(self.filter(candidates, &step.predicates)?);
            // Axes of different nodes overlap, and the repeats must not pile up.
            if found.len() > 2 * document[Document::ROOT].end {
                found = in_document_order(found);
            }
        }
        Some(in_document_order(found))
    }
}

fn in_document_order(mut nodes: Vec<NodeId>) -> Vec<NodeId> {
    nodes.sort_unstable();
    nodes.dedup();
    nodes
}

/// The nodes on an axis, nearest first.
fn along(document: &Document, axis: Axis, node: NodeId) -> Vec<NodeId> {
    let is_content = |id: &NodeId| document[*id].kind != Kind::Attribute;
    let lineage = std::iter::successors(Some(node), |id| (*id != Document::ROOT).then(|| document[*id].parent));
    let descendants = (node + 1..document[node].end).filter(is_content);
    let siblings = || document.children(document[node].parent).filter(|_| node != Document::ROOT && is_content(&node));
    match axis {
        Axis::Itself => vec![node],
        Axis::Attribute => {
            document.attributes(node).filter(|id| document.name(*id).split(':').next() != Some("xmlns")).collect()
        }
        Axis::Child => document.children(node).collect(),
        Axis::Descendant => descendants.collect(),
        Axis::DescendantOrSelf => std::iter::once(node).chain(descendants).collect(),
        Axis::Parent => lineage.skip(1).take(1).collect(),
        Axis::Ancestor => lineage.skip(1).collect(),
        Axis::AncestorOrSelf => lineage.collect(),
        Axis::Following => (document[node].end..document[Document::ROOT].end).filter(is_content).collect(),
        Axis::Preceding => (0..node).rev().filter(|id| is_content(id) && document[*id].end <= node).collect(),
        Axis::FollowingSibling => siblings().filter(|sibling| *sibling > node).collect(),
        Axis::PrecedingSibling => {
            let mut earlier: Vec<_> = siblings().take_while(|sibling| *sibling < node).collect();
            earlier.reverse();
            earlier
        }
    }
}
