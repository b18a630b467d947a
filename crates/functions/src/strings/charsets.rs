//! Character sets, and the validity of UTF-8.

use firesteel_plan::function::{Accepts, Kernel, Nulls, Returns, ScalarKernel, param};
use firesteel_plan::text::quote;
use firesteel_plan::{Call, Callee, DataType, Error, Expr, Function, Op, Result, error, fail};

use super::collation::collation_of;
use super::kernels::Prepared;
use super::{PLAIN_STRING, STRING_OR_BINARY, is_binary};
use crate::{bind, mismatch, rows};

/// A STRING is always valid here, so these functions look at the bytes that it was cast from.
const UTF8_CHECK: Function =
    Function { params: &[param("str", STRING_OR_BINARY)], kernel: Kernel::Rewrite(check_bytes), ..Function::DEFAULT };

const BYTES_CHECK: Function = Function {
    params: &[param("bytes", STRING_OR_BINARY)],
    returns: Returns::With(|_, args| Ok(DataType::String(collation_of(&args[0])))),
    nulls: Nulls::PropagateOrNull,
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["encode"],
        params: &[param("str", Accepts::String), param("charset", Accepts::String)],
        returns: Returns::Type(&DataType::Binary),
        nulls: Nulls::PropagateOrNull,
        doc: "The bytes of `str` in US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE, UTF-16LE or UTF-32.",
        examples: &[("hex(encode('é', 'utf-8'))", "C3A9"), ("hex(encode('a', 'UTF-16'))", "FEFF0061")],
        kernel: Kernel::Scalar(|call| {
            let coder = Coder::of(call);
            rows::write(move |out: &mut Vec<u8>, text: &str, name: &str| {
                coder.run(name, |charset| charset.encode(out, text))
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["decode"],
        params: &[
            param("expr", Accepts::Any),
            param("charset", Accepts::Any),
            param("result", Accepts::Any).repeated(),
        ],
        doc: "With two arguments, the text that bytes give in a character set of `encode`. With more, the result that \
              follows the first search value equal to `expr`, or else the last argument if it is left over.",
        examples: &[
            ("decode(x'fffe6100', 'utf-16')", "a"),
            ("decode(2, 1, 'one', 2, 'two', 'many')", "two"),
            ("decode(NULL, NULL, 'none')", "none"),
        ],
        kernel: Kernel::Rewrite(decode),
        ..Function::DEFAULT
    },
    Function {
        names: &["$decode"],
        params: &[param("bin", Accepts::Binary), param("charset", Accepts::String)],
        returns: PLAIN_STRING,
        nulls: Nulls::PropagateOrNull,
        kernel: Kernel::Scalar(|call| {
            let coder = Coder::of(call);
            rows::write(move |out: &mut String, bytes: &[u8], name: &str| {
                coder.run(name, |charset| charset.decode(out, bytes))
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["is_valid_utf8"],
        doc: "Whether `str` is valid UTF-8.",
        examples: &[("is_valid_utf8('é')", "true"), ("is_valid_utf8(CAST(x'80' AS STRING))", "false")],
        ..UTF8_CHECK
    },
    Function {
        names: &["make_valid_utf8"],
        doc: "`str` with U+FFFD in place of each sequence that is not valid UTF-8.",
        examples: &[("make_valid_utf8(x'61c262')", "a\u{FFFD}b")],
        ..UTF8_CHECK
    },
    Function {
        names: &["validate_utf8"],
        doc: "`str` if it is valid UTF-8, and otherwise an error.",
        examples: &[("validate_utf8(x'61')", "a")],
        ..UTF8_CHECK
    },
    Function {
        names: &["try_validate_utf8"],
        doc: "`str` if it is valid UTF-8, and otherwise NULL.",
        examples: &[("try_validate_utf8(x'80')", "NULL")],
        ..UTF8_CHECK
    },
    Function {
        names: &["$is_valid_utf8"],
        returns: Returns::Type(&DataType::Boolean),
        kernel: Kernel::Scalar(|_| rows::map(|bytes: &[u8]| Ok(simdutf8::basic::from_utf8(bytes).is_ok()))),
        ..BYTES_CHECK
    },
    Function {
        names: &["$validate_utf8", "$try_validate_utf8", "$make_valid_utf8"],
        kernel: Kernel::Scalar(validate),
        ..BYTES_CHECK
    },
];

fn check_bytes(callee: &Callee, args: &[Expr]) -> Result<Expr> {
    let source = match args[0].parts() {
        (Op::Cast(_), [bytes]) if is_binary(bytes) => bytes,
        _ => &args[0],
    };
    bind::call(&format!("${}", callee.name), [source.clone()], &callee.settings)
}

fn validate(call: &Call) -> Result<ScalarKernel> {
    let name = call.name;
    rows::write(move |out: &mut String, bytes: &[u8]| {
        let is_valid = Charset::Utf8.decode(out, bytes);
        if !is_valid && name == "$validate_utf8" {
            let escaped: String = bytes.iter().map(|byte| format!("\\x{byte:02X}")).collect();
            fail!(IllegalArgument, "INVALID_UTF8_STRING", "The bytes {str} are not valid UTF-8.", str = escaped);
        }
        Ok(is_valid || name == "$make_valid_utf8")
    })
}

fn decode(callee: &Callee, args: &[Expr]) -> Result<Expr> {
    let settings = &callee.settings;
    let (value, branches) = match args {
        [_, _] => return bind::call("$decode", args, settings),
        [value, branches @ ..] => (value, branches),
        [] => return Err(mismatch::wrong_count(callee, 2, 0)),
    };
    let mut case = branches.to_vec();
    for [search, _] in case.as_chunks_mut().0 {
        *search = bind::call("<=>", [value.clone(), search.clone()], settings)?;
    }
    case.extend(branches.len().is_multiple_of(2).then(|| Expr::null(DataType::STRING)));
    bind::call("when", case, settings)
}

/// Finds character sets by name, and decides what a malformed input means.
struct Coder {
    function: &'static str,
    allows_any_charset: bool,
    replaces_malformed: bool,
    charsets: Prepared<Charset>,
}

impl Coder {
    fn of(call: &Call) -> Self {
        Self {
            function: call.name.trim_start_matches('$'),
            allows_any_charset: call.settings.flag("spark.sql.legacy.javaCharsets", false),
            replaces_malformed: call.settings.flag("spark.sql.legacy.codingErrorAction", false),
            charsets: Prepared::default(),
        }
    }

    fn run(&self, name: &str, convert: impl FnOnce(Charset) -> bool) -> Result<()> {
        let charset = *self
            .charsets
            .get(name, |name| Charset::named(name, self.allows_any_charset).ok_or_else(|| self.unknown(name)))?;
        if !convert(charset) && !self.replaces_malformed {
            fail!(
                Runtime,
                "MALFORMED_CHARACTER_CODING",
                "{function} met a value that is not valid in {charset}.",
                function = quote(self.function),
                charset = name
            );
        }
        Ok(())
    }

    fn unknown(&self, name: &str) -> Error {
        error!(
            IllegalArgument,
            "INVALID_PARAMETER_VALUE.CHARSET",
            "The {parameter} of {functionName} must be one of {charsets}, not {charset}.",
            parameter = "`charset`",
            functionName = quote(self.function),
            charsets = "iso-8859-1, us-ascii, utf-16, utf-16be, utf-16le, utf-32, utf-8",
            charset = name,
        )
    }
}

#[derive(Clone, Copy)]
enum Charset {
    Utf8,
    /// The code points up to this one, each in a byte.
    Bytes(u8),
    /// Big-endian after a byte order mark.
    Utf16,
    Utf16Big,
    Utf16Little,
    Utf32,
    Other(&'static encoding_rs::Encoding),
}

impl Charset {
    fn named(name: &str, allows_any: bool) -> Option<Self> {
        Some(match &*name.to_ascii_lowercase() {
            "utf-8" => Self::Utf8,
            "us-ascii" => Self::Bytes(0x7F),
            "iso-8859-1" => Self::Bytes(0xFF),
            "utf-16" => Self::Utf16,
            "utf-16be" => Self::Utf16Big,
            "utf-16le" => Self::Utf16Little,
            "utf-32" => Self::Utf32,
            _ if !allows_any => return None,
            "ascii" => Self::Bytes(0x7F),
            "latin1" => Self::Bytes(0xFF),
            other => Self::Other(encoding_rs::Encoding::for_label_no_replacement(other.as_bytes())?),
        })
    }

    /// Writes `?` for a character that the set lacks, and returns whether there was none.
    fn encode(self, out: &mut Vec<u8>, text: &str) -> bool {
        let mut is_exact = true;
        let mut missing = || {
            is_exact = false;
            b'?'
        };
        match self {
            Self::Utf8 => out.extend_from_slice(text.as_bytes()),
            Self::Bytes(last) => out.extend(
                text.chars().map(|c| u8::try_from(c).ok().filter(|byte| *byte <= last).unwrap_or_else(&mut missing)),
            ),
            Self::Utf16 => out.extend(
                (!text.is_empty()).then_some(0xFEFF).into_iter().chain(text.encode_utf16()).flat_map(u16::to_be_bytes),
            ),
            Self::Utf16Big => out.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
            Self::Utf16Little => out.extend(text.encode_utf16().flat_map(u16::to_le_bytes)),
            Self::Utf32 => out.extend(text.chars().flat_map(|c| u32::from(c).to_be_bytes())),
            Self::Other(encoding) => {
                for character in text.split_inclusive(|_| true) {
                    match encoding.encode(character) {
                        (bytes, _, false) => out.extend_from_slice(&bytes),
                        _ => out.push(missing()),
                    }
                }
            }
        }
        is_exact
    }

    /// Writes U+FFFD for each malformed sequence, and returns whether there was none.
    fn decode(self, out: &mut String, bytes: &[u8]) -> bool {
        let (encoding, bytes) = match (self, bytes) {
            (Self::Bytes(last), _) => {
                return write_chars(out, bytes.iter().map(|byte| (*byte <= last).then_some((*byte).into())));
            }
            (Self::Utf32, [0xFF, 0xFE, 0, 0, rest @ ..]) => return decode_utf32(out, rest, u32::from_le_bytes),
            (Self::Utf32, [0, 0, 0xFE, 0xFF, rest @ ..] | rest) => return decode_utf32(out, rest, u32::from_be_bytes),
            (Self::Utf16, [0xFF, 0xFE, rest @ ..]) | (Self::Utf16Little, rest) => (encoding_rs::UTF_16LE, rest),
            (Self::Utf16, [0xFE, 0xFF, rest @ ..] | rest) | (Self::Utf16Big, rest) => (encoding_rs::UTF_16BE, rest),
            (Self::Utf8, _) => (encoding_rs::UTF_8, bytes),
            (Self::Other(encoding), _) => (encoding, bytes),
        };
        let (text, is_malformed) = encoding.decode_without_bom_handling(bytes);
        out.push_str(&text);
        !is_malformed
    }
}

fn decode_utf32(out: &mut String, bytes: &[u8], read: fn([u8; 4]) -> u32) -> bool {
    write_chars(out, bytes.chunks(4).map(|unit| char::from_u32(read(unit.try_into().ok()?))))
}

fn write_chars(out: &mut String, chars: impl Iterator<Item = Option<char>>) -> bool {
    chars.fold(true, |is_exact, c| {
        out.push(c.unwrap_or(char::REPLACEMENT_CHARACTER));
        is_exact & c.is_some()
    })
}
