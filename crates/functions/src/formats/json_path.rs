//! The paths of `get_json_object`, followed while the text is read, with Hive's rules for wildcards.

use firesteel_plan::deep;

use crate::records::json::{Invalid, Lexer, Token};

pub enum Step {
    Field(String),
    Index(usize),
    /// `[*]`.
    All,
}

/// `None` for a path that is malformed or can match nothing.
pub fn parse(path: &str) -> Option<Vec<Step>> {
    let (mut steps, mut rest) = (Vec::new(), path.strip_prefix('$')?);
    while !rest.is_empty() {
        let field = |name: &str| {
            Some(name.trim_start()).filter(|name| !name.is_empty() && *name != "*").map(|name| Step::Field(name.into()))
        };
        let (step, after) = if let Some(dotted) = rest.strip_prefix('.') {
            let (name, after) = dotted.split_at(dotted.find(['.', '[']).unwrap_or(dotted.len()));
            (field(name)?, after)
        } else if let Some(quoted) = rest.strip_prefix("['") {
            let (name, after) = quoted.split_once("']").filter(|(name, _)| !name.contains(['\'', '?']))?;
            (field(name)?, after)
        } else {
            let (inside, after) = rest.strip_prefix('[')?.split_once(']')?;
            (if inside == "*" { Step::All } else { Step::Index(inside.trim_start().parse().ok()?) }, after)
        };
        steps.push(step);
        rest = after;
    }
    Some(steps)
}

/// Writes what `steps` select in the lexer's next value, and returns whether that is anything.
pub fn select(out: &mut String, lexer: Lexer, steps: &[Step]) -> Result<bool, Invalid> {
    Selection { out, lexer }.next(steps, Style::Raw)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    /// A string goes without its quotes.
    Raw,
    Quoted,
    /// An array gives its elements.
    Flattened,
}

struct Selection<'a, 'b> {
    out: &'a mut String,
    lexer: Lexer<'b>,
}

impl Selection<'_, '_> {
    fn next(&mut self, steps: &[Step], style: Style) -> Result<bool, Invalid> {
        let token = self.lexer.value()?;
        self.value(&token, steps, style)
    }

    fn value(&mut self, token: &Token, steps: &[Step], style: Style) -> Result<bool, Invalid> {
        match (token, steps) {
            (Token::Text(text), []) if style == Style::Raw => self.out.push_str(text),
            (Token::Array, []) if style == Style::Flattened => return Ok(self.each(steps, style)? > 0),
            (_, []) => {
                self.separate();
                self.lexer.copy(token, self.out)?;
            }
            (Token::Object, [Step::Field(name), rest @ ..]) => return deep(|| self.field(name, rest, style)),
            (Token::Array, [Step::All, Step::All, rest @ ..]) => return self.list(rest, Style::Flattened, false),
            (Token::Array, [Step::All, rest @ ..]) => {
                return self.list(
                    rest,
                    if style == Style::Raw { Style::Quoted } else { style },
                    style != Style::Quoted,
                );
            }
            (Token::Array, [Step::Index(index), rest @ ..]) => {
                return deep(|| {
                    self.element(*index, rest, if matches!(rest, [Step::All, ..]) { Style::Quoted } else { style })
                });
            }
            _ => return self.lexer.skip(token).map(|()| false),
        }
        Ok(true)
    }

    fn separate(&mut self) {
        if !self.out.is_empty() && !self.out.ends_with('[') {
            self.out.push(',');
        }
    }

    /// The first field of that name in which something is found counts.
    fn field(&mut self, name: &str, rest: &[Step], style: Style) -> Result<bool, Invalid> {
        let mut is_found = false;
        while let Some(key) = self.lexer.next_key()? {
            match self.lexer.value()? {
                token if is_found || key != name || token == Token::Null => self.lexer.skip(&token)?,
                token => is_found = self.value(&token, rest, style)?,
            }
        }
        Ok(is_found)
    }

    fn element(&mut self, index: usize, rest: &[Step], style: Style) -> Result<bool, Invalid> {
        let (mut position, mut is_found) = (0, false);
        while self.lexer.next_item()? {
            if position == index {
                is_found = self.next(rest, style)?
            } else {
                self.lexer.skip_value()?
            }
            position += 1;
        }
        Ok(is_found)
    }

    /// Counts the elements in which something is found.
    fn each(&mut self, rest: &[Step], style: Style) -> Result<usize, Invalid> {
        let mut count = 0;
        while self.lexer.next_item()? {
            count += usize::from(deep(|| self.next(rest, style))?);
        }
        Ok(count)
    }

    /// With `unwraps`, the brackets are left out unless there are several results.
    fn list(&mut self, rest: &[Step], style: Style, unwraps: bool) -> Result<bool, Invalid> {
        let start = self.out.len();
        self.separate();
        let bracket = self.out.len();
        self.out.push('[');
        let count = self.each(rest, style)?;
        match count {
            0 if unwraps => self.out.truncate(start),
            1 if unwraps => _ = self.out.remove(bracket),
            _ => self.out.push(']'),
        }
        Ok(count > 0)
    }
}
