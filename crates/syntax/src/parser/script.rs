//! SQL scripts.

use firesteel_plan::text::{quote, quote_parts};
use firesteel_plan::{Error, Result, error, fail};
use itertools::Itertools;

use super::Parser;
use crate::tree::script::{Block, Handler, Instruction, Loop, Trigger};
use crate::{Command, Ident, Statement};

const CONTINUE_HANDLERS: &str = "spark.sql.scripting.continueHandlerEnabled";

/// What the blocks and loops around a place have declared.
#[derive(Clone, Default)]
struct Surroundings {
    /// Each with whether it is a loop's.
    labels: Vec<(Ident, bool)>,
    conditions: Vec<String>,
    /// Directly, rather than in a loop or a branch.
    in_block: bool,
}

impl Surroundings {
    fn enter(&self, label: &Option<Ident>, is_loop: bool) -> Result<Self> {
        let mut inner = Self { in_block: !is_loop, ..self.clone() };
        let Some(label) = label else { return Ok(inner) };
        if self.labels.iter().any(|(outer, _)| outer == label) {
            fail!(
                Parse,
                "LABEL_OR_FOR_VARIABLE_ALREADY_EXISTS",
                "{label} is already in use here.",
                label = quote(label)
            );
        }
        if label.starts_with("sys") || matches!(&**label, "builtin" | "session") {
            fail!(Parse, "LABEL_OR_FOR_VARIABLE_NAME_FORBIDDEN", "The name {label} is reserved.", label = quote(label));
        }
        inner.labels.push((label.clone(), is_loop));
        Ok(inner)
    }
}

