//! Runs SQL scripts.

use std::collections::BTreeMap;

use firesteel_plan::{DataType, Error, Expr, LocalRelation, Result, deep, error, fail};
use firesteel_syntax::tree::script::{Block, Handler, Instruction, Loop, Trigger};
use firesteel_syntax::{Command, Context, Ident, Parameters, Statement, Term, parse_expression};

use crate::SparkSession;
use crate::commands::no_rows;
use crate::environment::Variable;

/// Gives the rows of the last query that the script ran.
pub fn run(session: &SparkSession, script: &Block) -> Result<LocalRelation> {
    if !session.settings().flag(ENABLED, true) {
        fail!(
            Analysis,
            "UNSUPPORTED_FEATURE.SQL_SCRIPTING",
            "Scripts need {sqlScriptingEnabled}.",
            sqlScriptingEnabled = ENABLED
        );
    }
    let mut run = Run { result: no_rows() };
    match run.block(script, &Scope { session: session.clone(), handlers: &[], outer: None, depth: 0 }) {
        Err(Stop::Failed(error)) => Err(error),
        _ => Ok(run.result),
    }
}

const ENABLED: &str = "spark.sql.scripting.enabled";

/// Why the instructions that follow do not run.
enum Stop {
    Leave(Ident),
    Iterate(Ident),
    /// An EXIT handler has run, and ends the block at this depth.
    Exit(usize),
    /// No handler takes this error.
    Failed(Error),
}

type Flow<T = ()> = std::result::Result<T, Stop>;

/// A running block.
struct Scope<'a> {
    /// Sees the block's variables.
    session: SparkSession,
    handlers: &'a [Handler],
    outer: Option<&'a Scope<'a>>,
    depth: usize,
}

impl<'a> Scope<'a> {
    fn inner(&'a self, session: SparkSession, handlers: &'a [Handler]) -> Self {
        Self { session, handlers, outer: Some(self), depth: self.depth + 1 }
    }

    /// The most specific of this block's handlers for `error`.
    fn handler_for(&self, error: &Error) -> Option<&'a Handler> {
        let state = error.sql_state()?;
        let general = if state.starts_with("02") { Trigger::NotFound } else { Trigger::SqlException };
        let family = error.condition.split('.').next().unwrap_or_default().to_owned();
        let triggers = [
            Trigger::Condition(error.condition.clone()),
            Trigger::Condition(family),
            Trigger::SqlState(state.to_owned()),
            general,
        ];
        triggers.iter().find_map(|trigger| self.handlers.iter().find(|handler| handler.triggers.contains(trigger)))
    }
}

/// Errors that are not the script's to handle.
fn is_fatal(error: &Error) -> bool {
    matches!(error.condition.as_str(), "OPERATION_CANCELED" | "NOT_IMPLEMENTED" | "INTERNAL_ERROR")
}

struct Run {
    result: LocalRelation,
}

impl Run {
    fn block(&mut self, block: &Block, outer: &Scope) -> Flow {
        let scope = outer.inner(outer.session.in_block(block.label.clone(), BTreeMap::new()), &block.handlers);
        match self.instructions(&block.body, &scope) {
            Err(Stop::Leave(label)) if Some(&label) == block.label.as_ref() => Ok(()),
            Err(Stop::Exit(depth)) if depth == scope.depth => Ok(()),
            flow => flow,
        }
    }

    fn instructions(&mut self, body: &[Instruction], scope: &Scope) -> Flow {
        body.iter().try_for_each(|instruction| deep(|| self.instruction(instruction, scope)))
    }

    fn instruction(&mut self, instruction: &Instruction, scope: &Scope) -> Flow {
        match instruction {
            Instruction::Statement(text) => {
                let rows = self.handled(run_text(&scope.session, text), scope)?;
                if let Some(rows) = rows.flatten() {
                    self.result = rows;
                }
                Ok(())
            }
            Instruction::Block(block) => self.block(block, scope),
            Instruction::Branch { subject, branches, otherwise } => {
                match self.handled(choose(&scope.session, subject.as_deref(), branches), scope)? {
                    Some(chosen) => self.instructions(chosen.unwrap_or(otherwise), scope),
                    None => Ok(()),
                }
            }
            Instruction::Loop { label, kind, body } => match self.repeat(label, kind, body, scope) {
                Err(Stop::Leave(target)) if Some(&target) == label.as_ref() => Ok(()),
                flow => flow,
            },
            Instruction::Leave(label) => Err(Stop::Leave(label.clone())),
            Instruction::Iterate(label) => Err(Stop::Iterate(label.clone())),
        }
    }

