//! AES in the ECB, CBC and GCM modes. A CBC or GCM message starts with its initialization vector.

use aes::cipher::block_padding::Pkcs7;
use aes::cipher::consts::{U12, U16};
use aes::cipher::{
    BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, BlockSizeUser, KeyInit, KeyIvInit,
};
use aes::{Aes128, Aes192, Aes256};
use aes_gcm::AesGcm;
use aes_gcm::aead::{Aead, Generate, Payload};
use firesteel_plan::function::{Accepts, Kernel, Nulls, Param, Returns, ScalarKernel, param};
use firesteel_plan::{Call, DataType, Error, Expr, Function, Result, error, fail};

use crate::rows;

const BOTH_FUNCTIONS: &str = "`aes_encrypt`/`aes_decrypt`";

const INPUT: Param = param("input", Accepts::Binary);
const KEY: Param = param("key", Accepts::Binary);
const MODE: Param = param("mode", Accepts::String).or(|| Expr::of("GCM"));
const PADDING: Param = param("padding", Accepts::String).or(|| Expr::of("DEFAULT"));
const AAD: Param = param("aad", Accepts::Binary).or(|| Expr::of(""));

const DECRYPT: Function = Function {
    params: &[INPUT, KEY, MODE, PADDING, AAD],
    returns: Returns::Type(&DataType::Binary),
    nulls: Nulls::PropagateOrNull,
    kernel: Kernel::Scalar(decrypt_kernel),
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["aes_encrypt"],
        params: &[INPUT, KEY, MODE, PADDING, param("iv", Accepts::Binary).or(|| Expr::of("")), AAD],
        doc: "Encrypts with a key of 16, 24 or 32 bytes, in GCM, CBC or ECB mode. An empty `iv` means a random one.",
        examples: &[
            ("hex(aes_encrypt('a', '1234567890123456', 'ECB'))", "089EAB915272B49699B9E6EC04537848"),
            (
                "hex(aes_encrypt('a', '1234567890123456', 'gcm', 'none', unhex(repeat('00', 12)), 'x'))",
                "000000000000000000000000C13AD5C5B3C2DC24302BE0278661061A88",
            ),
        ],
        kernel: Kernel::Scalar(|_| {
            rows::write(
                |out: &mut Vec<u8>, input: &[u8], key: &[u8], mode: &str, padding: &str, iv: &[u8], aad: &[u8]| {
                    Cipher::new(key, mode, padding, aad)?.encrypt(out, input, iv)
                },
            )
        }),
        ..DECRYPT
    },
    Function {
        names: &["aes_decrypt"],
        doc: "Reverses `aes_encrypt`.",
        examples: &[("aes_decrypt(aes_encrypt('Spark', repeat('k', 24), 'CBC'), repeat('k', 24), 'CBC')", "Spark")],
        ..DECRYPT
    },
    Function {
        names: &["try_aes_decrypt"],
        doc: "Like `aes_decrypt`, but NULL if that fails.",
        examples: &[("try_aes_decrypt(x'00', '1234567890123456')", "NULL")],
        ..DECRYPT
    },
];

