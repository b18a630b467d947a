//! Spark's plans show more of some calls than their arguments: the time zone, the ANSI mode and so on.

use firesteel_plan::function::Style;
use firesteel_plan::{Call, DataType};

#[derive(Clone, Copy)]
pub enum Extra {
    /// Shows the optional argument at this position as `Some(..)` or `None`.
    Optional(usize),
    Zone,
    /// Whether a failure is an error.
    Ansi,
    /// Which timestamp the result is.
    ResultType,
    With(fn(&Call) -> String),
}

/// The notation `name(arguments)`, with these [`Extra`]s added in plans.
macro_rules! in_plans {
    ($($extra:expr),+) => {
        firesteel_plan::function::Notation::With(|call, args, style| {
            use $crate::notation::Extra::*;
            $crate::notation::print(call, args, style, &[$($extra),+])
        })
    };
}

pub(crate) use in_plans;

pub fn print(call: &Call, args: &[String], style: Style, extras: &[Extra]) -> String {
    let mut parts = args.to_vec();
    for extra in if style == Style::Plan { extras } else { &[] } {
        let part = match extra {
            Extra::Optional(at) => parts.drain(at..).next().map_or("None".to_owned(), |arg| format!("Some({arg})")),
            Extra::Zone => format!("Some({})", call.settings.time_zone().name()),
            Extra::Ansi => (call.settings.ansi() && !call.name.starts_with("try_")).to_string(),
            Extra::ResultType if *call.data_type == DataType::TimestampNtz => "TimestampNTZType".to_owned(),
            Extra::ResultType => "TimestampType".to_owned(),
            Extra::With(print) => print(call),
        };
        parts.push(part);
    }
    format!("{}({})", call.name.trim_start_matches('$'), parts.join(", "))
}
