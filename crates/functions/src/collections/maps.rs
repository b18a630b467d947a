//! Builds maps and takes them apart.

use arrow::array::{Array, ArrayRef, AsArray};
use firesteel_plan::batch::{list_array, struct_array};
use firesteel_plan::function::{Accepts, Kernel, Nulls, Returns, ScalarKernel, param};
use firesteel_plan::text::literal_in_plan;
use firesteel_plan::{Call, Callee, DataType, Error, Expr, Function, Result, Settings, Value, Vector, error, fail};

use super::arrays::{concatenate, join_lists, zip};
use super::keys::{Key, KeySet, Keys, with_plain_floats};
use super::lists::{Lists, Picked, fields_of, gather};
use super::typing::{
    MAP, any, holds_null, is_map, item_type, list_types, match_item_by, refuse_void, type_when_empty, value_type,
};
use crate::bind::call;
use crate::coercion::{self, wider_type_without_strings};
use crate::rows::{self, valid_rows};
use crate::{mismatch, order};

const POLICY: &str = "spark.sql.mapKeyDedupPolicy";

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["map"],
        params: &[any("key_or_value").repeated()],
        coerce: Some(coerce_pairs),
        returns: Returns::With(|callee, args| {
            let [key, value] =
                [0, 1].map(|at| args.get(at).map_or_else(|| type_when_empty(callee), |arg| arg.data_type().clone()));
            map_type(callee, args, key, value, args.iter().skip(1).step_by(2).any(Expr::nullable))
        }),
        nulls: Nulls::Never,
        doc: "A map of keys and values, given in turn.",
        examples: &[("map(1, 'a', 2, NULL)", "{1 -> a, 2 -> null}")],
        kernel: Kernel::Scalar(from_pairs),
        ..Function::DEFAULT
    },
    Function {
        names: &["map_from_arrays"],
        params: &[param("keys", Accepts::Array), param("values", Accepts::Array)],
        returns: Returns::With(|callee, args| {
            let [key, value] = [0, 1].map(|at| item_type(args[at].data_type()).clone());
            map_type(callee, args, key, value, holds_null(&args[1]))
        }),
        doc: "A map from an array of keys and an equally long array of values.",
        examples: &[("map_from_arrays(array(1, 2), array('a', 'b'))", "{1 -> a, 2 -> b}")],
        kernel: Kernel::Scalar(|call| checked(call, Box::new(from_arrays))),
        ..Function::DEFAULT
    },
    Function {
        names: &["map_from_entries"],
        params: &[any("arrayOfEntries")],
        returns: Returns::With(|callee, args| match item_type(args[0].data_type()) {
            DataType::Struct(pair) if pair.len() == 2 && !is_map(&args[0]) => {
                map_type(callee, args, pair[0].data_type.clone(), pair[1].data_type.clone(), pair[1].nullable)
            }
            _ => Err(mismatch::unexpected_type(callee, args, 0, "\"ARRAY\" of pair \"STRUCT\"")),
        }),
        nulls: Nulls::PropagateOrNullIf(|_, args| holds_null(&args[0])),
        doc: "A map from an array of structs, each a key and a value; NULL if any of them is.",
        examples: &[("map_from_entries(array(struct(1, 'a'), struct(2, 'b')))", "{1 -> a, 2 -> b}")],
        kernel: Kernel::Scalar(|call| checked(call, Box::new(from_entries))),
        ..Function::DEFAULT
    },
    Function {
        names: &["map_concat"],
        params: &[any("map").repeated()],
        coerce: Some(|callee, args| {
            if args.iter().all(is_map) {
                return coercion::widen_all(callee, args);
            }
            Err(mismatch!(
                callee,
                &args,
                "MAP_CONCAT_DIFF_TYPES",
                "{functionName} takes only maps, and was given {dataType}.",
                functionName = "`map_concat`",
                dataType = list_types(&args),
            ))
        }),
        returns: Returns::With(|_, args| {
            Ok(args.first().map_or(DataType::map(DataType::STRING, DataType::STRING, true), |first| {
                let map = first.data_type();
                DataType::map(item_type(map).clone(), value_type(map).clone(), args.iter().any(holds_null))
            }))
        }),
        doc: "One map with the entries of all.",
        examples: &[("map_concat(map(1, 'a'), map(2, 'b'))", "{1 -> a, 2 -> b}")],
        kernel: Kernel::Scalar(|call| checked(call, concatenate(call)?)),
        ..Function::DEFAULT
    },
    Function {
        names: &["map_keys"],
        params: &[MAP],
        returns: Returns::With(|_, args| Ok(DataType::array(item_type(args[0].data_type()).clone(), true))),
        doc: "The keys, as an array.",
        examples: &[("map_keys(map(1, 'a', 2, 'b'))", "[1, 2]")],
        kernel: Kernel::Scalar(|_| field_of_items(0)),
        ..Function::DEFAULT
    },
    Function {
        names: &["map_values"],
        params: &[MAP],
        returns: Returns::With(|_, args| Ok(DataType::array(value_type(args[0].data_type()).clone(), true))),
        doc: "The values, as an array.",
        examples: &[("map_values(map(1, 'a', 2, 'b'))", "[a, b]")],
        kernel: Kernel::Scalar(|_| field_of_items(1)),
        ..Function::DEFAULT
    },
    Function {
        names: &["map_entries"],
        params: &[MAP],
        returns: Returns::With(|_, args| Ok(DataType::array(args[0].data_type().child_types().swap_remove(0), false))),
        doc: "The entries, as an array of structs with the fields `key` and `value`.",
        examples: &[("map_entries(map(1, 'a'))", "[{1, a}]")],
        kernel: Kernel::Scalar(|_| Ok(Box::new(|args, rows| args[0].to_array(rows)))),
        ..Function::DEFAULT
    },
    Function {
        names: &["map_contains_key"],
        params: &[any("map"), any("key")],
        coerce: Some(|callee, args| {
            refuse_void(callee, &args[1..])?;
            match_item_by(callee, args, wider_type_without_strings)
        }),
        doc: "Whether the map has this key.",
        examples: &[("map_contains_key(map(1, 'a'), 1)", "true")],
        kernel: Kernel::Rewrite(|callee, args| {
            call("array_contains", [call("map_keys", &args[..1], &callee.settings)?, args[1].clone()], &callee.settings)
        }),
        ..Function::DEFAULT
    },
];

