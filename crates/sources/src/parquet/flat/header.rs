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

    fn skip(&mut self, wire: u8, depth: usize) -> Option<()> {
        let length = match wire {
            TRUE | FALSE => 0,
            3 => 1,
            4..=6 => self.integer().map(|_| 0)?,
            7 => 8,
            8 => varint(&mut self.0)? as usize,
            12 if depth < DEEPEST_NESTING => {
                self.fields(&mut |input, _, wire| input.skip(wire, depth + 1)).map(|()| 0)?
            }
            _ => return None,
        };
        self.0.split_off(..length).map(drop)
    }
}
