//! `DataFrame.na`: filling, dropping and replacing values.

use firesteel_plan::{Column, DataType, Result, Value, error};
use firesteel_syntax::{Kind, Term};

use super::schema::attribute;
use crate::DataFrame;

impl DataFrame {
    /// Replaces NULL and NaN in those of the named columns, or of all, whose kind of type the literal has.
    pub fn fill_na(&self, value: &Term, names: &[String]) -> Result<Self> {
        let chosen = self.positions(names)?;
        self.map_columns(|at, column, data_type| {
            (chosen[at] && suits(value, data_type)).then(|| filled(column, data_type, value))
        })
    }

    /// Replaces NULL and NaN in each named column with its own value.
    pub fn fill_na_each(&self, names: &[String], values: &[Term]) -> Result<Self> {
        let mut by_position = vec![None; self.schema()?.len()];
        for (name, value) in names.iter().zip(values) {
            by_position[self.top_position(name)?] = Some(value);
        }
        self.map_columns(|at, column, data_type| Some(filled(column, data_type, by_position[at]?)))
    }

    /// Keeps the rows in which at least this many, or all, of the named columns, or of all, are neither NULL nor NaN.
    pub fn drop_na(&self, at_least: Option<i32>, names: &[String]) -> Result<Self> {
        let tested = if names.is_empty() {
            self.columns()?
        } else {
            names.iter().map(|name| attribute(name)).collect::<Result<_>>()?
        };
        let selected = self.select(tested.clone());
        let is_present =
            |(term, it): (&Term, &Column)| Term::operator("isnotnull", vec![nan_as_null(term, &it.data_type)]);
        let present = tested.iter().zip(selected.schema()?).map(is_present).collect();
        Ok(self.filter(at_least_of(at_least.unwrap_or(tested.len() as i32), present)))
    }

    /// Exchanges literals in those of the named columns, or of all, whose kind of type they have.
    pub fn replace(&self, pairs: &[(Term, Term)], names: &[String]) -> Result<Self> {
        let names = if names == ["*"] { &[] } else { names };
        names.iter().try_for_each(|name| self.top_position(name).map(drop))?;
        let chosen = self.positions(names)?;
        self.map_columns(|at, column, data_type| {
            pairs.first().filter(|(old, _)| chosen[at] && suits(old, data_type))?;
            let branches = pairs.iter().flat_map(|(old, new)| {
                [Term::operator("=", vec![column.clone(), old.clone()]), new.clone().cast(data_type.clone())]
            });
            Some(Term::new(Kind::Case, branches.chain([column.clone()]).collect()))
        })
    }

    /// For each column, whether it is named. No names stand for all.
    fn positions(&self, names: &[String]) -> Result<Vec<bool>> {
        let mut chosen = vec![names.is_empty(); self.schema()?.len()];
        for name in names {
            self.position(name)?.inspect(|at| chosen[*at] = true);
        }
        Ok(chosen)
    }

    /// A column for which `change` gives nothing stays as it is.
    fn map_columns(&self, change: impl Fn(usize, &Term, &DataType) -> Option<Term>) -> Result<Self> {
        let changed = |(at, (term, column)): (usize, (Term, &Column))| {
            change(at, &term, &column.data_type).map_or(term, |changed| changed.alias(column.name.clone()))
        };
        Ok(self.select(self.columns()?.into_iter().zip(self.schema()?).enumerate().map(changed)))
    }

    fn top_position(&self, name: &str) -> Result<usize> {
        let condition = "UNSUPPORTED_FEATURE.REPLACE_NESTED_COLUMN";
        self.position(name)?.ok_or_else(|| {
            error!(Unsupported, condition, "{colName} is a field, and only columns can be replaced.", colName = name)
        })
    }
}

fn suits(literal: &Term, column: &DataType) -> bool {
    let Kind::Literal(_, given) = literal.kind() else { return false };
    given == column || (given.is_numeric() && column.is_numeric()) || (given.is_string() && column.is_string())
}

pub(super) fn nan_as_null(column: &Term, data_type: &DataType) -> Term {
    let null = || Term::leaf(Kind::Literal(Value::Null, data_type.clone()));
    if data_type.is_floating() { Term::call("nanvl", vec![column.clone(), null()]) } else { column.clone() }
}

fn filled(column: &Term, data_type: &DataType, value: &Term) -> Term {
    Term::call("coalesce", vec![nan_as_null(column, data_type), value.clone().cast(data_type.clone())])
}

fn at_least_of(count: i32, mut conditions: Vec<Term>) -> Term {
    match (usize::try_from(count).unwrap_or(0), conditions.len()) {
        (0, _) => Term::literal(true),
        (needed, given) if needed > given => Term::literal(false),
        (_, 1) => conditions.remove(0),
        (1, _) => Term::operator("or", conditions),
        (needed, given) if needed == given => Term::operator("and", conditions),
        _ => {
            let counts = conditions.into_iter().map(|condition| condition.cast(DataType::Int));
            let sum = counts.fold(Term::literal(0), |sum, one| Term::operator("+", vec![sum, one]));
            Term::operator(">=", vec![sum, Term::literal(count)])
        }
    }
}
