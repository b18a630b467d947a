//! The core functions of XPath 1.0, apart from `id`, `lang` and `namespace-uri`.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use itertools::Itertools;

use super::evaluator::{Context, Outcome};
use crate::records::xml::document::{Document, NodeId};

pub type Builtin = for<'a> fn(&Context<'a>, &[Outcome<'a>]) -> Option<Outcome<'a>>;

/// A function, and how many arguments it takes.
pub fn builtin(name: &str) -> Option<(Builtin, RangeInclusive<usize>)> {
    use Outcome::{Boolean, Number, Text};
    let (arity, function): (_, Builtin) = match name {
        "last" => (0..=0, |at, _| Some(Number(at.size as f64))),
        "position" => (0..=0, |at, _| Some(Number(at.position as f64))),
        "count" => (1..=1, |_, args| Some(Number(args[0].nodes()?.len() as f64))),
        "name" => (0..=1, |at, args| name_of(at, args, Document::name)),
        "local-name" => (0..=1, |at, args| name_of(at, args, Document::local_name)),
        "string" => (0..=1, |at, args| Some(Text(subject(at, args)))),
        "concat" => {
            (2..=usize::MAX, |at, args| Some(Text(args.iter().map(|arg| at.text(arg)).collect::<String>().into())))
        }
        "starts-with" => (2..=2, |at, args| Some(Boolean(subject(at, args).starts_with(&*at.text(&args[1]))))),
        "contains" => (2..=2, |at, args| Some(Boolean(subject(at, args).contains(&*at.text(&args[1]))))),
        "substring-before" => (2..=2, |at, args| Some(Text(split(at, args).0.into()))),
        "substring-after" => (2..=2, |at, args| Some(Text(split(at, args).1.into()))),
        "substring" => (2..=3, substring),
        "string-length" => (0..=1, |at, args| Some(Number(subject(at, args).encode_utf16().count() as f64))),
        "normalize-space" => {
            (0..=1, |at, args| Some(Text(subject(at, args).split_ascii_whitespace().join(" ").into())))
        }
        "translate" => (3..=3, translate),
        "boolean" => (1..=1, |_, args| Some(Boolean(args[0].is_true()))),
        "not" => (1..=1, |_, args| Some(Boolean(!args[0].is_true()))),
        "true" => (0..=0, |_, _| Some(Boolean(true))),
        "false" => (0..=0, |_, _| Some(Boolean(false))),
        "number" => (0..=1, |at, args| Some(Number(at.number(args.first().unwrap_or(&Outcome::Nodes(vec![at.node])))))),
        "sum" => (1..=1, |at, args| {
            Some(Number(args[0].nodes()?.iter().fold(0.0, |sum, node| sum + at.number(&Text(at.document.text(*node))))))
        }),
        "floor" => (1..=1, |at, args| Some(Number(at.number(&args[0]).floor()))),
        "ceiling" => (1..=1, |at, args| Some(Number(at.number(&args[0]).ceil()))),
        "round" => (1..=1, |at, args| Some(Number(rounded(at, &args[0])))),
        _ => return None,
    };
    Some((function, arity))
}

/// The text of the first argument, or else of the context node.
fn subject<'a>(at: &Context<'a>, args: &[Outcome<'a>]) -> Cow<'a, str> {
    args.first().map_or_else(|| at.document.text(at.node), |first| at.text(first))
}

fn name_of<'a>(at: &Context<'a>, args: &[Outcome<'a>], name: fn(&Document, NodeId) -> &str) -> Option<Outcome<'a>> {
    let node = args.first().map_or(Some(Some(&at.node)), |nodes| Some(nodes.nodes()?.first()))?;
    Some(Outcome::Text(node.map_or("", |node| name(at.document, *node)).into()))
}

fn split<'a>(at: &Context<'a>, args: &[Outcome<'a>]) -> (String, String) {
    subject(at, args)
        .split_once(&*at.text(&args[1]))
        .map(|(before, after)| (before.into(), after.into()))
        .unwrap_or_default()
}

fn rounded<'a>(at: &Context<'a>, number: &Outcome<'a>) -> f64 {
    (at.number(number) + 0.5).floor()
}

fn substring<'a>(at: &Context<'a>, args: &[Outcome<'a>]) -> Option<Outcome<'a>> {
    let (text, start) = (subject(at, args), rounded(at, &args[1]));
    let places = start..args.get(2).map_or(f64::INFINITY, |length| start + rounded(at, length));
    Some(Outcome::Text(
        (1..).zip(text.chars()).filter(|(place, _)| places.contains(&f64::from(*place))).map(|(_, c)| c).collect(),
    ))
}

fn translate<'a>(at: &Context<'a>, args: &[Outcome<'a>]) -> Option<Outcome<'a>> {
    let [text, from, to] = [0, 1, 2].map(|position| at.text(&args[position]));
    let replace = |c| from.chars().position(|listed| listed == c).map_or(Some(c), |index| to.chars().nth(index));
    Some(Outcome::Text(text.chars().filter_map(replace).collect()))
}
