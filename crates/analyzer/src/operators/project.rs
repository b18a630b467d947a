//! Select lists, with their generators and their references to earlier aliases.

use std::sync::Arc;

use firesteel_plan::expr::{ColumnSet, Features};
use firesteel_plan::logical::Generate;
use firesteel_plan::text::quote;
use firesteel_plan::{Column, Expr, Named, Node, Plan, Result, error, fail};
use firesteel_syntax::{Kind, Term};

use super::generate::generate;
use super::window::project_windows;
use crate::Analyzer;
use crate::checks::{aggregates_in, is_generator, is_window};
use crate::resolved::Resolved;
use crate::scope::Scope;
use crate::terms::is_star;

#[derive(Clone, Default)]
pub struct SelectList {
    pub items: Vec<Named>,
    /// Run in order before the items, which pass their columns on.
    pub generators: Vec<Generate>,
    /// The items that later items use.
    pub lateral: ColumnSet,
}

impl SelectList {
    pub fn has(&self, features: Features) -> bool {
        self.exprs().any(|expr| expr.has(features))
    }

    /// Whether a single operator can compute it.
    pub fn is_plain(&self) -> bool {
        !self.has(Features::WINDOW | Features::GENERATOR) && self.lateral.is_empty()
    }

    fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.items.iter().map(|item| &item.expr).chain(self.generators.iter().map(|generate| &generate.generator))
    }

    /// Rewrites the expressions, and keeps the columns that they compute.
    pub fn map(&self, rewrite: &mut dyn FnMut(&Expr) -> Expr) -> Self {
        let items = self.items.iter().map(|item| item.with_expr(rewrite(&item.expr))).collect();
        let generators = self.generators.iter().map(|it| Generate { generator: rewrite(&it.generator), ..it.clone() });
        Self { items, generators: generators.collect(), lateral: self.lateral.clone() }
    }

    /// Rewrites the expressions. An item that passed a column on now passes on the one that replaces it.
    pub fn try_map(&self, rewrite: &mut dyn FnMut(&Expr) -> Result<Expr>) -> Result<Self> {
        let items = self.items.iter().map(|item| {
            let expr = rewrite(&item.expr)?;
            Ok(match expr.as_column() {
                Some(column) if !item.is_alias() => column.into(),
                _ => item.with_expr(expr),
            })
        });
        let items = items.collect::<Result<_>>()?;
        let generators =
            self.generators.iter().map(|it| Ok(Generate { generator: rewrite(&it.generator)?, ..it.clone() }));
        Ok(Self { items, generators: generators.collect::<Result<_>>()?, lateral: self.lateral.clone() })
    }

    /// The columns that the list itself defines and also uses.
    pub fn own_columns(&self) -> ColumnSet {
        self.generated().union(&self.lateral).copied().collect()
    }

    pub fn generated(&self) -> ColumnSet {
        self.generators.iter().flat_map(|generate| &generate.output).map(|column| column.id).collect()
    }

    pub fn first_lateral(&self) -> Option<&Column> {
        self.items.iter().map(|item| &item.column).find(|column| self.lateral.contains(&column.id))
    }

    pub fn uses_lateral(&self, expr: &Expr) -> bool {
        !self.lateral.is_empty() && expr.columns().iter().any(|column| self.lateral.contains(&column.id))
    }

    /// Computes the list, which has no aggregates, over `input`.
    pub fn build(&self, input: &Plan) -> Plan {
        let mut plan = self.generators.iter().fold(input.clone(), |plan, generate| run_generator(&plan, generate));
        let (mut items, mut pending) = (self.items.clone(), self.lateral.clone());
        while !pending.is_empty() {
            let is_ready = |item: &Named| {
                pending.contains(&item.column.id) && item.expr.columns().iter().all(|it| !pending.contains(&it.id))
            };
            let mut layer: Vec<Named> = plan.output().iter().map(Named::from).collect();
            for item in items.iter_mut().filter(|item| is_ready(item)) {
                layer.push(std::mem::replace(item, Named::from(&item.column)));
            }
            if layer.len() == plan.output().len() {
                break;
            }
            layer.iter().for_each(|item| _ = pending.remove(&item.column.id));
            plan = project_windows(&plan, layer);
        }
        project_windows(&plan, items)
    }
}

