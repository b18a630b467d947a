//! An XML document as a flat list of nodes in document order. A node's descendants directly follow it.
//!
//! Namespaces are not resolved, and a DTD is skipped, so no entity of its own is ever expanded or fetched.

use std::borrow::Cow;
use std::ops::Range;

use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

pub type NodeId = usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Root,
    Element,
    Attribute,
    Text,
    Comment,
    Instruction,
}

pub struct Node {
    pub kind: Kind,
    pub parent: NodeId,
    /// The node after the last descendant.
    pub end: NodeId,
    name: Range<usize>,
    value: Range<usize>,
}

/// Reusable from one text to the next.
#[derive(Default)]
pub struct Document {
    nodes: Vec<Node>,
    /// The names and values of the nodes.
    strings: String,
    deepest: usize,
}

impl std::ops::Index<NodeId> for Document {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

impl Document {
    pub const ROOT: NodeId = 0;

    /// Replaces the content. Returns the outermost element, or `None` if `text` is not well-formed.
    pub fn parse(&mut self, text: &str) -> Option<NodeId> {
        self.nodes.clear();
        self.strings.clear();
        let (mut reader, mut open) = (Reader::from_str(text), self.push(Kind::Root, Self::ROOT, "", ""));
        let mut depth = 0;
        self.deepest = 0;
        loop {
            match reader.read_event().ok()? {
                Event::Start(tag) => {
                    (open, depth) = (self.push_element(open, &tag)?, depth + 1);
                    self.deepest = self.deepest.max(depth);
                }
                Event::Empty(tag) => {
                    let element = self.push_element(open, &tag)?;
                    self.close(element);
                }
                Event::End(_) => (open, depth) = (self.close(open), depth - 1),
                Event::Text(text) => self.push_text(open, &text.xml10_content())?,
                Event::CData(text) => self.push_text(open, &text.xml10_content())?,
                Event::GeneralRef(entity) => self.push_text(open, resolve(&entity)?.encode_utf8(&mut [0; 4]))?,
                Event::Comment(comment) => _ = self.push(Kind::Comment, open, "", &comment),
                Event::PI(instruction) => {
                    _ = self.push(Kind::Instruction, open, instruction.target(), instruction.content().trim_start())
                }
                Event::Decl(_) | Event::DocType(_) => {}
                Event::Eof => break,
            }
        }
        self.close(Self::ROOT);
        let mut elements = self.children(Self::ROOT).filter(|child| self[*child].kind == Kind::Element);
        (open == Self::ROOT).then(|| elements.next().filter(|_| elements.next().is_none())).flatten()
    }

    fn push(&mut self, kind: Kind, parent: NodeId, name: &str, value: &str) -> NodeId {
        let (id, start) = (self.nodes.len(), self.strings.len());
        self.strings.extend([name, value]);
        let middle = start + name.len();
        self.nodes.push(Node { kind, parent, end: id + 1, name: start..middle, value: middle..self.strings.len() });
        id
    }

    fn push_element(&mut self, parent: NodeId, tag: &BytesStart) -> Option<NodeId> {
        let element = self.push(Kind::Element, parent, Some(tag.name().0).filter(|name| is_name(name))?, "");
        for attribute in tag.attributes() {
            let attribute = attribute.ok()?;
            self.push(
                Kind::Attribute,
                element,
                attribute.key.0,
                &attribute.normalized_value(XmlVersion::default()).ok()?,
            );
        }
        Some(element)
    }

    fn push_text(&mut self, parent: NodeId, text: &str) -> Option<()> {
        match self.nodes.last_mut() {
            _ if parent == Self::ROOT => text.trim_ascii().is_empty().then_some(())?,
            Some(last) if last.kind == Kind::Text && last.parent == parent => {
                self.strings.push_str(text);
                last.value.end = self.strings.len();
            }
            _ => _ = self.push(Kind::Text, parent, "", text),
        }
        Some(())
    }

    /// Returns the parent.
    fn close(&mut self, id: NodeId) -> NodeId {
        self.nodes[id].end = self.nodes.len();
        self.nodes[id].parent
    }

    /// How many elements lie one inside the other, at most.
    pub fn depth(&self) -> usize {
        self.deepest
    }

    pub fn name(&self, id: NodeId) -> &str {
        &self.strings[self[id].name.clone()]
    }

    /// The name without its namespace prefix.
    pub fn local_name(&self, id: NodeId) -> &str {
        self.name(id).split_once(':').map_or(self.name(id), |(_, local)| local)
    }

    /// Empty for an element.
    pub fn value(&self, id: NodeId) -> &str {
        &self.strings[self[id].value.clone()]
    }

    /// The value, or all the text inside an element.
    pub fn text(&self, id: NodeId) -> Cow<'_, str> {
        let mut texts =
            (id + 1..self[id].end).filter(|inner| self[*inner].kind == Kind::Text).map(|text| self.value(text));
        let first = texts.next().unwrap_or(self.value(id));
        texts.fold(first.into(), |all, text| all + text)
    }

    pub fn attributes(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        (id + 1..self[id].end).take_while(|next| self[*next].kind == Kind::Attribute)
    }

    pub fn children(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let inside = move |next: NodeId| (next < self[id].end).then_some(next);
        std::iter::successors(inside(id + 1), move |child| inside(self[*child].end))
            .filter(|child| self[*child].kind != Kind::Attribute)
    }
}

fn resolve(entity: &BytesRef) -> Option<char> {
    entity.resolve_char_ref().ok()?.or_else(|| quick_xml::escape::resolve_xml_entity(entity)?.chars().next())
}

pub fn is_name_part(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '.') || c >= '\u{300}'
}

pub fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit() && c != '-' && c != '.')
        && name.chars().all(|c| c == ':' || is_name_part(c))
}
