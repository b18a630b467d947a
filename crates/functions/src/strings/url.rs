//! URLs, parsed as `java.net.URI` does (RFC 2396), and form encoding.

use std::net::{Ipv4Addr, Ipv6Addr};

use firesteel_plan::function::{Accepts, Kernel, Nulls, ScalarKernel, param};
use firesteel_plan::{Call, Function, Result, fail};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::kernels::{Prepared, slices};
use super::regex::JavaRegex;
use super::{ONLY_STRING, PLAIN_STRING};
use crate::rows;

const PARSE: Function = Function {
    params: &[param("url", ONLY_STRING), param("partToExtract", ONLY_STRING), param("key", ONLY_STRING).optional()],
    returns: PLAIN_STRING,
    nulls: Nulls::PropagateOrNull,
    kernel: Kernel::Scalar(parse_url),
    ..Function::DEFAULT
};

const DECODE: Function =
    Function { params: &[param("str", Accepts::String)], kernel: Kernel::Scalar(url_decode), ..PARSE };

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["parse_url"],
        doc: "The PROTOCOL, AUTHORITY, USERINFO, HOST, PATH, QUERY, FILE or REF of `url`, or the value of `key` in its QUERY.",
        examples: &[
            ("parse_url('http://me@spark.apache.org:80/path?query=1#Ref', 'HOST')", "spark.apache.org"),
            ("parse_url('http://a?x=1&b=%20', 'QUERY', 'b')", "%20"),
            ("parse_url('http://a_b/x', 'HOST')", "NULL"),
        ],
        ..PARSE
    },
    Function {
        names: &["try_parse_url"],
        doc: "Like `parse_url`, but NULL if `url` is malformed.",
        examples: &[("try_parse_url('a b', 'PATH')", "NULL")],
        ..PARSE
    },
    Function {
        names: &["url_encode"],
        doc: "`str` in the `application/x-www-form-urlencoded` format.",
        examples: &[("url_encode('*-._~ é')", "*-._%7E+%C3%A9")],
        kernel: Kernel::Scalar(|_| {
            const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'*').remove(b'-').remove(b'.').remove(b'_');
            rows::write(|out: &mut String, text: &str| {
                out.extend(utf8_percent_encode(text, ESCAPED).map(|piece| if piece == "%20" { "+" } else { piece }));
                Ok(())
            })
        }),
        ..DECODE
    },
    Function {
        names: &["url_decode"],
        doc: "Reverses `url_encode`.",
        examples: &[("url_decode('a+%C3%A9%2B')", "a é+")],
        ..DECODE
    },
    Function {
        names: &["try_url_decode"],
        doc: "Like `url_decode`, but NULL if an escape is malformed.",
        examples: &[("try_url_decode('%zz')", "NULL")],
        ..DECODE
    },
];

fn has_valid_escapes(text: &str) -> bool {
    text.split('%')
        .skip(1)
        .all(|rest| rest.as_bytes().get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit)))
}

fn url_decode(call: &Call) -> Result<ScalarKernel> {
    let is_try = call.name == "try_url_decode";
    rows::write(move |out: &mut String, text: &str| {
        if !has_valid_escapes(text) {
            if is_try {
                return Ok(false);
            }
            fail!(
                IllegalArgument,
                "CANNOT_DECODE_URL",
                "Cannot decode {url}: each % needs two hexadecimal digits.",
                url = text
            );
        }
        for (index, word) in text.split('+').enumerate() {
            out.extend([if index == 0 { "" } else { " " }, &percent_decode_str(word).decode_utf8_lossy()]);
        }
        Ok(true)
    })
}

fn parse_url(call: &Call) -> Result<ScalarKernel> {
    let (fails, keys) = (call.name == "parse_url" && call.settings.ansi(), Prepared::default());
    slices::<&str, Option<&str>>(move |text, part, key| {
        if key.is_some() && part != "QUERY" {
            return Ok(None);
        }
        let found = match Url::parse(text) {
            None if fails => fail!(
                IllegalArgument,
                "INVALID_URL",
                "The URL {url} is malformed. `try_parse_url` gives NULL for it.",
                url = text
            ),
            url => url.and_then(|url| url.part(part)),
        };
        let (Some(query), Some(key)) = (found, key) else { return Ok(found) };
        if key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            return Ok(query.split('&').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('=')));
        }
        // Spark reads the key as a regular expression.
        let regex = keys.get(key, |key| JavaRegex::or_illegal_argument(&format!("(&|^){key}=([^&]*)"), false))?;
        Ok(regex.first(query, 2)?.map(|value| &query[value]))
    })
}

