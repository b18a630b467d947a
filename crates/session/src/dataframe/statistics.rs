//! `describe`, `summary` and `DataFrame.stat`.

use firesteel_plan::expr::CastMode;
use firesteel_plan::{Batch, Column, DataType, LocalRelation, Result, Value, error, fail};
use firesteel_syntax::tree::{FunctionCall, Pivot};
use firesteel_syntax::{Kind, Step, Term};
use foldhash::HashMap;

use super::missing::nan_as_null;
use super::schema::{attribute, column};
use crate::DataFrame;

const DESCRIBED: [&str; 5] = ["count", "mean", "stddev", "min", "max"];
const SUMMARIZED: [&str; 8] = ["count", "mean", "stddev", "min", "25%", "50%", "75%", "max"];
const MIN_SUPPORT: f64 = 1e-4;

impl DataFrame {
    /// Count, mean, deviation and extremes of the named columns, or of all.
    pub fn describe(&self, names: &[String]) -> Result<Self> {
        let frame = if names.is_empty() { self.clone() } else { self.select_names(names)? };
        frame.summary(&DESCRIBED.map(str::to_owned))
    }

    /// A row of text for each statistic, over the numeric and string columns.
    pub fn summary(&self, statistics: &[String]) -> Result<Self> {
        let names: Vec<&str> =
            if statistics.is_empty() { SUMMARIZED.into() } else { statistics.iter().map(|it| &**it).collect() };
        let terms = self.columns()?;
        let is_summarized =
            |(_, column): &(&Term, &Column)| column.data_type.is_numeric() || column.data_type.is_string();
        let columns: Vec<_> = terms.iter().zip(self.schema()?).filter(is_summarized).collect();
        let (mut aggregates, mut rows) = (vec![Term::call("count", vec![Term::literal(1)])], Vec::new());
        for name in names {
            // Spark declares this column nullable.
            let mut cells = vec![Term::call("nullif", vec![Term::literal(name), Term::literal("")])];
            for (term, described) in &columns {
                let alias = format!("_{}", aggregates.len());
                aggregates.push(statistic(name, term, &described.data_type)?.cast(DataType::STRING).alias(&*alias));
                cells.push(column(&alias));
            }
            let fields = cells.into_iter().enumerate().map(|(at, cell)| cell.alias(format!("_{at}")));
            rows.push(Term::call("struct", fields.collect()));
        }
        let table = self.group_by([]).agg(aggregates).select([Term::call("inline", vec![Term::call("array", rows)])]);
        Ok(table.to_df(std::iter::once("summary").chain(columns.iter().map(|(_, column)| &*column.name))))
    }

    /// One row: the sample covariance, with NULL counted as 0.
    pub fn cov(&self, first: &str, second: &str) -> Result<Self> {
        self.of_pair("covar_samp", [first, second], 0.0, "cov")
    }

    /// One row: Pearson's correlation, with NULL counted as 0.
    pub fn corr(&self, first: &str, second: &str) -> Result<Self> {
        self.of_pair("corr", [first, second], f64::NAN, "corr")
    }

    fn of_pair(&self, function: &str, names: [&str; 2], otherwise: f64, alias: &str) -> Result<Self> {
        let or = |term: Term, value: f64| Term::call("coalesce", vec![term, Term::literal(value)]);
        let args = names.iter().map(|name| Ok(or(self.number(name)?, 0.0))).collect::<Result<_>>()?;
        Ok(self.group_by([]).agg([or(Term::call(function, args), otherwise).alias(alias)]))
    }

    /// One row: for each column, an array of its quantiles. NULL and NaN are ignored.
    pub fn approx_quantile(&self, names: &[String], probabilities: &[f64], relative_error: f64) -> Result<Self> {
        let accuracy = Term::literal((1.0 / relative_error).ceil() as i32);
        let doubles = |values: &[f64]| {
            let values = Value::List(values.iter().map(|value| (*value).into()).collect());
            Term::leaf(Kind::Literal(values, DataType::array(DataType::Double, false)))
        };
        let quantiles = |name: &String| {
            let args =
                vec![nan_as_null(&self.number(name)?, &DataType::Double), doubles(probabilities), accuracy.clone()];
            Ok(Term::call("coalesce", vec![Term::call("approx_percentile", args), doubles(&[])]))
        };
        let all = Term::call("array", names.iter().map(quantiles).collect::<Result<_>>()?);
        Ok(self.group_by([]).agg([all.alias("approx_quantile")]))
    }

    /// How often each pair of values occurs, with a row for each value of `rows` and a column for each of `columns`.
    pub fn crosstab(&self, rows: &str, columns: &str) -> Result<Self> {
        let text = |value: Term| {
            let is_null = Term::operator("isnull", vec![value.clone()]);
            Term::new(Kind::Case, vec![is_null, Term::literal("null"), value.cast(DataType::STRING)])
        };
        let pivot = Pivot {
            grouping: Some(vec![text(attribute(rows)?).alias(format!("{rows}_{columns}"))]),
            column: Term::call("replace", vec![text(attribute(columns)?), Term::literal("`"), Term::literal("")]),
            values: Vec::new(),
            aggregates: vec![Term::call("count", vec![Term::literal(1)])],
        };
        self.then(Step::Pivot(pivot)).fill_na(&Term::literal(0i64), &[])
    }

