//! SQL scripts: `BEGIN ... END`.
//!
//! Plain statements and expressions are kept as text. They are parsed again each time they run, because
//! `IDENTIFIER()` may name something else by then.

use super::Ident;

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// In lower case, like every label.
    pub label: Option<Ident>,
    pub handlers: Vec<Handler>,
    pub body: Vec<Instruction>,
}

#[derive(Clone, Debug)]
pub enum Instruction {
    Statement(String),
    Block(Block),
    /// IF and CASE. With a `subject`, each branch's expression is compared with it.
    Branch {
        subject: Option<String>,
        branches: Vec<(String, Vec<Instruction>)>,
        otherwise: Vec<Instruction>,
    },
    Loop {
        label: Option<Ident>,
        kind: Loop,
        body: Vec<Instruction>,
    },
    Leave(Ident),
    Iterate(Ident),
}

#[derive(Clone, Debug)]
pub enum Loop {
    Forever,
    While(String),
    RepeatUntil(String),
    For { variable: Option<Ident>, query: String },
}

#[derive(Clone, Debug)]
pub struct Handler {
    /// CONTINUE rather than EXIT.
    pub continues: bool,
    pub triggers: Vec<Trigger>,
    pub body: Vec<Instruction>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// An error condition, in upper case.
    Condition(String),
    SqlState(String),
    NotFound,
    SqlException,
}