impl Parser<'_> {
    pub(super) fn at_script(&self) -> bool {
        self.at("BEGIN")
    }

    pub(super) fn script(&mut self) -> Result<Block> {
        self.in_script = true;
        self.block(None, &Surroundings::default())
    }

    fn lower_identifier(&mut self) -> Result<Ident> {
        match self.name()?.as_slice() {
            [name] => Ok(name.to_lowercase().into()),
            parts => fail!(
                Parse,
                "INVALID_LABEL_USAGE.QUALIFIED_LABEL_NAME",
                "The label {labelName} cannot have dots.",
                labelName = quote_parts(parts)
            ),
        }
    }

    fn label(&mut self) -> Result<Option<Ident>> {
        let length = (1..).step_by(2).find(|ahead| !self.peek(*ahead).is(".")).unwrap_or(1);
        if !self.matches(length, ": BEGIN|WHILE|REPEAT|LOOP|FOR") {
            return Ok(None);
        }
        let label = self.lower_identifier()?;
        self.expect(":").map(|()| Some(label))
    }

    fn end_label(&mut self, label: &Option<Ident>) -> Result<()> {
        if !self.is_identifier(0) {
            return Ok(());
        }
        match (label, self.lower_identifier()?) {
            (Some(begin), end) if *begin == end => Ok(()),
            (Some(begin), end) => fail!(
                Parse,
                "LABELS_MISMATCH",
                "What begins with {beginLabel} cannot end with {endLabel}.",
                beginLabel = quote(begin),
                endLabel = quote(&end)
            ),
            (None, end) => {
                fail!(Parse, "END_LABEL_WITHOUT_BEGIN_LABEL", "Nothing begins with {endLabel}.", endLabel = quote(&end))
            }
        }
    }

    /// Variables and conditions come first, then handlers, then everything else.
    fn block(&mut self, label: Option<Ident>, outer: &Surroundings) -> Result<Block> {
        let mut inner = outer.enter(&label, false)?;
        self.expect("BEGIN")?;
        self.eat("NOT ATOMIC");
        let mut block = Block { label, ..Default::default() };
        while self.at("DECLARE") && !self.at_handler() {
            if self.peek(2).is("CONDITION") {
                let condition = self.condition()?;
                if inner.conditions[outer.conditions.len()..].contains(&condition) {
                    fail!(
                        Parse,
                        "DUPLICATE_CONDITION_IN_SCOPE",
                        "{condition} is declared twice.",
                        condition = condition
                    );
                }
                inner.conditions.push(condition);
            } else {
                block.body.push(self.local_variables()?);
            }
            self.expect(";")?;
        }
        while self.at_handler() {
            let handler = self.handler(&inner)?;
            let mut earlier = block.handlers.iter().flat_map(|earlier| &earlier.triggers);
            if let Some(repeated) = earlier.find(|trigger| handler.triggers.contains(trigger)) {
                return Err(repeated_trigger(repeated, |kind| format!("DUPLICATE_EXCEPTION_HANDLER.{kind}")));
            }
            block.handlers.push(handler);
            self.expect(";")?;
        }
        if !self.at("END") {
            block.body.extend(self.instructions(&inner)?);
        }
        self.expect("END")?;
        self.end_label(&block.label).map(|()| block)
    }

    fn local_variables(&mut self) -> Result<Instruction> {
        let written = self.written(Self::statement)?;
        match &written.parsed {
            Statement::Command(command)
                if let Command::DeclareVariables(declare) = &**command
                    && declare.replace =>
            {
                Err(invalid_variable("REPLACE_LOCAL_VARIABLE", &quote_parts(&declare.names[0])))
            }
            _ => Ok(Instruction::Statement(written.text)),
        }
    }

    /// Gives its name. As in Spark, a handler for it does not catch other errors with its SQLSTATE.
    fn condition(&mut self) -> Result<String> {
        self.expect("DECLARE")?;
        let name = self.identifier()?.to_uppercase();
        if !name.chars().all(|c| c == '_' || c.is_ascii_alphanumeric()) {
            return Err(invalid_condition("SPECIAL_CHARACTER_FOUND", &name));
        }
        self.expect("CONDITION")?;
        self.after("FOR SQLSTATE", Self::sql_state).map(|_| name)
    }

    fn sql_state(&mut self) -> Result<String> {
        self.eat("VALUE");
        let state = self.string()?.to_uppercase();
        let is_valid = state.len() == 5 && state.chars().all(|c| c.is_ascii_alphanumeric());
        if !is_valid || ["00", "01", "XX"].contains(&&state[..2]) {
            fail!(Parse, "INVALID_SQLSTATE", "{sqlState} is not the SQLSTATE of an error.", sqlState = state);
        }
        Ok(state)
    }

    fn at_handler(&self) -> bool {
        self.at("DECLARE EXIT|CONTINUE HANDLER")
    }

    fn handler(&mut self, surroundings: &Surroundings) -> Result<Handler> {
        let continues = self.peek(1).is("CONTINUE");
        if continues && !self.settings.flag(CONTINUE_HANDLERS, false) {
            fail!(
                Parse,
                "UNSUPPORTED_FEATURE.CONTINUE_EXCEPTION_HANDLER",
                "CONTINUE handlers need {CONTINUE_HANDLERS}."
            );
        }
        self.expect("DECLARE EXIT|CONTINUE HANDLER FOR")?;
        let triggers = self.list(Self::trigger)?;
        if let Some([trigger, _]) = triggers.iter().array_combinations().find(|[a, b]| a == b) {
            let condition = |kind: &str| format!("INVALID_HANDLER_DECLARATION.DUPLICATE_{kind}_IN_HANDLER_DECLARATION");
            return Err(repeated_trigger(trigger, condition));
        }
        let general =
            triggers.iter().filter(|trigger| matches!(trigger, Trigger::NotFound | Trigger::SqlException)).count();
        if general > 0 && general < triggers.len() {
            let condition = "INVALID_HANDLER_DECLARATION.INVALID_CONDITION_COMBINATION";
            fail!(Parse, condition, "SQLEXCEPTION and NOT FOUND cannot share a handler with other conditions.");
        }
        let is_known =
            |name: &String| surroundings.conditions.contains(name) || error!(Parse, name, "").sql_state().is_some();
        if let Some(Trigger::Condition(name)) =
            triggers.iter().find(|trigger| matches!(trigger, Trigger::Condition(name) if !is_known(name)))
        {
            fail!(
                Parse,
                "INVALID_HANDLER_DECLARATION.CONDITION_NOT_FOUND",
                "There is no condition {condition}.",
                condition = name
            );
        }
        // A handler cannot jump to a label outside itself.
        let inside = Surroundings { labels: Vec::new(), ..surroundings.clone() };
        Ok(Handler { continues, triggers, body: vec![self.nested(|parser| parser.instruction(&inside))?] })
    }

    fn trigger(&mut self) -> Result<Trigger> {
        match self.choose(&[("SQLEXCEPTION", Trigger::SqlException), ("NOT FOUND", Trigger::NotFound)]) {
            Some(general) => Ok(general),
            None if self.eat("SQLSTATE") => self.sql_state().map(Trigger::SqlState),
            None => Ok(Trigger::Condition(self.name()?.join(".").to_uppercase())),
        }
    }

    /// One or more, each with its semicolon.
    fn instructions(&mut self, surroundings: &Surroundings) -> Result<Vec<Instruction>> {
        let mut body = Vec::new();
        while body.is_empty() || !self.at("END|ELSE|ELSEIF|WHEN|UNTIL") {
            body.push(self.nested(|parser| parser.instruction(surroundings))?);
            self.expect(";")?;
        }
        Ok(body)
    }

    fn instruction(&mut self, surroundings: &Surroundings) -> Result<Instruction> {
        let label = self.label()?;
        if self.at("BEGIN") {
            self.block(label, surroundings).map(Instruction::Block)
        } else if self.at("WHILE|REPEAT|LOOP|FOR") {
            self.repetition(label, surroundings)
        } else if self.at("IF|CASE") {
            self.branch(surroundings)
        } else if self.at("LEAVE|ITERATE") {
            self.jump(surroundings)
        } else if self.at("DECLARE") {
            Err(self.misplaced_declaration(surroundings))
        } else {
            let is_bare_set =
                self.at("SET") && !self.matches(1, "VAR|VARIABLE|CATALOG") && !self.matches(1, "TIME ZONE");
            let text = self.written(Self::statement)?.text;
            Ok(Instruction::Statement(if is_bare_set { format!("SET VAR{}", &text[3..]) } else { text }))
        }
    }

    fn misplaced_declaration(&self, surroundings: &Surroundings) -> Error {
        let name = self.peek(1).text;
        if self.at_handler() {
            let condition = "INVALID_HANDLER_DECLARATION.WRONG_PLACE_OF_DECLARATION";
            error!(Parse, condition, "Handlers must follow a block's variables and precede its statements.")
        } else if self.peek(2).is("CONDITION") {
            invalid_condition("NOT_AT_START_OF_COMPOUND_STATEMENT", name)
        } else if surroundings.in_block {
            invalid_variable("ONLY_AT_BEGINNING", &quote(name))
        } else {
            invalid_variable("NOT_ALLOWED_IN_SCOPE", &quote(name))
        }
    }

    fn expression_text(&mut self) -> Result<String> {
        Ok(self.written(Self::expression)?.text)
    }

    fn branch(&mut self, outer: &Surroundings) -> Result<Instruction> {
        let inner = outer.enter(&None, true)?;
        let (keyword, separator) = if self.advance().is("IF") { ("IF", "ELSEIF") } else { ("CASE", "WHEN") };
        let subject = (keyword == "CASE" && !self.at("WHEN")).then(|| self.expression_text()).transpose()?;
        if keyword == "CASE" {
            self.expect("WHEN")?;
        }
        let branches = self.separated(separator, |parser| {
            let condition = parser.expression_text()?;
            parser.expect("THEN")?;
            Ok((condition, parser.instructions(&inner)?))
        })?;
        let otherwise = self.after("ELSE", |parser| parser.instructions(&inner))?.unwrap_or_default();
        self.expect(&format!("END {keyword}"))?;
        Ok(Instruction::Branch { subject, branches, otherwise })
    }

    fn repetition(&mut self, label: Option<Ident>, outer: &Surroundings) -> Result<Instruction> {
        let inner = outer.enter(&label, true)?;
        let keyword = self.advance();
        let mut kind = Loop::Forever;
        if keyword.is("WHILE") {
            kind = Loop::While(self.expression_text()?);
            self.expect("DO")?;
        } else if keyword.is("FOR") {
            let variable = self.peek(1).is("AS").then(|| self.lower_identifier()).transpose()?;
            inner.enter(&variable, true)?;
            self.eat("AS");
            kind = Loop::For { variable, query: self.written(Self::query)?.text };
            self.expect("DO")?;
        }
        let body = self.instructions(&inner)?;
        if keyword.is("REPEAT") {
            self.expect("UNTIL")?;
            kind = Loop::RepeatUntil(self.expression_text()?);
        }
        self.expect(&format!("END {}", keyword.text))?;
        self.end_label(&label).map(|()| Instruction::Loop { label, kind, body })
    }

    fn jump(&mut self, surroundings: &Surroundings) -> Result<Instruction> {
        let (keyword, label) = (self.advance(), self.lower_identifier()?);
        let shown = label.to_uppercase();
        match surroundings.labels.iter().find(|(outer, _)| *outer == label) {
            Some(_) if keyword.is("LEAVE") => Ok(Instruction::Leave(label)),
            Some((_, true)) => Ok(Instruction::Iterate(label)),
            Some(_) => {
                fail!(Parse, "INVALID_LABEL_USAGE.ITERATE_IN_COMPOUND", "{labelName} is not a loop.", labelName = shown)
            }
            None => fail!(
                Parse,
                "INVALID_LABEL_USAGE.DOES_NOT_EXIST",
                "This {statementType} is not inside anything labelled {labelName}.",
                labelName = shown,
                statementType = keyword.text.to_uppercase()
            ),
        }
    }
}

fn invalid_variable(problem: &str, name: &str) -> Error {
    let condition = format!("INVALID_VARIABLE_DECLARATION.{problem}");
    error!(Parse, &condition, "Declare {varName} at the start of a block, without OR REPLACE.", varName = name)
}

fn invalid_condition(problem: &str, name: &str) -> Error {
    let condition = format!("INVALID_ERROR_CONDITION_DECLARATION.{problem}");
    error!(
        Parse,
        &condition,
        "Declare {conditionName} at the start of a block, with a plain name.",
        conditionName = name
    )
}

/// `condition` gets `CONDITION` or `SQLSTATE`.
fn repeated_trigger(trigger: &Trigger, condition: fn(&str) -> String) -> Error {
    let (kind, parameter, name) = match trigger {
        Trigger::SqlState(state) => ("SQLSTATE", "sqlState", state.as_str()),
        Trigger::Condition(name) => ("CONDITION", "condition", name.as_str()),
        Trigger::NotFound => ("CONDITION", "condition", "NOT FOUND"),
        Trigger::SqlException => ("CONDITION", "condition", "SQLEXCEPTION"),
    };
    error!(Parse, &condition(kind), "{name} is handled twice.").with(parameter, name)
}
