//! XML, as Spark reads and writes it. An element's attributes, children and own text are the fields of a struct.

pub(crate) mod document;
mod infer;
mod parser;
mod writer;

use std::borrow::Cow;

use document::{Document, Kind, NodeId};
use firesteel_plan::sources::{OptionValues, Options};
use firesteel_plan::{Result, Settings, fail};
pub use infer::XmlInference;
pub use parser::XmlParser;
pub use writer::XmlWriter;

use super::{Malformed, Scalars};

/// Deeper elements make a record malformed.
const DEEPEST_NESTING: usize = 1000;

/// How XML's parts are named as fields.
#[derive(Clone, Debug)]
struct Naming {
    row_tag: String,
    attribute_prefix: String,
    value_tag: String,
    null_text: Option<String>,
}

impl Naming {
    fn new(options: &Options) -> Result<Self> {
        let text = |name, default: &str| options.text(name).unwrap_or(default).to_owned();
        let (row_tag, attribute_prefix, value_tag) =
            (text("rowTag", "ROW"), text("attributePrefix", "_"), text("valueTag", "_VALUE"));
        if row_tag.is_empty() || value_tag.is_empty() || value_tag == attribute_prefix {
            fail!(
                IllegalArgument,
                "",
                "The options rowTag and valueTag cannot be empty, and valueTag must differ from attributePrefix."
            );
        }
        Ok(Self { row_tag, attribute_prefix, value_tag, null_text: options.text("nullValue").map(str::to_owned) })
    }
}

/// The options for reading.
#[derive(Clone, Debug)]
pub struct XmlOptions {
    pub malformed: Malformed,
    naming: Naming,
    scalars: Scalars,
    has_attributes: bool,
    trims: bool,
    drops_prefixes: bool,
    infers_types: bool,
    prefers_date: bool,
    prefers_decimal: bool,
}

impl XmlOptions {
    pub fn new(options: &Options, settings: &Settings) -> Result<Self> {
        options.refuse(&["rowValidationXSDPath", "wildcardColName", "singleVariantColumn"])?;
        Ok(Self {
            malformed: Malformed::new(options, settings),
            naming: Naming::new(options)?,
            scalars: Scalars::for_reading(options, settings)?,
            has_attributes: !options.flag("excludeAttribute", false)?,
            trims: options.flag("ignoreSurroundingSpaces", true)?,
            drops_prefixes: options.flag("ignoreNamespace", false)?,
            infers_types: options.flag("inferSchema", true)?,
            prefers_date: options.flag("preferDate", true)?,
            prefers_decimal: options.flag("prefersDecimal", false)?,
        })
    }
}

/// An element, an attribute or a piece of text, seen as the value of a field.
#[derive(Clone, Copy)]
struct Member<'a> {
    document: &'a Document,
    options: &'a XmlOptions,
    node: NodeId,
}

impl<'a> Member<'a> {
    /// The outermost element of `record`, if that is well-formed.
    fn root(document: &'a mut Document, options: &'a XmlOptions, record: &str) -> Option<Self> {
        let node = document.parse(record)?;
        (document.depth() <= DEEPEST_NESTING).then_some(Self { document, options, node })
    }

    fn kind(self) -> Kind {
        self.document[self.node].kind
    }

    fn name(self) -> Cow<'a, str> {
        let name = if self.options.drops_prefixes {
            self.document.local_name(self.node)
        } else {
            self.document.name(self.node)
        };
        match self.kind() {
            Kind::Attribute => format!("{}{name}", self.options.naming.attribute_prefix).into(),
            Kind::Element => name.into(),
            _ => self.options.naming.value_tag.as_str().into(),
        }
    }

    /// The attributes, then the child elements and the pieces of text that are not blank.
    fn members(self) -> impl Iterator<Item = Self> {
        let Self { document, options, node } = self;
        let is_content = |child: &NodeId| match document[*child].kind {
            Kind::Text => !document.value(*child).trim_ascii().is_empty(),
            kind => kind == Kind::Element,
        };
        let attributes = document.attributes(node).filter(|_| options.has_attributes);
        attributes.chain(document.children(node).filter(is_content)).map(move |node| Self { node, ..self })
    }

    /// Whether there is nothing in it but text.
    fn is_plain(self) -> bool {
        self.members().all(|member| member.kind() == Kind::Text)
    }

    /// `None` if it is the text that stands for NULL.
    fn text(self) -> Option<Cow<'a, str>> {
        let text = match self.document.text(self.node) {
            Cow::Borrowed(text) if self.options.trims => text.trim_ascii().into(),
            Cow::Owned(text) if self.options.trims => text.trim_ascii().to_owned().into(),
            text => text,
        };
        (self.options.naming.null_text.as_deref() != Some(&text)).then_some(text)
    }
}
