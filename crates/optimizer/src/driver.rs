//! Rules, and running a batch of them.

use firesteel_plan::{Error, Expr, Op, Plan, Result, deep};
use foldhash::HashMap;

use crate::plans::map_subqueries;
use crate::{Optimizer, validate};

const EXCLUDED_RULES: &str = "spark.sql.optimizer.excludedRules";

/// Bounds rules that undo each other. A plan is right after any number of rounds.
const MAX_ROUNDS: usize = 100;

#[derive(Clone, Copy)]
pub struct Rule {
    /// Spark's name where it has such a rule. `spark.sql.optimizer.excludedRules` takes it.
    pub name: &'static str,
    pub rewrite: Rewrite,
    /// A plan cannot run without it, so it cannot be excluded.
    pub required: bool,
}

#[derive(Clone, Copy)]
pub enum Rewrite {
    /// Sees each expression after its arguments, and keeps its type.
    Expr(fn(&Expr, &Optimizer) -> Option<Expr>),
    /// Sees each node after its inputs, and keeps its output columns.
    Node(fn(&Plan) -> Option<Plan>),
    /// Sees the whole plan, and returns that very plan if it changes nothing.
    Pass(fn(&Plan, &Optimizer) -> Result<Plan>),
}

impl Rule {
    pub const fn expr(name: &'static str, rewrite: fn(&Expr, &Optimizer) -> Option<Expr>) -> Self {
        Self { name, rewrite: Rewrite::Expr(rewrite), required: false }
    }

    pub const fn node(name: &'static str, rewrite: fn(&Plan) -> Option<Plan>) -> Self {
        Self { name, rewrite: Rewrite::Node(rewrite), required: false }
    }

    pub const fn pass(name: &'static str, rewrite: fn(&Plan, &Optimizer) -> Result<Plan>) -> Self {
        Self { name, rewrite: Rewrite::Pass(rewrite), required: false }
    }

    pub(crate) const fn required(self) -> Self {
        Self { required: true, ..self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strategy {
    /// Once, on the main plan. The rules enter subqueries themselves.
    OnceAtRoot,
    /// Once on each subquery, innermost first, and then on the main plan.
    Once,
    /// Like `Once`, but until nothing changes.
    FixedPoint,
}

pub(crate) struct Batch<'a> {
    pub name: &'static str,
    pub strategy: Strategy,
    pub rules: &'a [&'a [Rule]],
}

impl Batch<'_> {
    pub fn run(&self, plan: &Plan, optimizer: &Optimizer) -> Result<Plan> {
        let excluded = optimizer.settings.get(EXCLUDED_RULES).unwrap_or_default();
        let is_excluded = |name| excluded.split(',').any(|listed| listed.trim().rsplit('.').next() == Some(name));
        let rules = self.rules.iter().copied().flatten();
        let rules: Vec<Rule> =
            rules.filter(|rule| rule.required || excluded.is_empty() || !is_excluded(rule.name)).copied().collect();
        // Neighbours of one kind share a traversal.
        let groups = rules.chunk_by(|a, b| {
            matches!(
                (a.rewrite, b.rewrite),
                (Rewrite::Expr(_), Rewrite::Expr(_)) | (Rewrite::Node(_), Rewrite::Node(_))
            )
        });
        let group = |rules| Group { batch: self.name, rules, optimizer, exprs: HashMap::default(), last: None };
        Run { strategy: self.strategy, groups: groups.map(group).collect(), subqueries: HashMap::default() }.plan(plan)
    }
}

/// Results by the address of their input, which is kept alive so that no other takes the address.
type Memo<T> = HashMap<usize, (T, T)>;

struct Run<'a> {
    strategy: Strategy,
    groups: Vec<Group<'a>>,
    /// Copies of one subquery stay equal.
    subqueries: Memo<Plan>,
}

impl Run<'_> {
    fn plan(&mut self, plan: &Plan) -> Result<Plan> {
        let mut plan = match self.strategy {
            Strategy::OnceAtRoot => plan.clone(),
            _ => map_subqueries(plan, &mut |subquery| self.subquery(subquery))?,
        };
        for _ in 0..if self.strategy == Strategy::FixedPoint { MAX_ROUNDS } else { 1 } {
            let before = plan.clone();
            for group in &mut self.groups {
                plan = group.run(&plan)?;
            }
            if plan.is(&before) {
                break;
            }
        }
        Ok(plan)
    }

    fn subquery(&mut self, plan: &Plan) -> Result<Plan> {
        if let Some((_, done)) = self.subqueries.get(&plan.address()) {
            return Ok(done.clone());
        }
        let done = deep(|| self.plan(plan))?;
        self.subqueries.insert(plan.address(), (plan.clone(), done.clone()));
        Ok(done)
    }
}

/// Rules that run in one traversal.
struct Group<'a> {
    batch: &'static str,
    rules: &'a [Rule],
    optimizer: &'a Optimizer<'a>,
    exprs: Memo<Expr>,
    /// A plan that these rules are known to leave alone.
    last: Option<Plan>,
}

impl Group<'_> {
    fn run(&mut self, plan: &Plan) -> Result<Plan> {
        if self.last.as_ref().is_some_and(|last| last.is(plan)) {
            return Ok(plan.clone());
        }
        let result = match self.rules[0].rewrite {
            Rewrite::Expr(_) => plan.rewrite_up(&mut |node| Some(node.map_exprs(&mut |expr| self.expr(expr, 0)))),
            Rewrite::Node(_) => plan.rewrite_up(&mut |node| self.node(node)),
            Rewrite::Pass(pass) => {
                let result = pass(plan, self.optimizer)?;
                self.optimizer.trace.plan(self.batch, self.rules[0].name, plan, &result);
                result
            }
        };
        if result.is(plan) {
            self.last = Some(result.clone());
        } else if cfg!(debug_assertions) {
            validate::check(plan, &result).map_err(|fault| {
                let names: Vec<&str> = self.rules.iter().map(|rule| rule.name).collect();
                Error::internal(format_args!("{} broke the plan: {fault}\n{result:?}", names.join(" or ")))
            })?;
        }
        Ok(result)
    }

    fn node(&self, plan: &Plan) -> Option<Plan> {
        let mut result = None;
        for rule in self.rules {
            let current = result.as_ref().unwrap_or(plan);
            if let Rewrite::Node(rewrite) = rule.rewrite
                && let Some(next) = rewrite(current)
            {
                self.optimizer.trace.plan(self.batch, rule.name, current, &next);
                result = Some(next);
            }
        }
        result
    }

    /// Rewrites until no rule applies anywhere in `original`.
    fn expr(&mut self, original: &Expr, round: usize) -> Expr {
        if matches!(original.op(), Op::Column(_) | Op::Literal(_)) || round == MAX_ROUNDS {
            return original.clone();
        }
        if let Some((_, done)) = self.exprs.get(&original.address()) {
            return done.clone();
        }
        let expr = original.map_args(&mut |arg| self.expr(arg, round));
        let rewritten = self.rules.iter().find_map(|rule| {
            let Rewrite::Expr(rewrite) = rule.rewrite else { return None };
            rewrite(&expr, self.optimizer).inspect(|next| self.optimizer.trace.expr(self.batch, rule.name, &expr, next))
        });
        let done = rewritten.map_or(expr, |next| self.expr(&next, round + 1));
        self.exprs.insert(original.address(), (original.clone(), done.clone()));
        self.exprs.insert(done.address(), (done.clone(), done.clone()));
        done
    }
}
