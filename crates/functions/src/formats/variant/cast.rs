//! Casts to and from VARIANT. Variants of one kind are gathered into an array, so that the ordinary casts do the work.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, NullBufferBuilder, OffsetBufferBuilder, StringViewArray, new_null_array};
use arrow::compute::interleave;
use firesteel_plan::batch::{list_array, struct_array};
use firesteel_plan::expr::CastMode;
use firesteel_plan::function::ScalarKernel;
use firesteel_plan::{DataType, Expr, Field, Result, Settings, Value, deep, fail};
use foldhash::HashMap;

use super::builder::Variants;
use super::reader::{Atom, Container, Shape, Variant};
use crate::cast::{self, Conversion};
use crate::rows::Buffer;

/// An allowed cast from VARIANT to another type, or to VARIANT from a type other than VOID.
pub fn variant_cast_kernel(cast: &Conversion) -> Result<ScalarKernel> {
    if cast.to == DataType::Variant {
        return Ok(to_variant(cast.from.clone()));
    }
    let (mut extractor, to) = (Extractor::new(&cast.settings, cast.mode == CastMode::Try), cast.to.clone());
    Ok(Box::new(move |args, rows| {
        let variants: Vec<_> = (0..rows).map(|row| Variant::at(&args[0].array, args[0].index(row))).collect();
        extractor.convert(&variants, &to)
    }))
}

pub fn to_variant(from: DataType) -> ScalarKernel {
    Box::new(move |args, rows| {
        Variants::collect(rows, |out, row| {
            let value = Value::from_array(&args[0].array, args[0].index(row), &from);
            out.value(&value, &from).map(|()| !value.is_null())
        })
    })
}

/// Turns variants into values of other types.
pub struct Extractor {
    settings: Settings,
    /// Whether a value that does not convert becomes NULL rather than an error.
    is_try: bool,
    /// By source and target type; `None` if there is no such cast.
    casts: HashMap<(DataType, DataType), Option<ScalarKernel>>,
}

impl Extractor {
    pub fn new(settings: &Settings, is_try: bool) -> Self {
        Self { settings: settings.with_ansi(true), is_try, casts: HashMap::default() }
    }

    pub fn convert(&mut self, variants: &[Option<Variant>], to: &DataType) -> Result<ArrayRef> {
        let converted = deep(|| match to {
            DataType::Variant => Variants::collect(variants.len(), |out, row| {
                variants[row].map_or(Ok(false), |variant| out.copy(variant).map(|()| true))
            }),
            DataType::Array(element, _) => self.lists(variants, element, false),
            DataType::Map(_, value, _) => self.lists(variants, value, true),
            DataType::Struct(fields) => self.structs(variants, fields),
            _ if to.is_string() => self.strings(variants),
            _ => self.atoms(variants, to),
        })?;
        if !self.is_try {
            for variant in (0..variants.len()).filter(|row| converted.is_null(*row)).filter_map(|row| variants[row]) {
                self.check_is_null(variant, to)?;
            }
        }
        Ok(converted)
    }

    fn check_is_null(&self, variant: Variant, to: &DataType) -> Result<()> {
        if let Shape::Null = variant.shape()? {
            return Ok(());
        }
        let mut json = String::new();
        variant.write_json(&mut json, self.settings.time_zone())?;
        fail!(
            Runtime,
            "INVALID_VARIANT_CAST",
            "The variant {value} cannot be cast to {dataType}. `try_variant_get` gives NULL for such values.",
            value = json,
            dataType = to.quoted(),
        )
    }

    fn strings(&self, variants: &[Option<Variant>]) -> Result<ArrayRef> {
        let zone = self.settings.time_zone();
        String::collect(variants.len(), None, &mut |out, row| {
            let Some(variant) = variants[row] else { return Ok(false) };
            match variant.shape()? {
                Shape::Null => return Ok(false),
                Shape::Atom(Atom::Text(text)) => out.push_str(text),
                Shape::Atom(atom) => {
                    let (value, data_type) = atom.to_value();
                    firesteel_plan::text::write_atom(out, &value, &data_type, zone);
                }
                _ => variant.write_json(out, zone)?,
            }
            Ok(true)
        })
    }

