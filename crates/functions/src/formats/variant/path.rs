//! Paths into a variant: `$`, then any of `.name`, `['name']`, `["name"]` and `[0]`.

use firesteel_plan::Result;

use super::reader::{Shape, Variant};

pub enum Key {
    Name(String),
    Index(usize),
}

pub struct Step {
    pub key: Key,
    /// Where the step starts in the path's text.
    pub offset: usize,
}

pub fn parse(path: &str) -> Option<Vec<Step>> {
    let (mut steps, mut rest) = (Vec::new(), path.strip_prefix('$')?);
    while !rest.is_empty() {
        let (key, after) = parse_step(rest)?;
        steps.push(Step { key, offset: path.len() - rest.len() });
        rest = after;
    }
    Some(steps)
}

fn parse_step(text: &str) -> Option<(Key, &str)> {
    if let Some(dotted) = text.strip_prefix('.') {
        let (name, rest) = dotted.split_at(dotted.find(['.', '[']).unwrap_or(dotted.len()));
        return (!name.is_empty()).then(|| (Key::Name(name.to_owned()), rest));
    }
    let inside = text.strip_prefix('[')?;
    if let Some(quote) = inside.chars().next().filter(|c| matches!(c, '\'' | '"')) {
        let (name, rest) = inside[1..].split_once(quote)?;
        return Some((Key::Name(name.to_owned()), rest.strip_prefix(']')?));
    }
    let (digits, rest) =
        inside.split_once(']').filter(|(digits, _)| digits.bytes().all(|byte| byte.is_ascii_digit()))?;
    Some((Key::Index(digits.parse::<i32>().ok()? as usize), rest))
}

/// `None` if a step finds nothing, or the wrong kind of value.
pub fn follow<'a>(mut variant: Variant<'a>, steps: &[Step]) -> Result<Option<Variant<'a>>> {
    for step in steps {
        let next = match (variant.shape()?, &step.key) {
            (Shape::Object(object), Key::Name(name)) => object.field(name)?,
            (Shape::Array(array), Key::Index(index)) if *index < array.count => Some(array.item(*index)?),
            _ => None,
        };
        let Some(next) = next else { return Ok(None) };
        variant = next;
    }
    Ok(Some(variant))
}
