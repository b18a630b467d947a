//! The SQL type that a variant, or a column of them, would fit.

use arrow::array::ArrayRef;
use firesteel_plan::function::{Kernel, Nulls, Returns};
use firesteel_plan::text::quote_if_needed;
use firesteel_plan::{DataType, Field, Function, Result, deep};

use super::VARIANT;
use super::reader::{Shape, Variant};
use crate::aggregates::summary::{States, Summary, summarize};
use crate::records::{Inferred, merge_atoms};
use crate::rows::{self, Buffer, Cell};

pub const FUNCTIONS: &[Function] = &[
    Function {
        names: &["schema_of_variant"],
        params: &[VARIANT],
        returns: Returns::Type(&DataType::STRING),
        doc: "The type of `v`. Elements that have no common type are VARIANT.",
        examples: &[(
            r#"schema_of_variant(parse_json('{"b": [1, 1.5], "a": [1, "x"]}'))"#,
            "OBJECT<a: ARRAY<VARIANT>, b: ARRAY<DECIMAL(21,1)>>",
        )],
        kernel: Kernel::Scalar(|_| {
            rows::write(|out: &mut String, cell: Cell| {
                Variant::at(cell.0, cell.1)
                    .map(|variant| infer(variant).map(|inferred| print(out, &inferred)))
                    .transpose()
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["schema_of_variant_agg"],
        params: &[VARIANT],
        returns: Returns::Type(&DataType::STRING),
        nulls: Nulls::Never,
        doc: "The type that fits all the variants of a group.",
        examples: &[("schema_of_variant_agg(parse_json(j)) FROM VALUES ('1'), (NULL), ('1.5') t(j)", "DECIMAL(21,1)")],
        kernel: Kernel::Aggregate(|_| summarize(CommonType)),
        ..Function::DEFAULT
    },
];

fn infer(variant: Variant) -> Result<Inferred> {
    Ok(match variant.shape()? {
        Shape::Null => Inferred::default(),
        Shape::Atom(atom) => Inferred::Atom(atom.to_value().1),
        Shape::Array(array) => {
            let mut element = Inferred::default();
            for item in array.items() {
                element.merge_by(deep(|| infer(item?))?, &widen);
            }
            Inferred::Array(element.into())
        }
        Shape::Object(object) => {
            let fields = object
                .fields()
                .map(|field| field.and_then(|(key, value)| Ok((key.to_owned(), deep(|| infer(value))?))));
            Inferred::Struct(fields.collect::<Result<_>>()?)
        }
    })
}

fn widen(a: Inferred, b: Inferred) -> Inferred {
    let (Inferred::Atom(a), Inferred::Atom(b)) = (a, b) else { return Inferred::Atom(DataType::Variant) };
    let widened = |atom: &DataType| if *atom == DataType::Float { DataType::Double } else { atom.clone() };
    Inferred::Atom(match merge_atoms(&widened(&a), &widened(&b)) {
        _ if a == b => a,
        DataType::String(_) => DataType::Variant,
        merged => merged,
    })
}

fn print(out: &mut String, inferred: &Inferred) {
    match inferred {
        Inferred::Atom(data_type) => return out.push_str(&data_type.sql()),
        Inferred::Array(element) => {
            out.push_str("ARRAY<");
            deep(|| print(out, element));
        }
        Inferred::Struct(fields) => {
            out.push_str("OBJECT<");
            for (index, (name, field)) in fields.iter().enumerate() {
                out.extend([if index == 0 { "" } else { ", " }, &quote_if_needed(name), ": "]);
                deep(|| print(out, field));
            }
        }
    }
    out.push('>');
}

fn to_type(inferred: Inferred) -> DataType {
    deep(|| match inferred {
        Inferred::Atom(data_type) => data_type,
        Inferred::Array(element) => DataType::array(to_type(*element), true),
        Inferred::Struct(fields) => {
            DataType::structure(fields.into_iter().map(|(name, field)| Field::new(name, to_type(field), true)))
        }
    })
}

fn from_type(data_type: &DataType) -> Inferred {
    deep(|| match data_type {
        DataType::Array(element, _) => Inferred::Array(from_type(element).into()),
        DataType::Struct(fields) => {
            Inferred::Struct(fields.iter().map(|field| (field.name.to_string(), from_type(&field.data_type))).collect())
        }
        atom => Inferred::Atom(atom.clone()),
    })
}

struct CommonType;

impl Summary for CommonType {
    type State = Inferred;

    fn start(&self) -> Result<Inferred> {
        Ok(Inferred::default())
    }

    fn update(&self, args: &[ArrayRef], states: States<Inferred>) -> Result<()> {
        states.each(&args[0], |state, row| {
            Variant::at(&args[0], row).map_or(Ok(()), |variant| infer(variant).map(|own| state.merge_by(own, &widen)))
        })
    }

    fn export(&self, state: Inferred) -> Result<Vec<u8>> {
        Ok(to_type(state).to_json().to_string().into_bytes())
    }

    fn merge(&self, state: &mut Inferred, exported: &[u8]) -> Result<()> {
        DataType::parse_json(&String::from_utf8_lossy(exported)).map(|other| state.merge_by(from_type(&other), &widen))
    }

    fn finish(&self, states: Vec<Inferred>) -> Result<ArrayRef> {
        String::collect(states.len(), None, &mut |out, group| {
            print(out, &states[group]);
            Ok(true)
        })
    }

    fn size(&self, state: &Inferred) -> usize {
        if let Inferred::Struct(fields) = state { fields.len() * size_of::<(String, Inferred)>() } else { 0 }
    }
}