fn decrypt_kernel(call: &Call) -> Result<ScalarKernel> {
    let is_try = call.name == "try_aes_decrypt";
    rows::write(move |out: &mut Vec<u8>, input: &[u8], key: &[u8], mode: &str, padding: &str, aad: &[u8]| {
        match Cipher::new(key, mode, padding, aad).and_then(|cipher| cipher.decrypt(out, input)) {
            Err(_) if is_try => Ok(false),
            outcome => outcome.map(|()| true),
        }
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Ecb,
    Cbc,
    Gcm,
}

impl Mode {
    const ALL: [(Self, &'static str, &'static str); 3] =
        [(Self::Ecb, "ECB", "PKCS"), (Self::Cbc, "CBC", "PKCS"), (Self::Gcm, "GCM", "NONE")];

    fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    fn iv_length(self) -> usize {
        [0, 16, 12][self as usize]
    }
}

struct Cipher<'a> {
    key: &'a [u8],
    mode: Mode,
    aad: &'a [u8],
}

impl<'a> Cipher<'a> {
    fn new(key: &'a [u8], mode: &str, padding: &str, aad: &'a [u8]) -> Result<Self> {
        let is_padding = |name: &str| padding.eq_ignore_ascii_case(name) || padding.eq_ignore_ascii_case("DEFAULT");
        let Some((mode, ..)) =
            Mode::ALL.into_iter().find(|(_, name, pads)| mode.eq_ignore_ascii_case(name) && is_padding(pads))
        else {
            fail!(
                Runtime,
                "UNSUPPORTED_FEATURE.AES_MODE",
                "{functionName} cannot use the mode {mode} with the padding {padding}.",
                functionName = BOTH_FUNCTIONS,
                mode = mode,
                padding = padding,
            );
        };
        if !matches!(key.len(), 16 | 24 | 32) {
            fail!(
                Runtime,
                "INVALID_PARAMETER_VALUE.AES_KEY_LENGTH",
                "The {parameter} of {functionName} must have 16, 24 or 32 bytes, not {actualLength}.",
                parameter = "`key`",
                functionName = BOTH_FUNCTIONS,
                actualLength = key.len(),
            );
        }
        if mode != Mode::Gcm && !aad.is_empty() {
            fail!(
                Runtime,
                "UNSUPPORTED_FEATURE.AES_MODE_AAD",
                "In {mode} mode, {functionName} takes no associated data.",
                mode = mode.name(),
                functionName = "`aes_encrypt`"
            );
        }
        Ok(Self { key, mode, aad })
    }

    fn encrypt(&self, out: &mut Vec<u8>, input: &[u8], iv: &[u8]) -> Result<()> {
        let random;
        let iv = if iv.is_empty() {
            random = <[u8; 16]>::try_generate().map_err(Error::internal)?;
            &random[..self.mode.iv_length()]
        } else {
            self.check_iv(iv)?
        };
        let encrypt = [Self::encrypt_with::<Aes128>, Self::encrypt_with::<Aes192>, Self::encrypt_with::<Aes256>]
            [self.key.len() / 8 - 2];
        out.extend_from_slice(iv);
        out.extend(encrypt(self, input, iv).ok_or_else(|| crypto_error("the input is too long"))?);
        Ok(())
    }

    fn check_iv<'b>(&self, iv: &'b [u8]) -> Result<&'b [u8]> {
        let mode = self.mode.name();
        if self.mode == Mode::Ecb {
            fail!(
                Runtime,
                "UNSUPPORTED_FEATURE.AES_MODE_IV",
                "In {mode} mode, {functionName} takes no initialization vector.",
                mode = mode,
                functionName = "`aes_encrypt`"
            );
        }
        if iv.len() != self.mode.iv_length() {
            fail!(
                Runtime,
                "INVALID_PARAMETER_VALUE.AES_IV_LENGTH",
                "The {parameter} of {functionName} has 16 bytes for CBC and 12 for GCM, not {actualLength} for {mode}.",
                parameter = "`iv`",
                functionName = BOTH_FUNCTIONS,
                actualLength = iv.len(),
                mode = mode,
            );
        }
        Ok(iv)
    }

    fn decrypt(&self, out: &mut Vec<u8>, input: &[u8]) -> Result<()> {
        let decrypt = [Self::decrypt_with::<Aes128>, Self::decrypt_with::<Aes192>, Self::decrypt_with::<Aes256>]
            [self.key.len() / 8 - 2];
        let plain = input.split_at_checked(self.mode.iv_length()).and_then(|(iv, input)| decrypt(self, input, iv));
        *out = plain.ok_or_else(|| crypto_error("the key is wrong or the input is damaged"))?;
        Ok(())
    }

    fn encrypt_with<C: Aes>(&self, input: &[u8], iv: &[u8]) -> Option<Vec<u8>> {
        match self.mode {
            Mode::Ecb => Some(ecb::Encryptor::<C>::new_from_slice(self.key).ok()?.encrypt_padded_vec::<Pkcs7>(input)),
            Mode::Cbc => {
                Some(cbc::Encryptor::<C>::new_from_slices(self.key, iv).ok()?.encrypt_padded_vec::<Pkcs7>(input))
            }
            Mode::Gcm => self.gcm::<C>()?.encrypt(iv.try_into().ok()?, Payload { msg: input, aad: self.aad }).ok(),
        }
    }

    fn decrypt_with<C: Aes>(&self, input: &[u8], iv: &[u8]) -> Option<Vec<u8>> {
        match self.mode {
            Mode::Ecb | Mode::Cbc if input.is_empty() => Some(Vec::new()),
            Mode::Ecb => ecb::Decryptor::<C>::new_from_slice(self.key).ok()?.decrypt_padded_vec::<Pkcs7>(input).ok(),
            Mode::Cbc => {
                cbc::Decryptor::<C>::new_from_slices(self.key, iv).ok()?.decrypt_padded_vec::<Pkcs7>(input).ok()
            }
            Mode::Gcm => self.gcm::<C>()?.decrypt(iv.try_into().ok()?, Payload { msg: input, aad: self.aad }).ok(),
        }
    }

    fn gcm<C: Aes>(&self) -> Option<AesGcm<C, U12>> {
        AesGcm::new_from_slice(self.key).ok()
    }
}

/// AES with a key of any of its sizes.
trait Aes: BlockCipherEncrypt + BlockCipherDecrypt + BlockSizeUser<BlockSize = U16> + KeyInit {}

impl<C: BlockCipherEncrypt + BlockCipherDecrypt + BlockSizeUser<BlockSize = U16> + KeyInit> Aes for C {}

fn crypto_error(reason: &str) -> Error {
    error!(
        Runtime,
        "INVALID_PARAMETER_VALUE.AES_CRYPTO_ERROR",
        "{functionName} cannot use these {parameter}: {detailMessage}.",
        functionName = BOTH_FUNCTIONS,
        parameter = "`expr`, `key`",
        detailMessage = reason,
    )
}
