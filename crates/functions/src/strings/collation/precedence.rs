//! Chooses one collation for the operands of an operation, and checks that the operation can use it.

use firesteel_plan::types::CollationFamily;
use firesteel_plan::{Callee, Collation, DataType, Expr, Field, Op, Result, Settings, deep, fail};

use super::collation_of;
use crate::{cast, mismatch};

/// The functions that bring their string parameters to one collation. The others follow their first string alone.
const UNIFYING: &str = "array_join concat_ws contains endswith find_in_set instr jaro_winkler_similarity levenshtein \
    locate lpad ltrim mask overlay regexp_replace replace rpad rtrim split_part startswith str_to_map substring_index \
    to_number translate trim try_to_number";

pub fn unifies_collations(callee: &Callee) -> bool {
    UNIFYING.split(' ').any(|name| name == callee.function.name())
}

/// How firmly an expression holds to its collation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    /// A literal, or a string made from another type.
    Default,
    /// A column, a subquery, or a cast of a string.
    Implicit,
    /// From a COLLATE clause.
    Explicit,
}

fn has_strings(expr: &Expr) -> bool {
    expr.data_type().any(&DataType::is_string)
}

fn strength(expr: &Expr) -> Strength {
    match expr.parts() {
        (Op::Call(callee), _) if callee.function.name() == "collate" => Strength::Explicit,
        (Op::Column(_) | Op::Outer(_) | Op::Subquery(_), _) => Strength::Implicit,
        (Op::Cast(cast), [input]) if cast.explicit && has_strings(input) => Strength::Implicit,
        (_, args) => {
            deep(|| args.iter().filter(|arg| has_strings(arg)).map(strength).max()).unwrap_or(Strength::Default)
        }
    }
}

/// Casts the strings in `exprs`, which may be nested, to the collation that takes precedence among them.
/// Other types stay as they are.
pub fn unify_collations(exprs: Vec<Expr>, settings: &Settings) -> Result<Vec<Expr>> {
    let operands: Vec<_> =
        exprs.iter().filter(|expr| has_strings(expr)).map(|expr| (expr.data_type(), strength(expr))).collect();
    let retype = |expr: &Expr| {
        let target = unified(expr.data_type(), &operands)?;
        Ok(match expr.as_literal() {
            Some(value) => Expr::literal(value.clone(), target),
            None => cast::implicit(expr.clone(), &target, settings),
        })
    };
    exprs.iter().map(retype).collect()
}

type Operand<'a> = (&'a DataType, Strength);

/// `own` with each string in the collation that wins among the corresponding parts of `operands`. The elements of an
/// array correspond to a value beside the array, as in `array_contains`.
fn unified(own: &DataType, operands: &[Operand]) -> Result<DataType> {
    Ok(match own {
        DataType::String(_) => DataType::String(winner(operands)?),
        DataType::Array(element, nullable) => DataType::array(unified(element, operands)?, *nullable),
        DataType::Map(key, value, nullable) => {
            let keys = parts(operands, |other| if let DataType::Map(key, ..) = other { Some(key) } else { None });
            let values =
                parts(operands, |other| if let DataType::Map(_, value, _) = other { Some(value) } else { None });
            DataType::map(unified(key, &keys)?, unified(value, &values)?, *nullable)
        }
        DataType::Struct(fields) => {
            let field = |(position, field): (usize, &Field)| {
                let peers = parts(operands, |other| match other {
                    DataType::Struct(others) => others.get(position).map(|other| &other.data_type),
                    _ => None,
                });
                Ok(Field { data_type: unified(&field.data_type, &peers)?, ..field.clone() })
            };
            DataType::Struct(fields.iter().enumerate().map(field).collect::<Result<_>>()?)
        }
        other => other.clone(),
    })
}

fn parts<'a>(operands: &[Operand<'a>], part: impl Fn(&'a DataType) -> Option<&'a DataType>) -> Vec<Operand<'a>> {
    let part_of = |(mut data_type, strength): Operand<'a>| {
        while let DataType::Array(element, _) = data_type {
            data_type = element;
        }
        Some((part(data_type)?, strength))
    };
    operands.iter().copied().filter_map(part_of).collect()
}

fn winner(operands: &[Operand]) -> Result<Collation> {
    let strings = parts(operands, |other| other.is_string().then_some(other));
    let strongest = strings.iter().map(|(_, strength)| *strength).max();
    let mut rivals = strings
        .iter()
        .filter(|(_, strength)| Some(*strength) == strongest)
        .filter_map(|(string, _)| string.collation());
    let first = rivals.next().unwrap_or(Collation::BINARY);
    match rivals.find(|other| *other != first) {
        None => Ok(first),
        Some(other) if strongest == Some(Strength::Explicit) => fail!(
            Analysis,
            "COLLATION_MISMATCH.EXPLICIT",
            "The operands ask for different collations: {explicitTypes}. Keep one COLLATE clause.",
            explicitTypes = [first, other].map(|name| DataType::String(name).quoted()).join(", "),
        ),
        Some(_) => Ok(Collation::INDETERMINATE),
    }
}

/// A `coerce` for a function whose result depends on the collation.
pub fn determinate(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    if args.iter().any(|arg| collation_of(arg) == Collation::INDETERMINATE) {
        let call = Expr::new(Op::Call(callee.clone().into()), args, DataType::Null, true);
        fail!(
            Analysis,
            "INDETERMINATE_COLLATION_IN_EXPRESSION",
            "The strings in {expr} mix collations. Choose one with COLLATE.",
            expr = call.quoted(),
        );
    }
    Ok(args)
}

/// A `coerce` for a function that looks for substrings, which is undefined where case counts and accents do not.
pub fn searchable(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    require(callee, determinate(callee, args)?, |collation| collation.ignores_case() || !collation.ignores_accents())
}

/// A `coerce` for a function that matches patterns.
pub fn binary_or_lowercase(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    require(callee, args, |collation| {
        collation.family() != CollationFamily::Icu && !collation.ignores_trailing_spaces()
    })
}

fn require(callee: &Callee, args: Vec<Expr>, is_supported: fn(Collation) -> bool) -> Result<Vec<Expr>> {
    match args.iter().position(|arg| !is_supported(collation_of(arg))) {
        Some(position) => Err(mismatch::unexpected_type(callee, &args, position, "\"STRING\"")),
        None => Ok(args),
    }
}
