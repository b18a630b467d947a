//! Checks well-known binary (WKB), and rewrites it in one byte order.

use firesteel_plan::{Error, Result, deep, error};

const POINT: u32 = 1;
const LINE: u32 = 2;
const POLYGON: u32 = 3;
const COLLECTION: u32 = 7;

/// Appends the geometry that `input` starts with to `out`. A geography's coordinates must be on the globe.
pub fn transcode(input: &[u8], out: &mut Vec<u8>, to_little_endian: bool, is_geography: bool) -> Result<()> {
    Transcoder { input, position: 0, from_little_endian: true, out, to_little_endian, is_geography }.geometry(None)
}

struct Transcoder<'a> {
    input: &'a [u8],
    position: usize,
    from_little_endian: bool,
    out: &'a mut Vec<u8>,
    to_little_endian: bool,
    is_geography: bool,
}

#[cold]
fn invalid(problem: &str, position: usize) -> Error {
    error!(
        IllegalArgument,
        "WKB_PARSE_ERROR",
        "Invalid WKB at byte {pos}: {parseError}.",
        pos = position,
        parseError = problem
    )
}

impl Transcoder<'_> {
    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let bytes =
            self.input[self.position..].first_chunk().ok_or_else(|| invalid("it ends too soon", self.position))?;
        self.position += N;
        Ok(*bytes)
    }

    /// Copies a number, and returns its bytes in little-endian order.
    fn copy<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = self.take()?;
        if !self.from_little_endian {
            bytes.reverse();
        }
        if self.to_little_endian {
            self.out.extend(bytes)
        } else {
            self.out.extend(bytes.iter().rev())
        }
        Ok(bytes)
    }

    fn count(&mut self) -> Result<u32> {
        self.copy().map(u32::from_le_bytes)
    }

    /// `parent` is the type code of the collection that holds this geometry.
    fn geometry(&mut self, parent: Option<u32>) -> Result<()> {
        let start = self.position;
        self.from_little_endian = match self.take()? {
            [order @ (0 | 1)] => order == 1,
            _ => return Err(invalid("the byte order is neither 0 nor 1", start)),
        };
        self.out.push(self.to_little_endian.into());
        let code = self.count()?;
        let (kind, dimensions) = (code % 1000, [2, 3, 3, 4].get(code as usize / 1000).copied());
        let belongs = |parent: u32| parent == code + 3 || (parent % 1000 == COLLECTION && parent / 1000 == code / 1000);
        match (kind, dimensions) {
            _ if !parent.is_none_or(belongs) => Err(invalid("a part does not fit its collection", start + 1)),
            (POINT, Some(dimensions)) => self.point(dimensions, true).map(drop),
            (LINE, Some(dimensions)) => self.line(dimensions, false),
            (POLYGON, Some(dimensions)) => (0..self.count()?).try_for_each(|_| self.line(dimensions, true)),
            (4..=COLLECTION, Some(_)) => (0..self.count()?).try_for_each(|_| deep(|| self.geometry(Some(code)))),
            _ => Err(invalid(&format!("there is no geometry type {code}"), start + 1)),
        }
    }

    /// A point that stands alone is empty if it has NaN for coordinates.
    fn point(&mut self, dimensions: usize, may_be_empty: bool) -> Result<(f64, f64)> {
        let (start, mut coordinates) = (self.position, [0.0; 4]);
        for coordinate in &mut coordinates[..dimensions] {
            *coordinate = f64::from_le_bytes(self.copy()?);
        }
        let is_off_globe = self.is_geography && (coordinates[0].abs() > 180.0 || coordinates[1].abs() > 90.0);
        if is_off_globe || coordinates.iter().any(|value| value.is_infinite() || (value.is_nan() && !may_be_empty)) {
            return Err(invalid("a coordinate is out of range", start));
        }
        Ok((coordinates[0], coordinates[1]))
    }

    fn line(&mut self, dimensions: usize, is_ring: bool) -> Result<()> {
        let (start, count) = (self.position, self.count()?);
        if count == 1 || (is_ring && count < 4) {
            return Err(invalid("a line has too few points", start));
        }
        let mut ends = None;
        for _ in 0..count {
            let point = self.point(dimensions, false)?;
            ends = Some((ends.map_or(point, |(first, _)| first), point));
        }
        match ends {
            Some((first, last)) if is_ring && first != last => Err(invalid("a ring is not closed", start)),
            _ => Ok(()),
        }
    }
}
