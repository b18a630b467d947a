//! An analyzed operator: its plan, and what the operators above it can refer to.

use std::sync::Arc;

use firesteel_plan::expr::ColumnSet;
use firesteel_plan::{Column, Named, Node, Plan, deep};
use firesteel_syntax::Ident;

use crate::Analyzer;
use crate::names::{Access, Attribute, Names};
use crate::operators::Aggregation;

#[derive(Clone)]
pub struct Resolved(Arc<Parts>);

pub struct Parts {
    pub plan: Plan,
    pub names: Arc<Names>,
    /// The input, if a sort or a filter above may use columns of it that this operator dropped.
    below: Option<Resolved>,
    /// Set if HAVING or ORDER BY above may add aggregates.
    pub aggregation: Option<Arc<Aggregation>>,
}

impl Resolved {
    pub fn new(plan: Plan, names: Names) -> Self {
        Self(Arc::new(Parts { plan, names: names.into(), below: None, aggregation: None }))
    }

    /// Drops the columns of `plan` that are not among the visible `names`.
    pub fn trimmed(plan: Plan, names: Names) -> Self {
        if plan.output().len() == names.visible.len() {
            return Self::new(plan, names);
        }
        Self::new(plan.project(names.visible.iter().map(Attribute::named).collect()), names)
    }

    pub fn leaf(plan: Plan) -> Self {
        let names = Names::unqualified(plan.output());
        Self::new(plan, names)
    }

    /// An operator above this one, with the same output.
    pub fn passing(&self, plan: Plan) -> Self {
        Self(Arc::new(Parts { plan, names: self.names.clone(), below: Some(self.clone()), aggregation: None }))
    }

    /// An operator above this one, with some of its columns and perhaps new ones.
    pub fn projected(&self, plan: Plan) -> Self {
        let names = Names::new(self.attributes_of(&plan), self.names.hidden.clone());
        Self(Arc::new(Parts { plan, names: names.into(), below: Some(self.clone()), aggregation: None }))
    }

    pub fn aggregated(&self, plan: Plan, aggregation: Aggregation) -> Self {
        let names = Names::new(self.attributes_of(&plan), Vec::new()).into();
        Self(Arc::new(Parts { plan, names, below: Some(self.clone()), aggregation: Some(aggregation.into()) }))
    }

    /// An operator above this one that nothing can reach through.
    pub fn sealed(&self, plan: Plan) -> Self {
        let names = Names::new(self.attributes_of(&plan), Vec::new());
        Self::new(plan, names)
    }

    /// The same operator, with the columns that it dropped out of reach.
    pub fn closed(&self) -> Self {
        Self(Arc::new(Parts { plan: self.plan.clone(), names: self.names.clone(), below: None, aggregation: None }))
    }

    /// The same operator, with a name for a column that the operator above will add to it.
    pub fn naming(&self, column: &Column) -> Self {
        let hidden = self.names.hidden.iter().cloned().chain([Attribute::new(column)]).collect();
        Self::new(self.plan.clone(), Names::new(self.names.visible.clone(), hidden))
    }

    /// A plan whose columns stand for these by position.
    pub fn replaced(&self, plan: Plan) -> Self {
        let visible = self.names.visible.iter().zip(plan.output()).map(|(old, new)| old.with_column(new)).collect();
        Self::new(plan, Names::new(visible, Vec::new()))
    }

    /// Columns that pass through keep their qualifiers.
    fn attributes_of(&self, plan: &Plan) -> Vec<Attribute> {
        let attribute = |(at, column): (usize, &Column)| {
            let in_place = self.names.visible.get(at).filter(|attribute| attribute.column == *column);
            match in_place.or_else(|| self.names.by_id(column.id)) {
                Some(source) if matches!(source.access, Access::Plain | Access::Duplicate) => {
                    source.with_column(column)
                }
                Some(hidden) => Attribute { access: Access::Plain, ..hidden.with_column(column) },
                None => Attribute::new(column),
            }
        };
        plan.output().iter().enumerate().map(attribute).collect()
    }

