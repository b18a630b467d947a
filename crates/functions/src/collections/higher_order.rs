//! Functions that apply a lambda to each element of an array or entry of a map.

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use firesteel_plan::function::{Accepts, Kernel, Nulls, Returns};
use firesteel_plan::library::{Program, Scope};
use firesteel_plan::{Batch, Call, Callee, DataType, Expr, Function, Result, Vector};

use super::arrays::zip;
use super::keys::{KeySet, Keys, with_plain_floats};
use super::lambda::{
    FUNC, Lambda, Parameters, exactly, item_parameters, require_collections, require_result, with_lambdas,
};
use super::lists::{Lists, NULL, Picked, fields_of, gather};
use super::maps::{MapRules, map_type, pairs};
use super::typing::{any, any_nullable, holds_null, is_map, item_type, require_orderable, value_type, with_item_type};
use crate::coercion::{unify_collations, wider_type_without_strings};
use crate::mismatch;
use crate::rows::{self, valid_rows};

const OVER_ARRAY: Function = Function {
    params: &[any("expr"), FUNC],
    coerce: Some(|callee, args| require_collections(callee, &args, 1, &Accepts::Array).map(|()| args)),
    lambda: Some(|_, args, _, arity| {
        let index = (arity == 2).then_some((DataType::Int, false));
        exactly(item_parameters(args[0].as_ref()).into_iter().chain(index).take(2).collect(), arity)
    }),
    nulls: Nulls::With(|_, args| any_nullable(&args[..args.len() - 1])),
    ..Function::DEFAULT
};

const OVER_MAP: Function = Function {
    coerce: Some(|callee, args| require_collections(callee, &args, 1, &Accepts::Map).map(|()| args)),
    ..OVER_ARRAY
};

const TEST_ARRAY: Function = Function {
    coerce: Some(|callee, args| require_predicate(callee, args, &Accepts::Array)),
    lambda: Some(|_, args, _, arity| exactly(item_parameters(args[0].as_ref()), arity)),
    returns: Returns::Type(&DataType::Boolean),
    nulls: Nulls::With(|_, args| any_nullable(args)),
    ..OVER_ARRAY
};

const ARRAY_OF_RESULTS: Returns = Returns::With(|_, args| {
    let lambda = &args[args.len() - 1];
    Ok(DataType::array(lambda.data_type().clone(), lambda.nullable()))
});