#[derive(Default)]
struct Url<'a> {
    scheme: Option<&'a str>,
    authority: Option<&'a str>,
    /// The path and the query. An opaque URL such as `mailto:a@b` has none.
    file: Option<&'a str>,
    fragment: Option<&'a str>,
}

/// Whether `text` has only unreserved characters, escapes, visible non-ASCII characters, and those of `extra`.
fn is_made_of(text: &str, extra: &str) -> bool {
    let is_allowed = |c: char| match c {
        'a'..='z' | 'A'..='Z' | '0'..='9' => true,
        '\0'..='\x7F' => "_-!.~'()*%;:&=+$,".contains(c) || extra.contains(c),
        _ => !c.is_control() && !c.is_whitespace(),
    };
    text.chars().all(is_allowed)
}

fn split_at_first(text: &str, delimiter: char) -> (&str, Option<&str>) {
    text.split_once(delimiter).map_or((text, None), |(before, after)| (before, Some(after)))
}

impl<'a> Url<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        const ANY_RESERVED: &str = "/?@[]";
        let (mut rest, fragment) = split_at_first(text, '#');
        let mut url = Self { fragment, ..Self::default() };
        (has_valid_escapes(text) && fragment.is_none_or(|fragment| is_made_of(fragment, ANY_RESERVED))).then_some(())?;
        if let Some((scheme, after)) = rest.split_once(':').filter(|(scheme, _)| !scheme.contains(['/', '?'])) {
            let is_valid = scheme.starts_with(|c: char| c.is_ascii_alphabetic())
                && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
            (url.scheme, rest) = (Some(is_valid.then_some(scheme)?), after);
            if !rest.starts_with('/') {
                return (!rest.is_empty() && is_made_of(rest, ANY_RESERVED)).then_some(url);
            }
        }
        if let Some(after) = rest.strip_prefix("//") {
            let authority;
            (authority, rest) = after.split_at(after.find(['/', '?']).unwrap_or(after.len()));
            let is_valid = (!after.is_empty() || fragment.is_some())
                && (is_made_of(authority, "@") || server(authority).is_some());
            url.authority = Some(is_valid.then_some(authority)?).filter(|authority| !authority.is_empty());
        }
        let (path, query) = split_at_first(rest, '?');
        url.file = Some(rest);
        (is_made_of(path, "/@") && query.is_none_or(|query| is_made_of(query, ANY_RESERVED))).then_some(url)
    }

    fn part(&self, name: &str) -> Option<&'a str> {
        match name {
            "PROTOCOL" => self.scheme,
            "AUTHORITY" => self.authority,
            "USERINFO" => server(self.authority?)?.0,
            "HOST" => Some(server(self.authority?)?.1),
            "FILE" => self.file,
            "PATH" => Some(split_at_first(self.file?, '?').0),
            "QUERY" => split_at_first(self.file?, '?').1,
            "REF" => self.fragment,
            _ => None,
        }
    }
}

/// The user and the host, if `authority` has the form `[user@]host[:port]`.
fn server(authority: &str) -> Option<(Option<&str>, &str)> {
    let (user, address) = authority.split_once('@').map_or((None, authority), |(user, address)| (Some(user), address));
    let (host, port) = address.rsplit_once(':').filter(|(_, port)| !port.contains(']')).unwrap_or((address, ""));
    let is_port = port.is_empty() || (port.parse::<i32>().is_ok() && port.starts_with(|c: char| c.is_ascii_digit()));
    (is_port && is_host(host) && user.is_none_or(|user| is_made_of(user, ""))).then_some((user, host))
}

fn is_host(host: &str) -> bool {
    if let Some(address) = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        return split_at_first(address, '%').0.parse::<Ipv6Addr>().is_ok();
    }
    let is_label = |label: &str| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let name = host.strip_suffix('.').unwrap_or(host);
    let ends_in_word =
        name.rsplit_once('.').is_none_or(|(_, last)| last.starts_with(|c: char| c.is_ascii_alphabetic()));
    (ends_in_word && name.split('.').all(is_label)) || host.parse::<Ipv4Addr>().is_ok()
}
