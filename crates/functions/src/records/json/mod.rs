//! JSON, as Spark reads and writes it.

mod infer;
mod lexer;
mod parser;
mod writer;

use firesteel_plan::sources::{OptionValues, Options};
use firesteel_plan::{Result, Settings};

use super::{Malformed, Scalars};
pub use infer::JsonInference;
pub use lexer::{Invalid, Lexer, Syntax, Token};
pub use parser::JsonParser;
pub use writer::{JsonWriter, write_string};

/// The options for reading.
#[derive(Clone, Debug)]
pub struct JsonOptions {
    pub malformed: Malformed,
    pub syntax: Syntax,
    scalars: Scalars,
    primitives_as_string: bool,
    prefers_decimal: bool,
    infers_timestamps: bool,
    drops_null_fields: bool,
    /// The one column, which receives each record as a whole.
    variant_column: Option<String>,
    allows_duplicate_keys: bool,
}

impl JsonOptions {
    pub fn new(options: &Options, settings: &Settings) -> Result<Self> {
        options.refuse(&["explodeEmbeddedArray"])?;
        let syntax = Syntax {
            comments: options.flag("allowComments", false)?,
            unquoted_names: options.flag("allowUnquotedFieldNames", false)?,
            single_quotes: options.flag("allowSingleQuotes", true)?,
            leading_zeros: options.flag("allowNumericLeadingZeros", false)?,
            non_numbers: options.flag("allowNonNumericNumbers", true)?,
            any_escape: options.flag("allowBackslashEscapingAnyCharacter", false)?,
            control_characters: options.flag("allowUnquotedControlChars", false)?,
        };
        Ok(Self {
            malformed: Malformed::new(options, settings),
            syntax,
            scalars: Scalars::for_reading(options, settings)?,
            primitives_as_string: options.flag("primitivesAsString", false)?,
            prefers_decimal: options.flag("prefersDecimal", false)?,
            infers_timestamps: options.flag("inferTimestamp", false)?,
            variant_column: options.text("singleVariantColumn").map(str::to_owned),
            allows_duplicate_keys: settings.flag(crate::formats::variant::ALLOW_DUPLICATE_KEYS, false),
            drops_null_fields: options.flag("dropFieldIfAllNull", false)?,
        })
    }
}
