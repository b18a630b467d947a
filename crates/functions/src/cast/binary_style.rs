//! The notations for BINARY values that `spark.sql.binaryOutputStyle` chooses among.

use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD as BASE64;
use firesteel_plan::Settings;
use itertools::Itertools;

#[derive(Clone, Copy, Debug)]
pub enum BinaryStyle {
    Utf8,
    /// `[97, -1]`.
    Basic,
    Base64,
    Hex,
    /// `[61 FF]`.
    HexDiscrete,
}

impl BinaryStyle {
    pub fn of(settings: &Settings) -> Self {
        match settings.get("spark.sql.binaryOutputStyle").map(str::to_uppercase).as_deref() {
            Some("UTF-8" | "UTF8") => Self::Utf8,
            Some("BASIC") => Self::Basic,
            Some("BASE64") => Self::Base64,
            Some("HEX") => Self::Hex,
            _ => Self::HexDiscrete,
        }
    }

    pub fn write(self, out: &mut String, bytes: &[u8]) {
        match self {
            Self::Utf8 => out.push_str(&String::from_utf8_lossy(bytes)),
            Self::Basic => _ = write!(out, "[{}]", bytes.iter().map(|byte| *byte as i8).format(", ")),
            Self::Base64 => BASE64.encode_string(bytes, out),
            Self::Hex => _ = write!(out, "{:02X}", bytes.iter().format("")),
            Self::HexDiscrete => _ = write!(out, "[{:02X}]", bytes.iter().format(" ")),
        }
    }

    pub fn parse(self, text: &str) -> Option<Vec<u8>> {
        let items = text.split(['[', ']', ',', ' ']).filter(|item| !item.is_empty());
        match self {
            Self::Utf8 => Some(text.into()),
            Self::Basic => items.map(|item| item.parse().ok().map(i8::cast_unsigned)).collect(),
            Self::Base64 => BASE64.decode(text.trim_end_matches('=')).ok(),
            Self::Hex => hex::decode(text).ok(),
            Self::HexDiscrete => items.map(|item| u8::from_str_radix(item, 16).ok()).collect(),
        }
    }
}
