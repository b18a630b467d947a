//! `window()`, `session_window()` and `window_time()`: the time buckets that rows are grouped by.

use firesteel_plan::expr::{Bound, CastMode, Direction, Frame};
use firesteel_plan::logical::Generate;
use firesteel_plan::settings::TIME_ZONE;
use firesteel_plan::text::CalendarInterval;
use firesteel_plan::text::parse_calendar_interval;
use firesteel_plan::{Column, DataType, Error, Expr, Named, Result, Value, error, fail};
use firesteel_syntax::Term;

use super::check_arity;
use crate::Analyzer;
use crate::checks::mismatch;
use crate::scope::{Need, Scope};

/// In the metadata of a time window's column: which call made it, so that equal calls share the column.
const TIME_WINDOW: &str = "spark.timeWindow";
const MICROS_PER_DAY: i64 = 86_400_000_000;

impl Analyzer<'_> {
    pub(super) fn time_window_call(&mut self, name: &str, args: &[Term], scope: &Scope) -> Result<Expr> {
        let args = self.terms(args, scope)?;
        match name {
            "window_time" => {
                check_arity(name, args.len(), 1..=1)?;
                let last = self.last_instant(&args[0])?;
                Ok(self.labelled(&last, self.call_label(name, &args)))
            }
            "window" => self.fixed_window(&args, scope),
            _ => self.session_window(&args, scope),
        }
    }

    /// Puts each row in every window `start + k * slide .. + duration` that holds its time.
    fn fixed_window(&mut self, args: &[Expr], scope: &Scope) -> Result<Expr> {
        check_arity("window", args.len(), 2..=4)?;
        let time = self.event_time(&args[0])?;
        let duration = self.duration(&args[1])?;
        let slide = args.get(2).map_or(Ok(duration), |slide| self.duration(slide))?;
        let offset = args.get(3).map_or(Ok(0), |offset| self.duration(offset))?;
        if duration <= 0 || slide <= 0 {
            return Err(mismatch("VALUE_OUT_OF_RANGE", "window()", "its duration and slide must be positive"));
        }
        if slide > duration || offset.unsigned_abs() >= slide.unsigned_abs() {
            let problem = "its slide must be at most its duration, and longer than its start time";
            return Err(mismatch("PARAMETER_CONSTRAINT_VIOLATION", "window()", problem));
        }
        let key = format!("{time} {duration} {slide} {offset}");
        if let Some(column) = shared_window(&key, scope)? {
            return Ok(column.expr());
        }
        scope.need(Need::Condition(time.is_not_null()));
        let micros = self.to_micros(time.clone())?;
        let into_window = self.call("pmod", [self.call("-", [micros.clone(), Expr::of(offset)])?, Expr::of(slide)])?;
        let mut start = self.call("-", [micros.clone(), into_window])?;
        if slide < duration {
            let steps = Column::fresh("step", DataType::Long, false);
            let all = self.call("sequence", [0, duration - 1, slide].map(Expr::of))?;
            let generator = self.call("explode", [all])?;
            scope.need(Need::Rows(Generate {
                generator,
                outer: false,
                qualifier: None,
                output: vec![steps.clone()],
                unrequired: Vec::new(),
            }));
            start = self.call("-", [start, steps.expr()])?;
        }
        let end = self.call("+", [start.clone(), Expr::of(duration)])?;
        if duration % slide != 0 {
            scope.need(Need::Condition(self.call("<", [micros, end.clone()])?));
        }
        let mut item = self.window_struct("window", [start, end], time.data_type(), key)?;
        item.column.field.nullable = slide < duration;
        scope.need(Need::Value(item.clone()));
        Ok(item.column.expr())
    }

    /// Gives each row a session of its own, which lasts for the gap. An aggregation merges those that touch.
    fn session_window(&mut self, args: &[Expr], scope: &Scope) -> Result<Expr> {
        check_arity("session_window", args.len(), 2..=2)?;
        let time = self.event_time(&args[0])?;
        let key = format!("{time} {}", args[1]);
        if let Some(column) = shared_window(&key, scope)? {
            return Ok(column.expr());
        }
        let gap = match args[1].data_type() {
            DataType::DayTime(..) => args[1].clone(),
            _ => self.cast(args[1].clone(), &DataType::CalendarInterval, None)?,
        };
        let (start, end) = (self.to_micros(time.clone())?, self.to_micros(self.call("+", [time.clone(), gap])?)?);
        scope.need(Need::Condition(self.call("<", [start.clone(), end.clone()])?));
        let item = self.window_struct("session_window", [start, end], time.data_type(), key)?;
        scope.need(Need::Session(item.clone()));
        Ok(item.column.expr())
    }

    /// `session` as the union of the overlapping sessions of rows with equal `keys`.
    pub(crate) fn merged_session(&self, session: &Expr, keys: &[Expr]) -> Result<Expr> {
        let [start, end] = ["start", "end"].map(|name| self.fields(session.clone(), &[name.into()]));
        let (start, end) = (start?, end?);
        let over = |function: &str, arg: &Expr, keys: &[Expr], until: Bound| {
            let is_ordered = until != Bound::UnboundedFollowing;
            let order = is_ordered.then(|| start.sorted(Direction::ASCENDING)).into_iter().collect();
            let frame = Frame { by_range: until == Bound::CurrentRow, start: Bound::UnboundedPreceding, end: until };
            Ok::<_, Error>(self.windowed(self.call(function, [arg.clone()])?, keys.to_vec(), order, frame))
        };
        let open_until = over("max", &end, keys, Bound::Offset(Expr::of(-1)))?;
        let continues = self.call("<=", [start.clone(), open_until])?;
        let opens = Expr::case(vec![continues, Expr::null(start.data_type().clone()), start.clone()]);
        let first = over("max", &opens, keys, Bound::CurrentRow)?;
        let last = over("max", &end, &[keys, std::slice::from_ref(&first)].concat(), Bound::UnboundedFollowing)?;
        self.named_struct([("start".into(), first), ("end".into(), last)])
    }

    fn window_struct(&self, name: &str, micros: [Expr; 2], time_type: &DataType, key: String) -> Result<Named> {
        let [start, end] = micros.map(|micros| Ok::<_, Error>(self.to_time(micros, time_type)?.with_nullable(true)));
        let mut item = self.named_struct([("start".into(), start?), ("end".into(), end?)])?.alias(name);
        item.column.field = item.column.field.with_metadata(TIME_WINDOW, key);
        Ok(item)
    }

    /// A timestamp, or the last instant of a window from an earlier aggregation.
    fn event_time(&self, time: &Expr) -> Result<Expr> {
        match time.data_type() {
            DataType::Struct(_) => self.last_instant(time),
            DataType::TimestampNtz | DataType::Timestamp => Ok(time.clone()),
            DataType::Date | DataType::String(_) | DataType::Null => self.coerce(time.clone(), &DataType::Timestamp),
            _ => Err(mismatch("UNEXPECTED_INPUT_TYPE", time.quoted(), "a time window needs a timestamp")),
        }
    }

    fn last_instant(&self, window: &Expr) -> Result<Expr> {
        let Some(end) = window.field(1).filter(|end| end.data_type().is_timestamp()) else {
            return Err(mismatch("UNEXPECTED_INPUT_TYPE", window.quoted(), "it is not a time window"));
        };
        self.to_time(self.call("-", [self.to_micros(end.clone())?, Expr::of(1i64)])?, end.data_type())
    }

    fn to_micros(&self, time: Expr) -> Result<Expr> {
        self.call("unix_micros", [self.cast_in_utc(time, &DataType::Timestamp)?])
    }

    fn to_time(&self, micros: Expr, time_type: &DataType) -> Result<Expr> {
        self.cast_in_utc(self.call("timestamp_micros", [micros])?, time_type)
    }

    /// Between the two timestamps, this keeps the stored number.
    fn cast_in_utc(&self, time: Expr, to: &DataType) -> Result<Expr> {
        if time.data_type() == to {
            return Ok(time);
        }
        self.library.cast(time, to, CastMode::Ansi, &self.settings().with(TIME_ZONE, Some("UTC"))?)
    }

    /// In microseconds.
    fn duration(&self, expr: &Expr) -> Result<i64> {
        let value = if expr.is_constant() { self.evaluate(expr)? } else { Value::Null };
        let Some(text) = value.as_str() else {
            let invalid = || error!(Analysis, "_LEGACY_ERROR_TEMP_1217", "A window's duration must be a constant.");
            return value.as_i64().ok_or_else(invalid);
        };
        match parse_calendar_interval(text) {
            Ok(CalendarInterval { months: 0, days, micros }) => {
                Ok(i64::from(days).saturating_mul(MICROS_PER_DAY).saturating_add(micros))
            }
            Ok(_) => fail!(IllegalArgument, "_LEGACY_ERROR_TEMP_3231", "A window cannot be measured in months."),
            Err(_) => fail!(
                Analysis,
                "CANNOT_PARSE_INTERVAL",
                "{intervalString} is not a duration such as '10 minutes'.",
                intervalString = format!("'{text}'")
            ),
        }
    }
}

/// The column of an equal call in the same operator. A different one would multiply the rows, and is refused.
fn shared_window(key: &str, scope: &Scope) -> Result<Option<Column>> {
    for need in scope.needs.borrow().iter() {
        let (Need::Value(Named { column, .. }) | Need::Session(Named { column, .. })) = need else { continue };
        match column.metadata_text(TIME_WINDOW) {
            Some(other) if other == key => return Ok(Some(column.clone())),
            Some(_) => fail!(Analysis, "_LEGACY_ERROR_TEMP_1039", "An operator can use only one time window."),
            None => {}
        }
    }
    Ok(None)
}
