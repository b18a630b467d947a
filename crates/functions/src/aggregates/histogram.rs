//! `histogram_numeric`: the streaming histogram of Ben-Haim and Tom-Tov.

use arrow::array::ArrayRef;
use arrow::buffer::OffsetBuffer;
use firesteel_plan::batch::{list_array, struct_array};
use firesteel_plan::function::{Accepts, Kernel, Nulls, Returns, param};
use firesteel_plan::{DataType, Field, Function, Result, Value};
use itertools::Itertools;

use super::quantiles::MEASURE;
use super::summary::{States, Summary, doubles, from_doubles, summarize, to_bytes, words};
use crate::misc::generators::{Bits, Congruential};
use crate::rows::Output;
use crate::vectorized::Native;
use crate::{eval, mismatch};

/// Spark's, so that ties between equally close bins go the same way.
const TIE_SEED: i64 = 31183;

pub static FUNCTIONS: &[Function] = &[Function {
    names: &["histogram_numeric"],
    params: &[param("expr", MEASURE), param("nb", Accepts::Int).constant()],
    coerce: Some(|callee, args| match eval::constant(&args[1])?.and_then(|bins| bins.as_i64()) {
        None => Err(mismatch::unexpected_null(callee, &args, "nb")),
        Some(few @ ..2) => Err(mismatch::out_of_range(callee, &args, "nb", "[2, 2147483647]", few)),
        Some(_) => Ok(args),
    }),
    returns: Returns::With(|_, args| {
        let fields = [Field::new("x", args[0].data_type().clone(), true), Field::new("y", DataType::Double, true)];
        Ok(DataType::array(DataType::structure(fields), true))
    }),
    nulls: Nulls::Maybe,
    doc: "At most `nb` bins of uneven width, each as its centre `x` and its height `y`.",
    examples: &[
        ("histogram_numeric(x, 2) FROM VALUES (1), (2), (5), (9) t(x)", "[{2, 3.0}, {9, 1.0}]"),
        (
            "histogram_numeric(id * id % 1000, 3) FROM range(0, 100000, 1, 1)",
            "[{149, 38601.0}, {509, 33413.0}, {835, 27986.0}]",
        ),
    ],
    kernel: Kernel::Aggregate(|call| {
        let limit = call.literal(1).and_then(Value::as_i64).unwrap_or(2) as usize;
        summarize(Histogram { limit, data_type: call.arg_type(0).clone() })
    }),
    ..Function::DEFAULT
}];

struct Histogram {
    limit: usize,
    data_type: DataType,
}

struct Bins {
    /// Each centre and height, in order.
    bins: Vec<(f64, f64)>,
    random: Congruential,
}

impl Bins {
    /// Joins the closest neighbours until at most `limit` bins are left.
    fn trim(&mut self, limit: usize) {
        while self.bins.len() > limit {
            let (mut closest, mut least, mut ties) = (0, self.bins[1].0 - self.bins[0].0, 1.0);
            for (at, pair) in self.bins.windows(2).enumerate().skip(1) {
                let distance = pair[1].0 - pair[0].0;
                if distance < least {
                    (closest, least, ties) = (at, distance, 1.0);
                } else if distance == least {
                    ties += 1.0;
                    closest = if self.random.double() <= 1.0 / ties { at } else { closest };
                }
            }
            let ((right, right_height), (left, left_height)) = (self.bins.remove(closest + 1), self.bins[closest]);
            let height = left_height + right_height;
            self.bins[closest] = (left * (left_height / height) + right / height * right_height, height);
        }
    }
}

impl Summary for Histogram {
    type State = Bins;

    fn start(&self) -> Result<Bins> {
        Ok(Bins { bins: Vec::new(), random: Congruential::new(TIE_SEED) })
    }

    fn update(&self, args: &[ArrayRef], states: States<Bins>) -> Result<()> {
        let array = doubles(&args[0], &self.data_type)?;
        let values = f64::slice(&array);
        states.each(&array, |state, row| {
            let place = state.bins.partition_point(|(centre, _)| *centre < values[row]);
            match state.bins.get_mut(place) {
                Some((centre, height)) if *centre == values[row] => *height += 1.0,
                _ => state.bins.insert(place, (values[row], 1.0)),
            }
            state.trim(self.limit);
            Ok(())
        })
    }

    fn export(&self, state: Bins) -> Result<Vec<u8>> {
        Ok(to_bytes(state.bins.into_iter().flat_map(|(centre, height)| [centre.to_bits(), height.to_bits()])))
    }

    fn merge(&self, state: &mut Bins, exported: &[u8]) -> Result<()> {
        state.bins.extend(words(exported).map(f64::from_bits).tuples::<(f64, f64)>());
        state.bins.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        state.trim(self.limit);
        Ok(())
    }

    fn finish(&self, states: Vec<Bins>) -> Result<ArrayRef> {
        let (centres, heights): (Vec<f64>, Vec<f64>) = states.iter().flat_map(|state| &state.bins).copied().unzip();
        let count = centres.len();
        let bins = struct_array(vec![from_doubles(centres, &self.data_type)?, f64::array(heights, None)], None, count);
        let valid = states.iter().map(|state| !state.bins.is_empty()).collect();
        Ok(list_array(OffsetBuffer::from_lengths(states.iter().map(|state| state.bins.len())), bins, Some(valid)))
    }

    fn size(&self, state: &Bins) -> usize {
        size_of::<(f64, f64)>() * state.bins.capacity()
    }
}
