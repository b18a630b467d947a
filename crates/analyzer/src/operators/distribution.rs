//! Repartitioning, and hints.

use firesteel_plan::logical::{JoinHint, Partitioning};
use firesteel_plan::{DataType, Node, Result, SortKey, deep, fail};
use firesteel_syntax::{Ident, Kind, Query, Step, Term};
use itertools::Itertools;

use crate::Analyzer;
use crate::checks::check_orderable;
use crate::resolved::Resolved;
use crate::scope::Scope;
use crate::terms::split_direction;

fn check_count(count: usize) -> Result<usize> {
    if count == 0 {
        fail!(IllegalArgument, "", "The number of partitions must be positive.");
    }
    Ok(count)
}

pub fn repartition(count: usize, shuffle: bool, input: &Resolved) -> Result<Resolved> {
    let node = match (check_count(count)?, shuffle) {
        (count, false) => Node::Coalesce(count),
        (1, true) => Node::Repartition(Partitioning::Single),
        (count, true) => Node::Repartition(Partitioning::RoundRobin(Some(count))),
    };
    Ok(input.passing(input.plan.then(node)))
}

fn join_hint(name: &str) -> Option<JoinHint> {
    match name {
        "BROADCAST" | "BROADCASTJOIN" | "MAPJOIN" => Some(JoinHint::Broadcast),
        "MERGE" | "SHUFFLE_MERGE" | "MERGEJOIN" => Some(JoinHint::Merge),
        "SHUFFLE_HASH" => Some(JoinHint::ShuffleHash),
        "SHUFFLE_REPLICATE_NL" => Some(JoinHint::ShuffleReplicateNl),
        _ => None,
    }
}

/// A hint names a table or column with an identifier or a string.
fn as_name(arg: &Term) -> Term {
    match arg.as_literal().and_then(|value| value.as_str()) {
        Some(text) => Term::attribute(text.split('.').map(Ident::from).collect()),
        None => arg.clone(),
    }
}

impl Analyzer<'_> {
    pub(super) fn repartition_by(
        &mut self,
        terms: &[Term],
        count: Option<usize>,
        input: &Resolved,
    ) -> Result<Resolved> {
        let (count, scope) = (count.map(check_count).transpose()?, Scope::reaching_below(input));
        let mut keys = self.terms(terms, &scope)?;
        let plan = self.keyed("RepartitionByExpression", &mut keys, &scope, input)?;
        let partitioning = if keys.is_empty() {
            Partitioning::RoundRobin(count)
        } else if terms.iter().any(|term| matches!(term.kind(), Kind::SortOrder(_))) {
            keys.iter().try_for_each(check_orderable)?;
            let keys =
                keys.into_iter().zip(terms).map(|(expr, term)| SortKey { expr, direction: split_direction(term).1 });
            Partitioning::Range(keys.collect(), count)
        } else {
            Partitioning::Hash(keys, count)
        };
        Ok(input.passing(input.trimming(plan.then(Node::Repartition(partitioning)))))
    }

    pub(super) fn repartition_by_id(&mut self, id: &Term, count: usize, input: &Resolved) -> Result<Resolved> {
        let scope = Scope::reaching_below(input);
        let mut id = vec![self.term(id, &scope)?];
        if *id[0].data_type() != DataType::Int {
            let condition = "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE";
            fail!(
                Analysis,
                condition,
                "A partition id is an INT, not {inputType}.",
                inputType = id[0].data_type().quoted()
            );
        }
        let plan = self.keyed("RepartitionByExpression", &mut id, &scope, input)?;
        let partitioning = Partitioning::ById(id.remove(0), check_count(count)?);
        Ok(input.passing(input.trimming(plan.then(Node::Repartition(partitioning)))))
    }

    /// As in Spark, a hint that is unknown or matches no table is ignored.
    pub(super) fn hint(&mut self, name: &Ident, args: &[Term], input: &Query) -> Result<Resolved> {
        let upper = name.to_uppercase();
        if join_hint(&upper).is_some() && !args.is_empty() {
            let tables = args.iter().map(as_name).collect_vec();
            return self.operator(&self.hint_tables(name, &tables, input)?);
        }
        let input = self.operator(input)?;
        if let Some(hint) = join_hint(&upper) {
            return Ok(input.passing(input.plan.then(Node::Hint(hint))));
        }
        let count = args.first().and_then(Term::as_literal).and_then(|count| count.as_i64());
        let count = count.map(|count| usize::try_from(count).unwrap_or_default());
        let keys = args[usize::from(count.is_some())..].iter().map(as_name);
        match (&*upper, count, keys.len()) {
            ("COALESCE", Some(count), 0) => repartition(count, false, &input),
            ("COALESCE", ..) => fail!(Analysis, "_LEGACY_ERROR_TEMP_1048", "The COALESCE hint takes one number."),
            ("REPARTITION", Some(count), 0) => repartition(count, true, &input),
            ("REPARTITION" | "REBALANCE", ..) => self.repartition_by(&keys.collect_vec(), count, &input),
            ("REPARTITION_BY_RANGE", ..) => {
                let keys = keys.map(|key| key.clone().sorted(split_direction(&key).1));
                self.repartition_by(&keys.collect_vec(), count, &input)
            }
            _ => Ok(input),
        }
    }

    /// Moves a join hint down to the tables and aliases that it names.
    fn hint_tables(&self, hint: &Ident, tables: &[Term], query: &Query) -> Result<Query> {
        let is_named = |name: &[Ident]| {
            tables.iter().filter_map(Term::as_attribute).any(|table| {
                table.len() <= name.len()
                    && table.iter().rev().zip(name.iter().rev()).all(|(a, b)| self.settings().same_name(a, b))
            })
        };
        match query.step() {
            Step::Table { name, .. } | Step::Alias(name) if is_named(name) => {
                Ok(query.clone().then(Step::Hint { name: hint.clone(), args: Vec::new() }))
            }
            Step::Alias(_) | Step::With { .. } => Ok(query.clone()),
            _ => deep(|| query.try_map_inputs(&mut |input| self.hint_tables(hint, tables, input))),
        }
    }
}
