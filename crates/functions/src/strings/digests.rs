//! Checksums, message digests and HMAC.

use firesteel_plan::function::{Accepts, Kernel, Nulls, Returns, param};
use firesteel_plan::text::quote_string;
use firesteel_plan::{DataType, Expr, Function, Result, fail};
use hmac::{Hmac, KeyInit, Mac};
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

use super::PLAIN_STRING;
use crate::rows;

const DIGEST: Function =
    Function { params: &[param("expr", Accepts::Binary)], returns: PLAIN_STRING, ..Function::DEFAULT };

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["md5"],
        doc: "The MD5 digest of `expr`, in hexadecimal.",
        examples: &[("md5('a')", "0cc175b9c0f1b6a831c399e269772661")],
        kernel: Kernel::Scalar(|_| rows::write(write_digest::<Md5>)),
        ..DIGEST
    },
    Function {
        names: &["sha1", "sha"],
        doc: "The SHA-1 digest of `expr`, in hexadecimal.",
        examples: &[("sha1('a')", "86f7e437faa5a7fce15d1ddcb9eaeaea377667b8")],
        kernel: Kernel::Scalar(|_| rows::write(write_digest::<Sha1>)),
        ..DIGEST
    },
    Function {
        names: &["sha2"],
        params: &[param("expr", Accepts::Binary), param("bitLength", Accepts::Int)],
        nulls: Nulls::PropagateOrNull,
        doc: "The SHA-2 digest of 224, 256 (also 0), 384 or 512 bits, in hexadecimal; NULL for other lengths.",
        examples: &[
            ("sha2('a', 256)", "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"),
            ("sha2('a', 1)", "NULL"),
        ],
        kernel: Kernel::Scalar(|_| {
            rows::write(|out: &mut String, bytes: &[u8], bits: i32| {
                let write = match bits {
                    224 => write_digest::<Sha224>,
                    0 | 256 => write_digest::<Sha256>,
                    384 => write_digest::<Sha384>,
                    512 => write_digest::<Sha512>,
                    _ => return Ok(None),
                };
                write(out, bytes).map(Some)
            })
        }),
        ..DIGEST
    },
    Function {
        names: &["crc32"],
        returns: Returns::Type(&DataType::Long),
        doc: "The CRC-32 checksum of `expr`.",
        examples: &[("crc32('a')", "3904355907")],
        kernel: Kernel::Scalar(|_| rows::map(|bytes: &[u8]| Ok(i64::from(crc32fast::hash(bytes))))),
        ..DIGEST
    },
    Function {
        names: &["hmac"],
        params: &[
            param("key", Accepts::Binary),
            param("message", Accepts::Binary),
            param("algorithm", Accepts::String).or(|| Expr::of("SHA-256")),
        ],
        returns: Returns::Type(&DataType::Binary),
        nulls: Nulls::PropagateOrNull,
        doc: "The authentication code of `message`, with MD5, SHA-1, SHA-224, SHA-256, SHA-384 or SHA-512.",
        examples: &[
            ("hex(hmac('key', 'message'))", "6E9EF29B75FFFC5B7ABAE527D58FDADB2FE42E7219011976917343065F58ED4A"),
            ("hex(hmac('a', 'b', 'md5'))", "E630E7BA6E333361D5C626A542D0A1C6"),
        ],
        kernel: Kernel::Scalar(|_| rows::write(authenticate)),
        ..Function::DEFAULT
    },
];

fn write_digest<D: Digest>(out: &mut String, bytes: &[u8]) -> Result<()> {
    let digit = |nibble: u8| char::from(b"0123456789abcdef"[usize::from(nibble)]);
    out.extend(D::digest(bytes).iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]));
    Ok(())
}

fn write_code<M: Mac + KeyInit>(out: &mut Vec<u8>, key: &[u8], message: &[u8]) -> Result<()> {
    let code = M::new_from_slice(key).map_err(firesteel_plan::Error::internal)?.chain_update(message).finalize();
    out.extend_from_slice(&code.into_bytes());
    Ok(())
}

fn authenticate(out: &mut Vec<u8>, key: &[u8], message: &[u8], algorithm: &str) -> Result<()> {
    let write = match &*algorithm.to_ascii_uppercase() {
        "MD5" => write_code::<Hmac<Md5>>,
        "SHA-1" | "SHA1" => write_code::<Hmac<Sha1>>,
        "SHA-224" | "SHA224" => write_code::<Hmac<Sha224>>,
        "SHA-256" | "SHA256" => write_code::<Hmac<Sha256>>,
        "SHA-384" | "SHA384" => write_code::<Hmac<Sha384>>,
        "SHA-512" | "SHA512" => write_code::<Hmac<Sha512>>,
        _ => fail!(
            Runtime,
            "INVALID_PARAMETER_VALUE.HMAC_ALGORITHM",
            "The {parameter} of {functionName} is MD5, SHA-1, SHA-224, SHA-256, SHA-384 or SHA-512, not {algorithm}.",
            parameter = "`algorithm`",
            functionName = "`hmac`",
            algorithm = quote_string(algorithm),
        ),
    };
    if key.is_empty() {
        fail!(
            Runtime,
            "INVALID_PARAMETER_VALUE.HMAC_CRYPTO_ERROR",
            "{functionName} cannot use this {parameter}: {detailMessage}.",
            functionName = "`hmac`",
            parameter = "`key`",
            detailMessage = "it is empty",
        );
    }
    write(out, key, message)
}
