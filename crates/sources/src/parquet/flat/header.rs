//! Page headers, which are in Thrift's compact protocol.

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum PageKind {
    Data,
    DataV2,
    Dictionary,
    #[default]
    Other,
}

pub const PLAIN: i64 = 0;
pub const PLAIN_DICTIONARY: i64 = 2;
pub const RLE: i64 = 3;
pub const RLE_DICTIONARY: i64 = 8;

#[derive(Clone, Copy, Default)]
pub struct PageHeader {
    pub kind: PageKind,
    pub size: usize,
    pub stored_size: usize,
    /// NULLs included.
    pub values: usize,
    pub encoding: i64,
    /// In a version 1 page.
    pub level_encoding: i64,
    /// In a version 2 page, the bytes of repetition and of definition levels, which are never compressed.
    pub level_sizes: [usize; 2],
    pub is_uncompressed: bool,
}

const TRUE: u8 = 1;
const FALSE: u8 = 2;
const LIST: u8 = 9;
const STRUCT: u8 = 12;
const DEEPEST_NESTING: usize = 16;

impl PageHeader {
    /// The header and its length. `None` if it is damaged or `bytes` end before it does.
    pub fn parse(bytes: &[u8]) -> Option<(Self, usize)> {
        let (mut input, mut header) = (Input(bytes), Self::default());
        input.fields(&mut |input, id, wire| {
            match id {
                1 => header.kind = *KINDS.get(input.size()?).unwrap_or(&PageKind::Other),
                2 => header.size = input.size()?,
                3 => header.stored_size = input.size()?,
                5 | 7 | 8 => input.fields(&mut |input, inner, wire| header.detail(input, (id, inner), wire))?,
                _ => input.skip(wire, 0)?,
            }
            Some(())
        })?;
        Some((header, bytes.len() - input.0.len()))
    }

    fn detail(&mut self, input: &mut Input, path: (i64, i64), wire: u8) -> Option<()> {
        match path {
            (_, 1) => self.values = input.size()?,
            (5 | 7, 2) | (8, 4) => self.encoding = input.integer()?,
            (5, 3) => self.level_encoding = input.integer()?,
            (8, 5) => self.level_sizes[1] = input.size()?,
            (8, 6) => self.level_sizes[0] = input.size()?,
            (8, 7) => self.is_uncompressed = wire == FALSE,
            _ => input.skip(wire, 0)?,
        }
        Some(())
    }

    pub fn has_codes(&self) -> bool {
        matches!(self.encoding, PLAIN_DICTIONARY | RLE_DICTIONARY)
    }
}

const KINDS: [PageKind; 4] = [PageKind::Data, PageKind::Other, PageKind::Dictionary, PageKind::DataV2];

/// Reads a little-endian base-128 number off the front of `bytes`.
#[inline]
pub fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = *bytes.split_off_first()?;
        value |= u64::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}

/// Dremio once put a list in the field of column metadata that now has a Bloom filter's length. Java passes over a
/// field of the wrong type and the `parquet` crate does not, so this gives such fields of a footer an unused id.
pub fn hide_foreign_fields(footer: &mut [u8]) -> Option<()> {
    /// From the file's metadata through row groups and column chunks to that field.
    const PATH: [i64; 4] = [4, 1, 3, 15];
    fn find(input: &mut Input, path: &[i64], found: &mut Vec<usize>) -> Option<()> {
        input.fields(&mut |input, id, wire| match (path, wire) {
            ([last], LIST) if id == *last => {
                found.push(input.0.len());
                input.skip(wire, 0)
            }
            ([next, rest @ ..], LIST) if id == *next => (0..input.list()?.0).try_for_each(|_| find(input, rest, found)),
            ([next, rest @ ..], STRUCT) if id == *next => find(input, rest, found),
            _ => input.skip(wire, 0),
        })
    }
    let mut found = Vec::new();
    find(&mut Input(footer), &PATH, &mut found)?;
    // The byte before a field's value has, in its high half, the step from the previous field's id.
    found.iter().for_each(|bytes_left| footer[footer.len() - bytes_left - 1] |= 0xF0);
    (!found.is_empty()).then_some(())
}

struct Input<'a>(&'a [u8]);

impl Input<'_> {
    fn integer(&mut self) -> Option<i64> {
        varint(&mut self.0).map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    fn size(&mut self) -> Option<usize> {
        i32::try_from(self.integer()?).ok()?.try_into().ok()
    }

    /// Calls `read` with the id and wire type of each field of a struct.
    fn fields(&mut self, read: &mut dyn FnMut(&mut Self, i64, u8) -> Option<()>) -> Option<()> {
        let mut id = 0i64;
        while let byte @ 1.. = *self.0.split_off_first()? {
            id = if byte >> 4 == 0 { self.integer()? } else { id.checked_add((byte >> 4).into())? };
            read(self, id, byte & 15)?;
        }
        Some(())
    }

    /// The length of a list and the wire type of its items.
    fn list(&mut self) -> Option<(usize, u8)> {
        let byte = *self.0.split_off_first()?;
        Some((if byte >> 4 == 15 { varint(&mut self.0)? as usize } else { (byte >> 4).into() }, byte & 15))
    }

    fn skip(&mut self, wire: u8, depth: usize) -> Option<()> {
        let length = match wire {
            TRUE | FALSE => 0,
            3 => 1,
            4..=6 => self.integer().map(|_| 0)?,
            7 => 8,
            8 => varint(&mut self.0)? as usize,
            LIST if depth < DEEPEST_NESTING => {
                let (count, item) = self.list()?;
                if item <= FALSE {
                    count
                } else {
                    (0..count).try_for_each(|_| self.skip(item, depth + 1)).map(|()| 0)?
                }
            }
            STRUCT if depth < DEEPEST_NESTING => {
                self.fields(&mut |input, _, wire| input.skip(wire, depth + 1)).map(|()| 0)?
            }
            _ => return None,
        };
        self.0.split_off(..length).map(drop)
    }
}
