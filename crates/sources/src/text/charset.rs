//! The encodings that the option `encoding` names.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use firesteel_plan::sources::{OptionValues, Options};
use firesteel_plan::{Error, Result, error};

#[derive(Clone, Copy, PartialEq)]
pub enum Charset {
    Utf8,
    Ascii,
    Latin1,
    /// Big-endian unless a byte-order mark says otherwise.
    Utf16,
    /// UTF-8 unless a byte-order mark says otherwise.
    Marked,
    Other(&'static Encoding),
}

impl Charset {
    pub fn chosen(options: &Options) -> Result<Self> {
        let Some(name) = options.text("encoding").or(options.text("charset")) else { return Ok(Self::Utf8) };
        Ok(match name.to_lowercase().replace(['-', '_'], "").as_str() {
            "utf8" => Self::Utf8,
            "usascii" | "ascii" => Self::Ascii,
            "iso88591" | "latin1" => Self::Latin1,
            "utf16" => Self::Utf16,
            "utf32" | "utf32le" | "utf32be" => return Err(Error::not_built("files in UTF-32")),
            _ => Self::Other(Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| {
                let condition = "INVALID_PARAMETER_VALUE.CHARSET";
                error!(IllegalArgument, condition, "There is no encoding {charset}.", charset = name)
            })?),
        })
    }

    /// Whether a file can be cut at line ends before it is decoded.
    pub fn is_bytewise(self) -> bool {
        match self {
            Self::Utf16 | Self::Marked => false,
            Self::Other(encoding) => encoding.is_single_byte(),
            _ => true,
        }
    }

    /// What cannot be decoded becomes U+FFFD.
    pub fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        match self {
            Self::Utf8 => {
                simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
            }
            Self::Ascii => {
                bytes.iter().map(|byte| if byte.is_ascii() { char::from(*byte) } else { '\u{FFFD}' }).collect()
            }
            Self::Latin1 => encoding_rs::mem::decode_latin1(bytes),
            Self::Marked => encoding_rs::UTF_8.decode(bytes).0,
            Self::Utf16 => UTF_16BE.decode(bytes).0,
            Self::Other(encoding) => encoding.decode_without_bom_handling(bytes).0,
        }
    }

    /// What a file starts with.
    pub fn mark(self) -> &'static [u8] {
        if self == Self::Utf16 { &[0xFE, 0xFF] } else { &[] }
    }

    /// What cannot be encoded becomes a question mark.
    pub fn encode(self, text: &str) -> Cow<'_, [u8]> {
        let narrow = |most: u8| {
            text.chars().map(|c| u8::try_from(c).ok().filter(|byte| *byte <= most).unwrap_or(b'?')).collect()
        };
        match self {
            Self::Utf8 | Self::Marked => text.as_bytes().into(),
            Self::Ascii => narrow(0x7F),
            Self::Latin1 => narrow(0xFF),
            Self::Other(encoding) if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Other(encoding) if encoding != UTF_16BE => match encoding.encode(text) {
                (bytes, _, false) => bytes,
                _ => encoding
                    .encode(&text.replace(|c: char| encoding.encode(c.encode_utf8(&mut [0; 4])).2, "?"))
                    .0
                    .into_owned()
                    .into(),
            },
            _ => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }
}