    /// One row: for each column, every value with more than `support` of the rows, and perhaps some others.
    pub fn freq_items(&self, names: &[String], support: f64) -> Result<Self> {
        if !(MIN_SUPPORT..=1.0).contains(&support) {
            fail!(IllegalArgument, "", "The support must lie between {MIN_SUPPORT} and 1, not at {support}.");
        }
        let frame = self.select_names(names)?;
        let (schema, mut counters) = (frame.schema()?, vec![FrequentItems::default(); names.len()]);
        for batch in frame.batches()? {
            let batch = batch?;
            for row in 0..batch.rows {
                batch
                    .row(schema, row)
                    .into_iter()
                    .zip(&mut counters)
                    .for_each(|(value, it)| it.add(value, (1.0 / support) as usize));
            }
        }
        let list = |(name, it): (&String, &Column)| {
            Column::fresh(format!("{name}_freqItems"), DataType::array(it.data_type.clone(), it.nullable), false)
        };
        let output: Vec<Column> = names.iter().zip(schema).map(list).collect();
        let data = Batch::from_rows(&output, &[counters.into_iter().map(FrequentItems::into_list).collect()]);
        Ok(self.session().create_data_frame(LocalRelation::new(output, data)))
    }

    /// Keeps each row with the probability that is given for its stratum, or else none.
    pub fn sample_by(&self, stratum: Term, fractions: &[(Term, f64)], seed: Option<i64>) -> Result<Self> {
        if let Some((_, fraction)) = fractions.iter().find(|(_, fraction)| !(0.0..=1.0).contains(fraction)) {
            fail!(IllegalArgument, "", "A fraction must lie between 0 and 1, not at {fraction}.");
        }
        let fraction = fractions.iter().fold(Term::literal(0.0), |otherwise, (value, fraction)| {
            let matches = Term::operator("<=>", vec![stratum.clone(), value.clone()]);
            Term::new(Kind::Case, vec![matches, Term::literal(*fraction), otherwise])
        });
        let draw = Term::call("rand", seed.into_iter().map(Term::literal).collect());
        Ok(self.filter(Term::operator("<", vec![draw, fraction])))
    }

    fn select_names(&self, names: &[String]) -> Result<Self> {
        Ok(self.select(names.iter().map(|name| attribute(name)).collect::<Result<Vec<_>>>()?))
    }

    /// The named column, which must be numeric, as DOUBLE.
    fn number(&self, name: &str) -> Result<Term> {
        let term = attribute(name)?;
        if let Some(other) = self.select([term.clone()]).schema()?.iter().find(|it| !it.data_type.is_numeric()) {
            let found = other.data_type.quoted();
            fail!(IllegalArgument, "", "This statistic needs numbers, and {name} is of type {found}.");
        }
        Ok(term.cast(DataType::Double))
    }
}

fn statistic(name: &str, column: &Term, data_type: &DataType) -> Result<Term> {
    let to_number = Kind::Cast { to: DataType::Double, mode: Some(CastMode::Try) };
    let number = if data_type.is_string() { column.clone().then(to_number) } else { column.clone() };
    if let Some(percent) = name.strip_suffix('%') {
        let percent = percent.trim().parse::<f64>().ok().filter(|percent| (0.0..=100.0).contains(percent));
        let percent = percent.ok_or_else(|| error!(IllegalArgument, "", "{name} is not a percentile."))?;
        return Ok(Term::call("approx_percentile", vec![number, Term::literal(percent / 100.0)]));
    }
    Ok(match &*name.to_lowercase() {
        function @ ("count" | "approx_count_distinct" | "min" | "max") => Term::call(function, vec![column.clone()]),
        function @ ("mean" | "stddev") => Term::call(function, vec![number]),
        "count_distinct" => column.clone().then(Kind::Function(FunctionCall {
            name: vec!["count".into()],
            distinct: true,
            ..Default::default()
        })),
        _ => fail!(IllegalArgument, "UNRECOGNIZED_STATISTIC", "No statistic is called {stats}.", stats = name),
    })
}

/// The Misra-Gries summary.
#[derive(Clone, Default)]
struct FrequentItems {
    /// Each value's count, and when it entered.
    counts: HashMap<Value, (u64, u64)>,
    seen: u64,
}

impl FrequentItems {
    fn add(&mut self, value: Value, capacity: usize) {
        self.seen += 1;
        self.counts.entry(value).or_insert((0, self.seen)).0 += 1;
        if self.counts.len() > capacity {
            self.counts.retain(|_, (count, _)| {
                *count -= 1;
                *count > 0
            });
        }
    }

    fn into_list(self) -> Value {
        let mut items: Vec<_> = self.counts.into_iter().collect();
        items.sort_by_key(|(_, (_, entered))| *entered);
        Value::List(items.into_iter().map(|(value, _)| value).collect())
    }
}