    fn atoms(&mut self, variants: &[Option<Variant>], to: &DataType) -> Result<ArrayRef> {
        let mut kinds: Vec<(DataType, Vec<Value>)> = Vec::new();
        let mut places = vec![(0, 0); variants.len()];
        for (place, variant) in places.iter_mut().zip(variants) {
            let Some(Shape::Atom(atom)) = variant.map(Variant::shape).transpose()? else { continue };
            let (value, data_type) = atom.to_value();
            let kind = kinds.iter().position(|(known, _)| *known == data_type).unwrap_or_else(|| {
                kinds.push((data_type, Vec::new()));
                kinds.len() - 1
            });
            *place = (kind + 1, kinds[kind].1.len());
            kinds[kind].1.push(value);
        }
        let mut arrays = vec![new_null_array(&to.to_arrow(), 1)];
        for (from, values) in kinds {
            arrays.push(self.cast(Value::array_of(&values, &from), from, to)?);
        }
        Ok(interleave(&arrays.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &places)?)
    }

    fn cast(&mut self, values: ArrayRef, from: DataType, to: &DataType) -> Result<ArrayRef> {
        if from == *to {
            return Ok(values);
        }
        let (rows, types) = (values.len(), (from.clone(), to.clone()));
        if !self.casts.contains_key(&types) {
            let is_allowed = cast::explicit(Expr::null(from.clone()), to, CastMode::Try, &self.settings).is_ok();
            let conversion = Conversion { mode: CastMode::Try, ..Conversion::new(&from, to, &self.settings) };
            self.casts.insert(types.clone(), is_allowed.then(|| conversion.kernel()).transpose()?);
        }
        match self.casts.get_mut(&types) {
            Some(Some(kernel)) => kernel(&[values.into()], rows),
            _ => Ok(new_null_array(&to.to_arrow(), rows)),
        }
    }

    fn lists(&mut self, variants: &[Option<Variant>], item_type: &DataType, is_map: bool) -> Result<ArrayRef> {
        let (mut offsets, mut nulls) =
            (OffsetBufferBuilder::new(variants.len()), NullBufferBuilder::new(variants.len()));
        let (mut keys, mut items) = (Vec::new(), Vec::new());
        for container in containers(variants, is_map)? {
            nulls.append(container.is_some());
            offsets.push_length(container.map_or(0, |container| container.count));
            for item in container.into_iter().flat_map(Container::items) {
                items.push(Some(item?));
            }
            for field in container.filter(|_| is_map).into_iter().flat_map(Container::fields) {
                keys.push(field?.0);
            }
        }
        let mut converted = self.convert(&items, item_type)?;
        if is_map {
            converted = struct_array(vec![Arc::new(StringViewArray::from(keys)), converted], None, items.len());
        }
        Ok(list_array(offsets.finish(), converted, nulls.finish()))
    }

    fn structs(&mut self, variants: &[Option<Variant>], fields: &[Field]) -> Result<ArrayRef> {
        let objects = containers(variants, true)?;
        let column = |field: &Field| {
            let values = objects.iter().map(|object| object.map_or(Ok(None), |object| object.field(&field.name)));
            self.convert(&values.collect::<Result<Vec<_>>>()?, &field.data_type)
        };
        let columns = fields.iter().map(column).collect::<Result<_>>()?;
        Ok(struct_array(columns, Some(objects.iter().map(Option::is_some).collect()), objects.len()))
    }
}

/// Those of `variants` that are objects, or else those that are arrays.
fn containers<'a>(variants: &[Option<Variant<'a>>], are_objects: bool) -> Result<Vec<Option<Container<'a>>>> {
    let container = |variant: &Option<Variant<'a>>| {
        Ok(match (variant.map(Variant::shape).transpose()?, are_objects) {
            (Some(Shape::Object(container)), true) | (Some(Shape::Array(container)), false) => Some(container),
            _ => None,
        })
    };
    variants.iter().map(container).collect()
}
