//! Splitting text into sentences and words, by the rules that Java uses for most languages.

use std::sync::{Arc, LazyLock};

use arrow::array::{ArrayBuilder, OffsetBufferBuilder, StringViewBuilder};
use firesteel_plan::batch::list_array;
use firesteel_plan::function::{Accepts, Kernel, Nulls, Returns, param};
use firesteel_plan::{DataType, Expr, Function, Result, Vector};
use regex::Regex;

use super::kernels::Arg;

pub static FUNCTIONS: &[Function] = &[Function {
    names: &["sentences"],
    params: &[
        param("str", Accepts::String),
        param("lang", Accepts::String).or(|| Expr::of("")),
        param("country", Accepts::String).or(|| Expr::of("")),
    ],
    returns: Returns::With(|_, args| Ok(DataType::array(DataType::array(args[0].data_type().clone(), false), false))),
    nulls: Nulls::Maybe,
    doc: "The words of each sentence in `str`.",
    examples: &[
        ("sentences('Hi there! Good morning.')", "[[Hi, there], [Good, morning]]"),
        ("sentences(\"It isn't 3.5 e.g. well-known, $5.\")", "[[It, isn't, 3.5, e.g, well-known]]"),
    ],
    kernel: Kernel::Scalar(|_| Ok(Box::new(kernel))),
    ..Function::DEFAULT
}];

/// A full stop ends a sentence only before white space that no lower-case letter or digit follows.
static SENTENCE_END: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"[!?。！？][.!?\p{Pe}\p{Pf}"']*\s*|\.[\p{Pe}\p{Pf}"']*\s+(?<next>[^\s\p{Ll}\d])|\u{2029}"#)
        .expect("a valid expression")
});

/// Letters and numbers, with the punctuation that can stand inside, before or after them.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    let (word, number) = (r#"[\p{L}\p{M}]+(?:[\p{Pd}\p{Pc}'".][\p{L}\p{M}]+)*"#, r#"\p{N}+(?:['",.]\p{N}+)*"#);
    Regex::new(&format!(r"(?:[\p{{Sc}}#.]{number}|{word}|{number})(?:{word}|{number})*(?:\b[%&¢‰])?"))
        .expect("a valid expression")
});

fn sentences(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let found = SENTENCE_END.captures(text);
        let end =
            found.map_or(text.len(), |found| found.name("next").map_or(found.get_match().end(), |next| next.start()));
        let sentence;
        (sentence, text) = text.split_at(end);
        (!sentence.is_empty()).then_some(sentence)
    })
}

fn words(sentence: &str) -> impl Iterator<Item = &str> {
    WORD.find_iter(sentence).map(|found| found.as_str()).filter(|word| word.starts_with(char::is_alphanumeric)).map(
        |word| {
            let stem = word.trim_end_matches(['%', '&', '¢', '‰']);
            if stem.ends_with(char::is_numeric) { word } else { stem }
        },
    )
}

fn kernel(args: &[Vector], rows: usize) -> Result<arrow::array::ArrayRef> {
    let (texts, mut items) = (Arg::<Option<&str>>::new(args, 0), StringViewBuilder::new());
    let (mut sentence_offsets, mut row_offsets) = (OffsetBufferBuilder::new(rows), OffsetBufferBuilder::new(rows));
    for row in 0..rows {
        let mut count = 0;
        for sentence in sentences(texts.at(row).unwrap_or("")) {
            let before = items.len();
            words(sentence).for_each(|word| items.append_value(word));
            sentence_offsets.push_length(items.len() - before);
            count += 1;
        }
        row_offsets.push_length(count);
    }
    let sentences = list_array(sentence_offsets.finish(), Arc::new(items.finish()), None);
    Ok(list_array(row_offsets.finish(), sentences, crate::rows::valid_rows(&args[..1], rows)))
}