/// The type of a new map, if it can have such keys.
pub fn map_type(callee: &Callee, args: &[Expr], key: DataType, value: DataType, holds_null: bool) -> Result<DataType> {
    if key.any(&|part| matches!(part, DataType::Map(..) | DataType::Variant)) {
        return Err(mismatch!(
            callee,
            args,
            "INVALID_MAP_KEY_TYPE",
            "a map's key cannot be a {keyType}.",
            keyType = key.quoted()
        ));
    }
    Ok(DataType::map(key, value, holds_null))
}

fn coerce_pairs(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    if args.len() % 2 == 1 {
        return Err(mismatch::wrong_count(callee, "2n (n > 0)", args.len()));
    }
    let widened = |first: usize, part: &str| {
        let exprs: Vec<Expr> = args.iter().skip(first).step_by(2).cloned().collect();
        coercion::widen(&exprs, &callee.settings)?.ok_or_else(|| {
            let error = error!(
                Analysis,
                &format!("DATATYPE_MISMATCH.CREATE_MAP_{part}_DIFF_TYPES"),
                "the keys of {functionName} need one type, and so do its values, but these are {dataType}.",
                functionName = "`map`",
                dataType = list_types(&exprs)
            );
            mismatch::in_call(error, callee, &args)
        })
    };
    Ok(itertools::interleave(widened(0, "KEY")?, widened(1, "VALUE")?).collect())
}

/// Turns lists of keys and values into maps: no key is NULL, and none is there twice.
pub struct MapRules {
    key_type: DataType,
    settings: Settings,
}

impl MapRules {
    pub fn of(call: &Call) -> Self {
        Self { key_type: item_type(call.data_type).clone(), settings: call.settings.clone() }
    }

