//! SQL text, with its parameters and the DataFrames that it names.

use firesteel_plan::{LocalRelation, Plan, Result};
use firesteel_proto::relation::RelType;
use firesteel_proto::{Relation, Sql, WithRelations};
use firesteel_syntax::tree::Cte;
use firesteel_syntax::tree::command::{CreateView, ViewKind};
use firesteel_syntax::{Command, Parameters, Query, Statement, Step};

use super::Converter;
use crate::failure::{decode, invalid};

pub(crate) enum SqlOutcome {
    Query(Query),
    /// Of a command, which has run.
    Result(LocalRelation),
}

impl From<SqlOutcome> for Query {
    fn from(outcome: SqlOutcome) -> Self {
        match outcome {
            SqlOutcome::Query(query) => query,
            SqlOutcome::Result(rows) => Plan::from(rows).into(),
        }
    }
}

impl Converter<'_> {
    /// What `spark.sql` does: checks a query, or runs a command.
    pub fn statement(&mut self, relation: RelType) -> Result<SqlOutcome> {
        let (sql, references) = match relation {
            RelType::Sql(sql) => (sql, Vec::new()),
            RelType::WithRelations(with) => match decode::<Relation>(&with.root)?.rel_type {
                Some(RelType::Sql(sql)) => (sql, with.references),
                _ => return Err(invalid("a SQL command holds no SQL")),
            },
            _ => return Err(invalid("a SQL command holds no SQL")),
        };
        let outcome = self.sql(&sql, &references).and_then(|outcome| {
            if let SqlOutcome::Query(query) = &outcome {
                self.spark.analyze(query)?;
            }
            Ok(outcome)
        });
        outcome.map_err(|error| error.in_sql(&sql.query))
    }

    /// A root together with the plans that its subqueries, or the names in its SQL, refer to.
    pub(super) fn with_relations(&mut self, with: &WithRelations) -> Result<Query> {
        if let Some(RelType::Sql(sql)) = decode::<Relation>(&with.root)?.rel_type {
            return Ok(self.sql(&sql, &with.references)?.into());
        }
        for reference in &with.references {
            let plan_id = decode::<Relation>(reference)?.common.and_then(|common| common.plan_id);
            self.references.extend(plan_id.map(|id| (id, reference.clone())));
        }
        self.relation(&with.root)
    }

    pub(super) fn sql(&mut self, sql: &Sql, references: &[bytes::Bytes]) -> Result<SqlOutcome> {
        let ctes = references.iter().map(|reference| self.named_frame(reference)).collect::<Result<Vec<_>>>()?;
        let parameters = self.parameters(sql)?;
        Ok(match self.spark.parse(&sql.query, &parameters)? {
            Statement::Query(query) if ctes.is_empty() => SqlOutcome::Query(query),
            Statement::Query(query) => SqlOutcome::Query(query.then(Step::With { ctes, recursive: false })),
            command => {
                self.effects += 1;
                SqlOutcome::Result(self.run_with_views(&command, &ctes)?)
            }
        })
    }

    fn named_frame(&mut self, reference: &bytes::Bytes) -> Result<Cte> {
        let query = self.relation(reference)?;
        match query.step() {
            Step::Alias(name) if name.len() == 1 => Ok(Cte { name: name[0].clone(), query, max_level: None }),
            _ => Err(invalid("a DataFrame that SQL refers to has no name")),
        }
    }

    fn parameters(&mut self, sql: &Sql) -> Result<Parameters> {
        let mut named = Vec::new();
        for (name, literal) in &sql.args {
            named.push((name.clone(), self.literal(literal)?));
        }
        for (name, expression) in &sql.named_arguments {
            named.push((name.clone(), self.term(expression)?));
        }
        Ok(Parameters { named, positional: [self.literals(&sql.pos_args)?, self.terms(&sql.pos_arguments)?].concat() })
    }

    /// A command has no place for a WITH clause, so its DataFrames are temporary views while it runs.
    fn run_with_views(&self, command: &Statement, views: &[Cte]) -> Result<LocalRelation> {
        let created = views.iter().try_for_each(|view| {
            let (name, query) = (vec![view.name.clone()], view.query.clone());
            let view =
                CreateView { name, kind: ViewKind::Temporary, replace: true, query, clauses: Default::default() };
            self.spark.run(&Command::CreateView(view).into()).map(drop)
        });
        let result = created.and_then(|()| self.spark.run(command));
        for view in views {
            self.spark.run(&Command::DropView { name: vec![view.name.clone()], if_exists: true }.into())?;
        }
        result
    }
}
