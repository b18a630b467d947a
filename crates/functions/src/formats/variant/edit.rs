//! Functions that give a changed copy of a variant.

use firesteel_plan::function::{Accepts, Kernel, Nulls, Param, Returns, ScalarKernel, param};
use firesteel_plan::text::quote;
use firesteel_plan::{Call, Callee, DataType, Expr, Function, Result, Value, error, fail};

use super::builder::{Builder, Variants, check_size, duplicate_key};
use super::path::{self, Key, Step};
use super::reader::{Container, Shape, Variant};
use super::{VARIANT, cannot_convert};
use crate::cast::{self, rules::is_variant_content};
use crate::rows::valid_rows;
use crate::strings::kernels::{Arg, Prepared};

const PATH: Param = param("path", Accepts::String);
const VALUE: Param = param("val", Accepts::Any);

const EDIT: Function = Function {
    params: &[VARIANT, PATH, VALUE],
    coerce: Some(value_as_variant),
    returns: Returns::Type(&DataType::Variant),
    kernel: Kernel::Scalar(edit_kernel),
    ..Function::DEFAULT
};

const SET: Function = Function {
    params: &[VARIANT, PATH, VALUE, param("create_if_missing", Accepts::Boolean).or(|| Expr::of(true)).constant()],
    ..EDIT
};

