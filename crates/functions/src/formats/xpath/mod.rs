//! The `xpath` functions.

mod evaluator;
mod library;
mod parser;

use std::cell::RefCell;

use evaluator::{Context, Outcome};
use firesteel_plan::function::{Kernel, Nulls, Returns, ScalarKernel, param};
use firesteel_plan::text::quote_string;
use firesteel_plan::{DataType, Error, Function, Result, error};

use crate::records::xml::document::{Document, Kind};
use crate::rows::{self, Output};
use crate::strings::kernels::{Arg, Prepared, string_lists};
use crate::strings::{ONLY_STRING, PLAIN_STRING};

const XPATH: Function = Function {
    params: &[param("xml", ONLY_STRING), param("path", ONLY_STRING).constant()],
    returns: PLAIN_STRING,
    nulls: Nulls::PropagateOrNull,
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["xpath"],
        returns: Returns::With(|_, _| Ok(DataType::array(DataType::STRING, true))),
        doc: "The values of the nodes of `xml` that an XPath 1.0 expression selects. That of an element is NULL.",
        examples: &[
            ("xpath('<a><b>b1</b><c x=\"1\"/><b>b&amp;2</b></a>', '//b/text() | a/c/@x')", "[b1, 1, b&2]"),
            ("xpath('<a><b>b1</b></a>', 'a/b')", "[null]"),
        ],
        kernel: Kernel::Scalar(|_| Ok(node_values())),
        ..XPATH
    },
    Function {
        names: &["xpath_string"],
        doc: "The result of an XPath expression as text: that of the first node, if it selects nodes.",
        examples: &[
            ("xpath_string('<a><b>x</b><b>y</b><c/></a>', 'a/c/preceding-sibling::b[1]')", "y"),
            ("xpath_string('<a/>', '1 div 2')", "0.5"),
        ],
        kernel: Kernel::Scalar(|_| {
            let query = Query::default();
            rows::write(move |out: &mut String, xml: &str, path: &str| {
                query.run(xml, path, |context, outcome| {
                    out.push_str(&context.text(outcome));
                    Some(())
                })
            })
        }),
        ..XPATH
    },
    Function {
        names: &["xpath_boolean"],
        returns: Returns::Type(&DataType::Boolean),
        doc: "Whether an XPath expression is true or selects a node.",
        examples: &[("xpath_boolean('<a><b>1</b></a>', 'a[b > 0 and not(c)]')", "true")],
        kernel: Kernel::Scalar(|_| {
            let query = Query::default();
            rows::map(move |xml: &str, path: &str| query.run(xml, path, |_, outcome| Some(outcome.is_true())))
        }),
        ..XPATH
    },
    Function {
        names: &["xpath_double", "xpath_number"],
        returns: Returns::Type(&DataType::Double),
        doc: "The result of an XPath expression as a DOUBLE; NaN if it is not a number.",
        examples: &[("xpath_double('<a><b>1</b><b>2</b></a>', 'sum(a/b)')", "3.0")],
        kernel: Kernel::Scalar(|_| number(|number| number)),
        ..XPATH
    },
    Function {
        names: &["xpath_float"],
        returns: Returns::Type(&DataType::Float),
        doc: "The result of an XPath expression as a FLOAT; NaN if it is not a number.",
        examples: &[("xpath_float('<a>1.5</a>', 'a')", "1.5")],
        kernel: Kernel::Scalar(|_| number(|number| number as f32)),
        ..XPATH
    },
    Function {
        names: &["xpath_long"],
        returns: Returns::Type(&DataType::Long),
        doc: "The result of an XPath expression as a BIGINT; 0 if it is not a number.",
        examples: &[("xpath_long('<a><b>1</b><b>2</b></a>', 'a/b[last()] * 2')", "4")],
        kernel: Kernel::Scalar(|_| number(|number| number as i64)),
        ..XPATH
    },
    Function {
        names: &["xpath_int"],
        returns: Returns::Type(&DataType::Int),
        doc: "The result of an XPath expression as an INT; 0 if it is not a number.",
        examples: &[("xpath_int('<a>x</a>', 'a')", "0")],
        kernel: Kernel::Scalar(|_| number(|number| number as i32)),
        ..XPATH
    },
    Function {
        names: &["xpath_short"],
        returns: Returns::Type(&DataType::Short),
        doc: "The result of an XPath expression as a SMALLINT; 0 if it is not a number.",
        examples: &[("xpath_short('<a>70000</a>', 'a')", "4464")],
        kernel: Kernel::Scalar(|_| number(|number| number as i32 as i16)),
        ..XPATH
    },
];

#[derive(Default)]
struct Query {
    document: RefCell<Document>,
    expressions: Prepared<parser::Expression>,
}

fn failure(path: &str, reason: &str) -> Error {
    error!(Runtime, "", "Cannot evaluate the XPath {path}: {reason}.", path = quote_string(path), reason = reason)
}

impl Query {
    /// `None` if `xml` or `path` is empty. `read` returns `None` for an outcome of the wrong type.
    fn run<T>(
        &self,
        xml: &str,
        path: &str,
        read: impl for<'a> FnOnce(&Context<'a>, &Outcome<'a>) -> Option<T>,
    ) -> Result<Option<T>> {
        if xml.is_empty() || path.is_empty() {
            return Ok(None);
        }
        let expression = self
            .expressions
            .get(path, |path| parser::parse(path).ok_or_else(|| failure(path, "it is malformed or not supported")))?;
        let mut document = self.document.borrow_mut();
        document.parse(xml).ok_or_else(|| failure(path, "the document is not well-formed"))?;
        let context = Context::root(&document);
        let result = context.evaluate(&expression).and_then(|outcome| read(&context, &outcome));
        result.map(Some).ok_or_else(|| failure(path, "it has another value where nodes are needed"))
    }
}

fn number<T: Output + 'static>(convert: fn(f64) -> T) -> Result<ScalarKernel> {
    let query = Query::default();
    rows::map(move |xml: &str, path: &str| {
        query.run(xml, path, |context, outcome| Some(convert(context.number(outcome))))
    })
}

fn node_values() -> ScalarKernel {
    let query = Query::default();
    Box::new(move |args, rows| {
        let [documents, paths] = [0, 1].map(|position| Arg::<&str>::new(args, position));
        string_lists(args, rows, |items, row| {
            let listed = query.run(documents.at(row), paths.at(row), |Context { document, .. }, outcome| {
                for node in outcome.nodes()? {
                    items.append_option(
                        (!matches!(document[*node].kind, Kind::Root | Kind::Element)).then(|| document.value(*node)),
                    );
                }
                Some(())
            })?;
            Ok(listed.is_some())
        })
    })
}