const MAP_OF_RESULTS: Returns = Returns::With(|_, args| {
    let lambda = &args[args.len() - 1];
    Ok(DataType::map(item_type(args[0].data_type()).clone(), lambda.data_type().clone(), lambda.nullable()))
});

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["transform"],
        returns: ARRAY_OF_RESULTS,
        doc: "Replaces each element by what `func` gives for it, and for its index from 0 if it has two parameters.",
        examples: &[("transform(array(1, 2), (x, i) -> x * 10 + i)", "[10, 21]")],
        kernel: Kernel::Lazy(|call, scope| each(call, scope, |applied| Ok(applied.shape.around(applied.results)))),
        ..OVER_ARRAY
    },
    Function {
        names: &["filter"],
        coerce: TEST_ARRAY.coerce,
        doc: "The elements for which `func`, which may also take the index from 0, is true.",
        examples: &[("filter(array(1, 2, 3), x -> x % 2 = 1)", "[1, 3]")],
        kernel: Kernel::Lazy(|call, scope| each(call, scope, keep)),
        ..OVER_ARRAY
    },
    Function {
        names: &["exists"],
        doc: "Whether `func` is true for some element; NULL if it is for none but is NULL for one.",
        examples: &[("exists(array(1, 2), x -> x > 1)", "true"), ("exists(array(1, NULL), x -> x > 1)", "NULL")],
        kernel: Kernel::Lazy(|call, scope| quantify(call, scope, true)),
        ..TEST_ARRAY
    },
    Function {
        names: &["forall"],
        doc: "Whether `func` is true for every element; NULL if it is false for none but is NULL for one.",
        examples: &[("forall(array(1, 2), x -> x > 0)", "true"), ("forall(array(2, 0), x -> 1 / x > 1)", "false")],
        kernel: Kernel::Lazy(|call, scope| quantify(call, scope, false)),
        ..TEST_ARRAY
    },
    Function {
        names: &["zip_with"],
        params: &[any("left"), any("right"), FUNC],
        coerce: Some(|callee, args| require_collections(callee, &args, 2, &Accepts::Array).map(|()| args)),
        lambda: Some(|_, args, _, arity| {
            exactly(
                args.iter().take(2).flatten().map(|array| (item_type(array.data_type()).clone(), true)).collect(),
                arity,
            )
        }),
        returns: ARRAY_OF_RESULTS,
        doc: "Combines two arrays element by element. The shorter is padded with NULLs.",
        examples: &[("zip_with(array(1, 2), array(10), (x, y) -> x + y)", "[11, null]")],
        kernel: Kernel::Lazy(|call, scope| {
            with_lambdas(call, scope, 2, |arrays, lambdas, batch| {
                let (shape, params) = zip(arrays, batch.rows)?;
                Ok(shape.around(lambdas[0].run(batch, &shape.parents(), &params)?))
            })
        }),
        ..OVER_ARRAY
    },
    Function {
        names: &["map_filter"],
        coerce: Some(|callee, args| require_predicate(callee, args, &Accepts::Map)),
        doc: "The entries for whose key and value `func` is true.",
        examples: &[("map_filter(map(1, 0, 2, 2), (k, v) -> k > v)", "{1 -> 0}")],
        kernel: Kernel::Lazy(|call, scope| each(call, scope, keep)),
        ..OVER_MAP
    },
    Function {
        names: &["transform_keys"],
        returns: Returns::With(|callee, args| {
            let value = value_type(args[0].data_type()).clone();
            map_type(callee, args, args[1].data_type().clone(), value, holds_null(&args[0]))
        }),
        doc: "Replaces each key by what `func` gives for the key and the value.",
        examples: &[("transform_keys(map(1, 2), (k, v) -> k + v)", "{3 -> 2}")],
        kernel: Kernel::Lazy(|call, scope| {
            let rules = MapRules::of(call);
            each(call, scope, move |applied| {
                rules.apply(applied.shape.around(pairs(applied.results, fields_of(&applied.items).swap_remove(1))))
            })
        }),
        ..OVER_MAP
    },
    Function {
        names: &["transform_values"],
        returns: MAP_OF_RESULTS,
        doc: "Replaces each value by what `func` gives for the key and the value.",
        examples: &[("transform_values(map(1, 2), (k, v) -> k + v)", "{1 -> 3}")],
        kernel: Kernel::Lazy(|call, scope| {
            each(call, scope, |applied| {
                Ok(applied.shape.around(pairs(fields_of(&applied.items).swap_remove(0), applied.results)))
            })
        }),
        ..OVER_MAP
    },
    Function {
        names: &["map_zip_with"],
        params: &[any("map1"), any("map2"), FUNC],
        coerce: Some(match_keys),
        lambda: Some(|callee, args, _, arity| exactly(zip_parameters(callee, args), arity)),
        returns: MAP_OF_RESULTS,
        doc: "A map with the keys of both maps. `func` is given each key and its two values, NULL where one is missing.",
        examples: &[("map_zip_with(map(1, 1), map(1, 2, 3, 4), (k, a, b) -> a + b)", "{1 -> 3, 3 -> null}")],
        kernel: Kernel::Lazy(|call, scope| {
            let key_type = item_type(call.data_type).clone();
            with_lambdas(call, scope, 2, move |maps, lambdas, batch| zip_maps(maps, &key_type, &mut lambdas[0], batch))
        }),
        ..OVER_MAP
    },
];

fn require_predicate(callee: &Callee, args: Vec<Expr>, kind: &Accepts) -> Result<Vec<Expr>> {
    require_collections(callee, &args, 1, kind)?;
    require_result(callee, args, 1, &DataType::Boolean)
}

/// The items of the rows that are not NULL, and the lambda's result for each.
struct Applied {
    shape: Picked,
    items: ArrayRef,
    results: ArrayRef,
}

fn apply(collection: &Vector, is_map: bool, lambda: &mut Lambda, batch: &Batch) -> Result<Applied> {
    let lists = Lists::of(collection);
    let shape = lists.pick_all(batch.rows)?;
    let items = gather(&lists.items, &shape.positions)?;
    let params = match lambda.arity {
        _ if is_map => fields_of(&items),
        2 => vec![items.clone(), shape.indices()],
        _ => vec![items.clone()],
    };
    Ok(Applied { results: lambda.run(batch, &shape.parents(), &params)?, shape, items })
}

fn each(
    call: &Call,
    scope: &Scope,
    finish: impl Fn(Applied) -> Result<ArrayRef> + Send + 'static,
) -> Result<Box<dyn Program>> {
    let is_map = is_map(&call.args[0]);
    with_lambdas(call, scope, 1, move |args, lambdas, batch| finish(apply(&args[0], is_map, &mut lambdas[0], batch)?))
}

fn answer(results: &BooleanArray, at: usize) -> Option<bool> {
    results.is_valid(at).then(|| results.value(at))
}

fn keep(Applied { shape, items, results }: Applied) -> Result<ArrayRef> {
    let results = results.as_boolean();
    let kept = Picked::build(shape.offsets.len() - 1, shape.nulls.clone(), |row, out| {
        out.extend(shape.range(row).filter(|at| answer(results, *at) == Some(true)).map(|at| at as u32));
        Ok(())
    });
    kept?.take_from(&items)
}