    pub fn apply(&self, entries: ArrayRef) -> Result<ArrayRef> {
        let (rows, entries) = (entries.len(), Vector::from(entries));
        let lists = Lists::of(&entries);
        let fields = fields_of(&lists.items);
        let (keys, last_wins) = (Keys::new(&fields[0], &self.key_type)?, self.settings.is(POLICY, "LAST_WIN"));
        let (mut seen, mut value_positions) = (KeySet::default(), Vec::with_capacity(lists.items.len()));
        let picked = Picked::build(rows, valid_rows([&entries], rows), |row, out| {
            let start = out.len();
            seen.clear();
            for at in lists.range(row) {
                if keys.get(at) == Key::Null {
                    fail!(Runtime, "NULL_MAP_KEY", "A map's key cannot be NULL.");
                }
                match seen.insert(keys.get(at)) {
                    Some(number) if last_wins => value_positions[start + number] = at,
                    Some(_) => return Err(self.duplicate(&fields[0], at)),
                    None => {
                        out.push(at);
                        value_positions.push(at);
                    }
                }
            }
            Ok(())
        })?;
        let keys = with_plain_floats(&gather(&fields[0], &picked.positions)?, &self.key_type)?;
        Ok(picked.around(pairs(keys, gather(&fields[1], &value_positions)?)))
    }

    #[cold]
    fn duplicate(&self, keys: &ArrayRef, at: u32) -> Error {
        let key = Value::from_array(keys, at as usize, &self.key_type);
        error!(
            Runtime,
            "DUPLICATED_MAP_KEY",
            "The key {key} is in a map twice. Set {mapKeyDedupPolicy} to LAST_WIN to keep its last value.",
            key = literal_in_plan(&key, &self.key_type, self.settings.time_zone()),
            mapKeyDedupPolicy = format!("\"{POLICY}\"")
        )
    }
}

/// The entries of a map.
pub fn pairs(keys: ArrayRef, values: ArrayRef) -> ArrayRef {
    let count = keys.len();
    struct_array(vec![keys, values], None, count)
}

fn checked(call: &Call, mut entries: ScalarKernel) -> Result<ScalarKernel> {
    let rules = MapRules::of(call);
    Ok(Box::new(move |args, rows| rules.apply(entries(args, rows)?)))
}

fn from_pairs(call: &Call) -> Result<ScalarKernel> {
    let types = [item_type(call.data_type).clone(), value_type(call.data_type).clone()];
    let entries = move |args: &[Vector], rows| {
        let side = |at: usize| join_lists(args.iter().skip(at).step_by(2).map(Lists::singles), &types[at], rows, None);
        from_arrays(&[side(0)?.into(), side(1)?.into()], rows)
    };
    let rules = MapRules::of(call);
    Ok(Box::new(move |args, rows| {
        let maps = entries(args, rows)?;
        // Constant keys that are fine in one row are fine in all.
        if rows > 1 && args.iter().step_by(2).all(|key| key.is_scalar) && order::is_plain(&rules.key_type) {
            let first = rules.apply(maps.slice(0, 1))?;
            if first.as_list::<i32>().values().len() * 2 == args.len() {
                return Ok(maps);
            }
        }
        rules.apply(maps)
    }))
}

fn from_arrays(args: &[Vector], rows: usize) -> Result<ArrayRef> {
    let (keys, values) = (Lists::of(&args[0]), Lists::of(&args[1]));
    rows::collect(rows, valid_rows(args, rows), |row| {
        if keys.range(row).len() != values.range(row).len() {
            fail!(Runtime, "_LEGACY_ERROR_TEMP_2128", "A map needs as many keys as values.");
        }
        Ok(true)
    })?;
    let (shape, fields) = zip(args, rows)?;
    Ok(shape.around(struct_array(fields, None, shape.positions.len())))
}

fn from_entries(args: &[Vector], rows: usize) -> Result<ArrayRef> {
    let lists = Lists::of(&args[0]);
    let picked = Picked::build(rows, valid_rows(args, rows), |row, out| {
        out.extend(lists.range(row));
        Ok(lists.items.null_count() == 0 || lists.range(row).all(|at| lists.items.is_valid(at as usize)))
    });
    picked?.take_from(&lists.items)
}

/// From lists of structs, the lists of one field.
pub fn field_of_items(position: usize) -> Result<ScalarKernel> {
    Ok(Box::new(move |args, rows| {
        let lists = args[0].to_array(rows)?;
        let lists = lists.as_list::<i32>();
        let field = fields_of(lists.values()).swap_remove(position);
        Ok(list_array(lists.offsets().clone(), field, lists.nulls().cloned()))
    }))
}