    pub fn aliased(&self, name: &[Ident]) -> Self {
        let qualifier = Some(Arc::from(name));
        let qualified = |attribute: &Attribute| Attribute { qualifier: qualifier.clone(), ..attribute.clone() };
        let hidden = self.names.hidden.iter().filter(|hidden| hidden.access == Access::Metadata).map(qualified);
        let names = Names::new(self.names.visible.iter().map(qualified).collect(), hidden.collect());
        Self::new(self.plan.then(Node::Alias(name.to_vec())), names)
    }

    /// Gives each repeated column an id of its own, for operators that match columns by position.
    pub fn without_repeats(&self) -> Self {
        let mut seen = ColumnSet::default();
        let (mut list, mut visible) = (self.list(), self.names.visible.clone());
        for (item, attribute) in list.iter_mut().zip(&mut visible) {
            if !seen.insert(item.column.id) {
                item.column = item.column.with_fresh_id();
                *attribute = Attribute { access: Access::Duplicate, ..attribute.with_column(&item.column) };
            }
        }
        if seen.len() == list.len() {
            return self.clone();
        }
        Self::new(self.plan.project(list), Names::new(visible, Vec::new()))
    }

    /// The select list that `*` stands for.
    pub fn list(&self) -> Vec<Named> {
        self.names.visible.iter().map(Attribute::named).collect()
    }

    /// Drops the columns that were added to this operator's output for the sake of `plan`'s top operator.
    pub fn trimming(&self, plan: Plan) -> Plan {
        if plan.output().len() == self.plan.output().len() { plan } else { plan.project(self.list()) }
    }

    /// The operators beneath whose dropped columns can be recovered, nearest first.
    pub fn beneath(&self) -> impl Iterator<Item = &Resolved> {
        std::iter::successors(self.below.as_ref(), |resolved| resolved.below.as_ref())
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl std::ops::Deref for Resolved {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}

impl Drop for Parts {
    fn drop(&mut self) {
        deep(|| (self.below, self.aggregation) = (None, None));
    }
}

impl Analyzer<'_> {
    /// The same plan with `column` carried up into its output, or `None` if an operator is in the way.
    pub(crate) fn expose(&self, plan: &Plan, column: &Column) -> Option<Plan> {
        if plan.output().contains(column) {
            return Some(plan.clone());
        }
        let in_input = |at: usize| deep(|| self.expose(&plan.inputs()[at], column));
        let through = |at: usize| {
            let mut inputs = plan.inputs().to_vec();
            inputs[at] = in_input(at)?;
            Some(plan.with_inputs(inputs))
        };
        let extended = |list: &[Named], input: &Plan| {
            let found = input.output().iter().find(|found| *found == column)?;
            Some([list, &[found.into()]].concat())
        };
        match plan.node() {
            Node::Relation { relation, output }
                if self.metadata_sources.get(&column.id) == Some(&output.first()?.id) =>
            {
                let (relation, position) = relation.with_metadata();
                let mut output = output.clone();
                output.insert(position, column.with_nullable(false));
                Some(Plan::leaf(Node::Relation { relation: relation.into(), output }))
            }
            Node::Project(list) => in_input(0).and_then(|input| Some(input.project(extended(list, &input)?))),
            Node::Aggregate { grouping, list } if grouping.contains(&column.expr()) => {
                Some(plan.inputs()[0].aggregate(grouping.clone(), extended(list, &plan.inputs()[0])?))
            }
            Node::Join(_) => through(0).or_else(|| through(1)),
            Node::WithCte => through(plan.inputs().len() - 1),
            Node::Aggregate { .. } | Node::Distinct | Node::Expand(_) | Node::View(_) => None,
            _ if plan.inputs().len() == 1 => through(0),
            _ => None,
        }
    }
}