/// One `decisive` answer settles a row: true for `exists`, false for `forall`.
fn quantify(call: &Call, scope: &Scope, decisive: bool) -> Result<Box<dyn Program>> {
    let sees_null = !decisive || call.settings.flag("spark.sql.legacy.followThreeValuedLogicInArrayExists", true);
    let combine = move |so_far: Option<bool>, next: Option<bool>| match next {
        _ if so_far == Some(decisive) => so_far,
        Some(next) if next == decisive => Some(next),
        None if sees_null => None,
        _ => so_far,
    };
    with_lambdas(call, scope, 1, move |args, lambdas, batch| {
        let (lists, valid) = (Lists::of(&args[0]), valid_rows(args, batch.rows));
        if let Ok(Applied { shape, results, .. }) = apply(&args[0], false, &mut lambdas[0], batch) {
            let answers = |row| shape.range(row).map(|at| answer(results.as_boolean(), at));
            return rows::collect(batch.rows, valid, |row| Ok(answers(row).fold(Some(!decisive), combine)));
        }
        // The element that failed may come after the one that settles its row, so go through them in order.
        let mut answers = vec![Some(!decisive); batch.rows];
        let mut open: Vec<u32> = (0..batch.rows as u32).filter(|row| !lists.is_null(*row as usize)).collect();
        for index in 0.. {
            open.retain(|row| index < lists.range(*row as usize).len() && answers[*row as usize] != Some(decisive));
            if open.is_empty() {
                break;
            }
            let results = lambdas[0].run(batch, &open, &[lists.items_at(&open, index)?])?;
            for (at, row) in open.iter().enumerate() {
                answers[*row as usize] = combine(answers[*row as usize], answer(results.as_boolean(), at));
            }
        }
        rows::collect(batch.rows, valid, |row| Ok(answers[row]))
    })
}

fn common_key(callee: &Callee, left: &Expr, right: &Expr) -> Option<DataType> {
    wider_type_without_strings(item_type(left.data_type()), item_type(right.data_type()), &callee.settings)
}

fn zip_parameters(callee: &Callee, args: &[Option<Expr>]) -> Parameters {
    let [Some(left), Some(right), ..] = args else { return Vec::new() };
    let key = common_key(callee, left, right).unwrap_or_else(|| item_type(left.data_type()).clone());
    vec![(key, false), (value_type(left.data_type()).clone(), true), (value_type(right.data_type()).clone(), true)]
}

fn match_keys(callee: &Callee, mut args: Vec<Expr>) -> Result<Vec<Expr>> {
    require_collections(callee, &args, 2, &Accepts::Map)?;
    let maps = unify_collations(args[..2].to_vec(), &callee.settings)?;
    let key = common_key(callee, &maps[0], &maps[1]).ok_or_else(|| {
        mismatch!(
            callee,
            &args,
            "MAP_ZIP_WITH_DIFF_TYPES",
            "the maps of {functionName} need keys of one type, not {leftType} and {rightType}.",
            functionName = "`map_zip_with`",
            leftType = item_type(args[0].data_type()).quoted(),
            rightType = item_type(args[1].data_type()).quoted(),
        )
    })?;
    args.splice(..2, maps.iter().map(|map| with_item_type(map, &key, callee)));
    require_orderable(callee, args)
}

fn zip_maps(maps: &[Vector], key_type: &DataType, lambda: &mut Lambda, batch: &Batch) -> Result<ArrayRef> {
    let sides = [Lists::of(&maps[0]), Lists::of(&maps[1])];
    let mut key_lists = [sides[0].field(0), sides[1].field(0)];
    let all_keys = with_plain_floats(&Lists::share_items(&mut key_lists)?, key_type)?;
    let (keys, mut seen) = (Keys::new(&all_keys, key_type)?, KeySet::default());
    let mut value_positions = [Vec::new(), Vec::new()];
    let shape = Picked::build(batch.rows, valid_rows(maps, batch.rows), |row, out| {
        let start = out.len();
        seen.clear();
        for side in [0, 1] {
            for (key_at, value_at) in key_lists[side].range(row).zip(sides[side].range(row)) {
                let entry = seen.insert(keys.get(key_at)).map_or(out.len(), |number| start + number);
                if entry == out.len() {
                    out.push(key_at);
                    value_positions.iter_mut().for_each(|positions| positions.push(NULL));
                }
                value_positions[side][entry] = value_at.min(value_positions[side][entry]);
            }
        }
        Ok(())
    })?;
    let values = |side: usize| gather(&sides[side].field(1).items, &value_positions[side]);
    let params = [gather(&all_keys, &shape.positions)?, values(0)?, values(1)?];
    Ok(shape.around(pairs(params[0].clone(), lambda.run(batch, &shape.parents(), &params)?)))
}