pub const FUNCTIONS: &[Function] = &[
    Function {
        names: &["variant_set"],
        doc: "`v` with `val` at `path`. What is missing on the way is made, unless `create_if_missing` is false.",
        examples: &[
            (r#"variant_set(parse_json('{"a": {"b": 1}}'), '$.a.c.d', 2)"#, r#"{"a":{"b":1,"c":{"d":2}}}"#),
            ("variant_set(parse_json('[1]'), '$[2]', 'z')", r#"[1,null,"z"]"#),
        ],
        ..SET
    },
    Function {
        names: &["try_variant_set"],
        nulls: Nulls::PropagateOrNull,
        doc: "Like `variant_set`, but NULL if `path` meets the wrong kind of value.",
        examples: &[(r#"try_variant_set(parse_json('{"a": 1}'), '$.a.b', 2)"#, "NULL")],
        ..SET
    },
    Function {
        names: &["variant_insert"],
        doc: "`v` with `val` as a new field or element at `path`. Later elements move up.",
        examples: &[("variant_insert(parse_json('[1, 2]'), '$[1]', 'z')", r#"[1,"z",2]"#)],
        ..EDIT
    },
    Function {
        names: &["try_variant_insert"],
        nulls: Nulls::PropagateOrNull,
        doc: "Like `variant_insert`, but NULL if the field exists or `path` meets the wrong kind of value.",
        examples: &[(r#"try_variant_insert(parse_json('{"a": 1}'), '$.a', 2)"#, "NULL")],
        ..EDIT
    },
    Function {
        names: &["variant_array_append"],
        doc: "`v` with `val` added to the array at `path`, if `path` exists.",
        examples: &[("variant_array_append(parse_json('[1]'), '$', parse_json('[2, 3]'))", "[1,[2,3]]")],
        ..EDIT
    },
    Function {
        names: &["try_variant_array_append"],
        nulls: Nulls::PropagateOrNull,
        doc: "Like `variant_array_append`, but NULL if `path` meets the wrong kind of value.",
        examples: &[("try_variant_array_append(parse_json('{}'), '$', 1)", "NULL")],
        ..EDIT
    },
    Function {
        names: &["variant_delete"],
        params: &[VARIANT, PATH, PATH.repeated()],
        returns: Returns::Type(&DataType::Variant),
        nulls: Nulls::With(|_, args| args[0].nullable()),
        doc: "`v` without what is at each path, taken in turn. A NULL path is skipped.",
        examples: &[(
            r#"variant_delete(parse_json('{"a": 1, "b": [1, 2, 3]}'), NULL, '$.a', '$.b[0]', '$.b[0]')"#,
            r#"{"b":[3]}"#,
        )],
        kernel: Kernel::Scalar(delete_kernel),
        ..Function::DEFAULT
    },
    Function {
        names: &["variant_strip_nulls"],
        params: &[VARIANT, param("include_arrays", Accepts::Boolean).or(|| Expr::of(true)).constant()],
        returns: Returns::Type(&DataType::Variant),
        doc: "`v` without its null fields and, unless `include_arrays` is false, its null elements, at any depth.",
        examples: &[(r#"variant_strip_nulls(parse_json('{"a": [1, null], "b": null}'), false)"#, r#"{"a":[1,null]}"#)],
        kernel: Kernel::Scalar(|call| {
            let in_arrays_too = call.literal(1).and_then(Value::as_bool);
            Ok(Box::new(move |args, rows| {
                Variants::collect(rows, |out, row| {
                    let Some((variant, in_arrays_too)) =
                        Variant::at(&args[0].array, args[0].index(row)).zip(in_arrays_too)
                    else {
                        return Ok(false);
                    };
                    let keep = |member: Variant, in_array: bool| {
                        (in_array && !in_arrays_too) || !matches!(member.shape(), Ok(Shape::Null))
                    };
                    out.copy_where(variant, &keep).map(|()| true)
                })
            }))
        }),
        ..Function::DEFAULT
    },
];

fn value_as_variant(callee: &Callee, mut args: Vec<Expr>) -> Result<Vec<Expr>> {
    let value_type = args[2].data_type();
    if *value_type != DataType::Null && !is_variant_content(value_type, false) {
        return Err(cannot_convert(callee, &args, value_type, &DataType::Variant));
    }
    args[2] = cast::implicit(args[2].clone(), &DataType::Variant, &callee.settings).with_nullable(args[2].nullable());
    Ok(args)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    /// Only what exists.
    Replace,
    Set,
    Insert,
    Append,
    Delete,
}

fn parse_path(path: &str, function: &str, action: Action) -> Result<Vec<Step>> {
    path::parse(path).filter(|steps| !steps.is_empty() || action == Action::Append).ok_or_else(|| {
        error!(
            Runtime,
            "INVALID_VARIANT_PATH",
            "{functionName} needs a path such as `$.a[0]`, not {path}.",
            functionName = quote(function),
            path = path
        )
    })
}

fn edit_kernel(call: &Call) -> Result<ScalarKernel> {
    let action = match call.name.trim_start_matches("try_") {
        "variant_insert" => Action::Insert,
        "variant_array_append" => Action::Append,
        _ if call.literal(3) == Some(&Value::Boolean(false)) => Action::Replace,
        _ => Action::Set,
    };
    let (function, parsed) = (call.name, Prepared::default());
    Ok(Box::new(move |args, rows| {
        let (valid, paths) = (valid_rows(args, rows), Arg::<&str>::new(args, 1));
        Variants::collect(rows, |out, row| {
            let [variant, value] = [0, 2].map(|at| Variant::at(&args[at].array, args[at].index(row)));
            let Some(variant) = variant.filter(|_| valid.as_ref().is_none_or(|valid| valid.is_valid(row))) else {
                return Ok(false);
            };
            let steps = parsed.get(paths.at(row), |path| parse_path(path, function, action))?;
            match (Edit { function, path: paths.at(row), action, value }).apply(out, variant, &steps) {
                Err(error)
                    if function.starts_with("try_")
                        && matches!(&*error.condition, "VARIANT_PATH_TYPE_MISMATCH" | "VARIANT_DUPLICATE_KEY") =>
                {
                    Ok(false)
                }
                outcome => outcome.map(|()| true),
            }
        })
    }))
}

fn delete_kernel(call: &Call) -> Result<ScalarKernel> {
    let (function, action, parsed) = (call.name, Action::Delete, Prepared::default());
    Ok(Box::new(move |args, rows| {
        Arg::<Option<&str>>::rest(args, 1).iter().try_fold(args[0].to_array(rows)?, |variants, paths| {
            Variants::collect(rows, |out, row| {
                let Some(variant) = Variant::at(&variants, row) else { return Ok(false) };
                let Some(path) = paths.at(row) else { return out.copy(variant).map(|()| true) };
                let steps = parsed.get(path, |path| parse_path(path, function, action))?;
                Edit { function, path, action, value: None }.apply(out, variant, &steps).map(|()| true)
            })
        })
    }))
}

struct Edit<'a> {
    function: &'static str,
    path: &'a str,
    action: Action,
    /// Absent for a deletion.
    value: Option<Variant<'a>>,
}

impl Edit<'_> {
    fn creates(&self) -> bool {
        matches!(self.action, Action::Set | Action::Insert)
    }

    /// Writes `variant` with the change at the end of `steps`.
    fn apply(&self, out: &mut Builder, variant: Variant, steps: &[Step]) -> Result<()> {
        let rest = steps.get(1..).unwrap_or_default();
        match (variant.shape()?, steps.first().map(|step| &step.key)) {
            (Shape::Array(array), None) if self.action == Action::Append => out.array(|out| {
                array.items().try_for_each(|item| out.element().copy(item?))?;
                self.create(out.element(), &[])
            }),
            (_, None) if self.action != Action::Append => self.create(out, &[]),
            (Shape::Object(object), Some(Key::Name(name))) => {
                out.object(|out| self.edit_object(out, object, name, rest))
            }
            (Shape::Array(array), Some(Key::Index(index))) => {
                out.array(|out| self.edit_array(out, array, *index, rest))
            }
            _ if self.action == Action::Delete => out.copy(variant),
            _ => fail!(
                Runtime,
                "VARIANT_PATH_TYPE_MISMATCH",
                "{functionName} cannot follow {path}: the value at {failedAt} is of another kind.",
                functionName = quote(self.function),
                path = self.path,
                failedAt = &self.path[..steps.first().map_or(self.path.len(), |step| step.offset)],
            ),
        }
    }

    fn edit_object(&self, out: &mut Builder, object: Container, name: &str, rest: &[Step]) -> Result<()> {
        for field in object.fields() {
            match (field?, self.action, rest) {
                ((key, value), ..) if key != name => out.field(key).copy(value)?,
                (_, Action::Delete, []) => {}
                (_, Action::Insert, []) => return Err(duplicate_key(name)),
                ((_, value), ..) => self.apply(out.field(name), value, rest)?,
            }
        }
        if self.creates() && object.field(name)?.is_none() { self.create(out.field(name), rest) } else { Ok(()) }
    }

    fn edit_array(&self, out: &mut Builder, array: Container, index: usize, rest: &[Step]) -> Result<()> {
        for (position, item) in array.items().enumerate() {
            match (self.action, rest) {
                _ if position != index => out.element().copy(item?)?,
                (Action::Delete, []) => {}
                (Action::Insert, []) => {
                    self.create(out.element(), rest)?;
                    out.element().copy(item?)?;
                }
                _ => self.apply(out.element(), item?, rest)?,
            }
        }
        if self.creates() && index >= array.count {
            self.create_after_nulls(out, index - array.count, rest)
        } else {
            Ok(())
        }
    }

    /// Writes the new value inside the containers that `steps` call for.
    fn create(&self, out: &mut Builder, steps: &[Step]) -> Result<()> {
        match steps {
            [] => self.value.map_or(Ok(()), |value| out.copy(value)),
            [Step { key: Key::Name(name), .. }, rest @ ..] => out.object(|out| self.create(out.field(name), rest)),
            [Step { key: Key::Index(index), .. }, rest @ ..] => {
                out.array(|out| self.create_after_nulls(out, *index, rest))
            }
        }
    }

    fn create_after_nulls(&self, out: &mut Builder, nulls: usize, steps: &[Step]) -> Result<()> {
        // In a long array, a null takes a byte and an offset of four.
        check_size(out.size() + nulls * 5)?;
        (0..nulls).for_each(|_| out.element().null());
        self.create(out.element(), steps)
    }
}