/// Windows among the generator's arguments are computed first.
fn run_generator(input: &Plan, generate: &Generate) -> Plan {
    let mut list: Vec<Named> = input.output().iter().map(Named::from).collect();
    let generator = generate.generator.replace(&mut |part| {
        let item = is_window(part).then(|| part.alias(format!("_gen_input_{}", list.len())))?;
        list.push(item.clone());
        Some(item.column.expr())
    });
    let input = if list.len() == input.output().len() { input.clone() } else { project_windows(input, list) };
    input.then(Node::Generate(Generate { generator, ..generate.clone() }))
}

impl Analyzer<'_> {
    pub(super) fn project(&mut self, terms: &[Term], input: &Resolved) -> Result<Resolved> {
        let scope = Scope::over(input);
        let list = self.select_list(terms, &scope)?;
        self.finish_projection(list, &scope, input)
    }

    /// A list with aggregates makes one group of all rows.
    pub(super) fn finish_projection(&mut self, list: SelectList, scope: &Scope, input: &Resolved) -> Result<Resolved> {
        if list.has(Features::AGGREGATE) {
            return self.finish_aggregation(Vec::new(), None, list, scope, input);
        }
        Ok(input.projected(list.build(&self.supply(scope, &input.plan)?)))
    }

    pub(super) fn select_list(&mut self, terms: &[Term], scope: &Scope) -> Result<SelectList> {
        let mut list = SelectList::default();
        let mut scope = scope.clone();
        let mut aliases = ColumnSet::default();
        let sees_aliases = self.settings().flag("spark.sql.lateralColumnAlias.enableImplicitResolution", true);
        for term in terms {
            if is_star(term) {
                list.items.extend(self.star(term, &scope)?);
                continue;
            }
            let expr = self.term(term, &scope)?;
            if !aliases.is_empty() {
                note_lateral(&expr, &aliases, &mut list.lateral).map_err(|error| error.at(term.span()))?;
            }
            let first = list.items.len();
            if expr.has(Features::GENERATOR) || matches!(term.kind(), Kind::MultiAlias(_)) {
                let generate = generator_item(term, expr).map_err(|error| error.at(term.span()))?;
                list.items.extend(generate.output.iter().map(Named::from));
                list.generators.push(generate);
            } else {
                let item = self.item(term, expr);
                let names_field = term.as_attribute().is_some() && item.is_alias() && !item.expr.is_constant();
                if !names_field && !matches!(term.kind(), Kind::Alias(_) | Kind::Pipe { .. }) {
                    list.items.push(item);
                    continue;
                }
                aliases.insert(item.column.id);
                list.items.push(item);
            }
            for item in list.items[first..].iter().filter(|_| sees_aliases) {
                Arc::make_mut(&mut scope.aliases).add(item);
            }
        }
        Ok(list)
    }
}

fn generator_item(term: &Term, generator: Expr) -> Result<Generate> {
    match term.kind() {
        Kind::MultiAlias(names) if !generator.has(Features::GENERATOR) => fail!(
            Analysis,
            "MULTI_ALIAS_WITHOUT_GENERATOR",
            "Only a generator takes several names, so {expr} cannot be named ({names}).",
            expr = generator.quoted(),
            names = names.join(", ")
        ),
        Kind::MultiAlias(names) => generate(generator, false, names),
        Kind::Alias(alias) => generate(generator, false, std::slice::from_ref(&alias.name)),
        _ => generate(generator, false, &[]),
    }
}

/// Adds the `aliases` that `expr` uses to `used`. Aggregates, windows and generators cannot use any.
fn note_lateral(expr: &Expr, aliases: &ColumnSet, used: &mut ColumnSet) -> Result<()> {
    let alias_in = |expr: &Expr| expr.columns().into_iter().find(|column| aliases.contains(&column.id)).cloned();
    let Some(alias) = alias_in(expr) else { return Ok(()) };
    used.extend(expr.columns().iter().map(|column| column.id).filter(|id| aliases.contains(id)));
    let (place, parameter, holder) =
        if let Some(call) = aggregates_in(expr).into_iter().find(|it| alias_in(it).is_some()) {
            ("AGGREGATE_FUNC", "aggFunc", call)
        } else if let Some(window) = expr.find(&|part| is_window(part) && alias_in(part).is_some()) {
            ("WINDOW", "windowExpr", window)
        } else if is_generator(expr) {
            ("GENERATOR", "generatorExpr", expr)
        } else {
            return Ok(());
        };
    let error = error!(
        Analysis,
        &format!("UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_{place}"),
        "An aggregate, window or generator cannot use {lca}, an alias from the same select list.",
        lca = quote(&alias.name)
    );
    Err(error.with(parameter, holder.quoted()))
}