    /// The value; or `None` if it failed and a CONTINUE handler has run.
    fn handled<T>(&mut self, result: Result<T>, scope: &Scope) -> Flow<Option<T>> {
        let error = match result {
            Ok(value) => return Ok(Some(value)),
            Err(error) => error,
        };
        let mut blocks = std::iter::successors(Some(scope), |scope| scope.outer).filter(|_| !is_fatal(&error));
        let Some((block, handler)) = blocks.find_map(|block| Some((block, block.handler_for(&error)?))) else {
            return Err(Stop::Failed(error));
        };
        // The handler sees its block's variables, but only the blocks further out handle its own errors.
        self.instructions(&handler.body, &Scope { session: block.session.clone(), handlers: &[], ..*block })?;
        if handler.continues { Ok(None) } else { Err(Stop::Exit(block.depth)) }
    }

    fn repeat(&mut self, label: &Option<Ident>, kind: &Loop, body: &[Instruction], scope: &Scope) -> Flow {
        let session = &scope.session;
        let round = |run: &mut Self, scope: &Scope| {
            session.cancel.check().map_err(Stop::Failed)?;
            match run.instructions(body, scope) {
                Err(Stop::Iterate(target)) if Some(&target) == label.as_ref() => Ok(()),
                flow => flow,
            }
        };
        match kind {
            Loop::Forever => loop {
                round(self, scope)?;
            },
            Loop::While(condition) => {
                while self.handled(holds(session, condition), scope)? == Some(true) {
                    round(self, scope)?;
                }
            }
            Loop::RepeatUntil(condition) => {
                round(self, scope)?;
                while self.handled(holds(session, condition), scope)? == Some(false) {
                    round(self, scope)?;
                }
            }
            Loop::For { variable, query } => {
                let Some(rows) = self.handled(run_text(session, query), scope)?.flatten() else { return Ok(()) };
                for row in rows.rows() {
                    let variables = rows.output().iter().zip(row).map(|(column, value)| {
                        (
                            session.fold(&column.name),
                            Variable { data_type: column.data_type.clone(), value, default: None },
                        )
                    });
                    round(self, &scope.inner(session.in_block(variable.clone(), variables.collect()), &[]))?;
                }
            }
        }
        Ok(())
    }
}

/// The rows, if the statement is a query or an EXECUTE IMMEDIATE that gives any.
fn run_text(session: &SparkSession, text: &str) -> Result<Option<LocalRelation>> {
    let statement = session.parse(text, &Parameters::default())?;
    let rows = session.run(&statement).map_err(|error| error.in_sql(text))?;
    let is_command =
        matches!(statement, Statement::Command(command) if !matches!(*command, Command::ExecuteImmediate { .. }));
    Ok((!is_command && !rows.output().is_empty()).then_some(rows))
}

/// The value of an expression, as a literal.
fn value_of(session: &SparkSession, text: &str) -> Result<Expr> {
    let (settings, identifier) = (session.settings(), |term: &Term| session.identifier(term));
    let term = parse_expression(text, Context { identifier: Some(&identifier), ..Context::from(&settings) })?;
    let evaluate = |expr: Expr| Ok(Expr::literal(session.evaluate(&expr)?, expr.data_type().clone()));
    session.resolve(&term).and_then(evaluate).map_err(|error| error.in_sql(text))
}

fn holds(session: &SparkSession, condition: &str) -> Result<bool> {
    let value = value_of(session, condition)?;
    if *value.data_type() != DataType::Boolean {
        return Err(error!(
            Analysis,
            "INVALID_BOOLEAN_STATEMENT",
            "{invalidStatement} is not a condition.",
            invalidStatement = condition
        ));
    }
    Ok(value.as_literal().and_then(|value| value.as_bool()) == Some(true))
}

/// The body of the first branch that applies.
fn choose<'a>(
    session: &SparkSession,
    subject: Option<&str>,
    branches: &'a [(String, Vec<Instruction>)],
) -> Result<Option<&'a Vec<Instruction>>> {
    let subject = subject.map(|text| value_of(session, text)).transpose()?;
    for (text, body) in branches {
        let applies = match &subject {
            Some(subject) => {
                let equal = session.engine().library.call(
                    "=",
                    vec![subject.clone(), value_of(session, text)?],
                    &session.settings(),
                )?;
                session.evaluate(&equal)?.as_bool() == Some(true)
            }
            None => holds(session, text)?,
        };
        if applies {
            return Ok(Some(body));
        }
    }
    Ok(None)
}
